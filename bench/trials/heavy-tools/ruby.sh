# Ruby's test runners and linter. Ruby itself brings minitest's own tests, which the cases run.
apt_install --no-install-recommends ruby-rspec ruby-minitest ruby-railties rubocop bundler rake

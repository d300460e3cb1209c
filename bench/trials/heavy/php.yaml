needs: [phpunit, composer]
defaults: {ignore: [.phpunit.result.cache, vendor, composer.lock]}
fixtures:
  # Doctrine Inflector with its own tests.
  inflector: |
    cp -r "$RTK_TRIALS_HOME"/projects/inflector/. .
    composer dump-autoload --dev -q
    sed -i 's,<phpunit,& bootstrap="vendor/autoload.php",' phpunit.xml.dist
  # Packages in local folders, so that Composer needs no network.
  packages: |
    for n in $(seq 25); do
      mkdir -p packages/part$n
      echo "{\"name\": \"shop/part$n\", \"version\": \"1.$n.0\"}" > packages/part$n/composer.json
    done
    echo "{\"repositories\": [{\"packagist.org\": false}, {\"type\": \"path\", \"url\": \"packages/*\"}],
      \"require\": {$(seq -s, -f '"shop/part%g": "*"' 25)}}" > composer.json
cases:
  - name: phpunit passes
    fixture: inflector
    command: phpunit
    keeps: ['OK \(\d+ tests']
  - name: phpunit fails
    fixture: inflector
    setup: sed -i 's/return lcfirst(/return ucfirst(/; s/return mb_strtolower(\$tableized)/return $this->lower($tableized)/' lib/Doctrine/Inflector/Inflector.php
    command: phpunit
    keeps: [testCamelize, "'fooFoo'|'foo", 'undefined method .*lower', 'Inflector\.php:\d+', 'Failures: \d+']
  - name: composer install
    fixture: packages
    command: composer install
    keeps: [25 installs]

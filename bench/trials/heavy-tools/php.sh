# PHPUnit and Composer, and Doctrine Inflector with its tests, from Debian's source package.
apt_install --no-install-recommends phpunit composer xz-utils
scratch=$(mktemp -d) && cd "$scratch" && mkdir -p lists/partial
echo 'deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian bookworm main' > sources.list
apt=(apt-get -qq -o Dir::Etc::sourcelist="$PWD/sources.list" -o Dir::Etc::sourceparts=- -o Dir::State::lists="$PWD/lists" -o Dir::Cache="$PWD")
"${apt[@]}" update
"${apt[@]}" source --download-only php-doctrine-inflector
mkdir -p "$tools/projects/inflector"
tar xf php-doctrine-inflector_2.0.6.orig.tar.xz --strip-components=1 -C "$tools/projects/inflector"
rm -r "$scratch"

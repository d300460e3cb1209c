# Django's source distribution, which has its own test suite and runtests.py.
mkdir -p "$tools/django"
"$tools/python/bin/pip" download -q --no-deps --no-binary django -d "$tools/django" django==5.2.7
tar -xf "$tools/django/django-5.2.7.tar.gz" -C "$tools/django" --strip-components 1
"$tools/python/bin/pip" install -q --upgrade --target "$tools/django/deps" asgiref sqlparse

# Django's own suite, and a new project's.
fixtures:
  django: cp -r "$RTK_TRIALS_HOME"/django/{django,deps/*} . && mkdir tests && cp -r "$RTK_TRIALS_HOME"/django/tests/{*.py,basic,signing} tests
  site: |
    ln -s "$RTK_TRIALS_HOME"/django/{django,deps/asgiref,deps/sqlparse} .
    python -m django startproject shop . && python manage.py startapp cart
    echo 'import stripe' > cart/test_payment.py
    cat > cart/tests.py <<'PY'
    from django.test import TestCase


    class CartTests(TestCase):
        def test_admin_needs_a_login(self):
            self.assertEqual(self.client.get("/admin/").status_code, 302)

        def test_cart_page(self):
            self.assertEqual(self.client.get("/cart/").status_code, 200)
    PY

cases:
  - name: runtests-passes
    fixture: django
    command: PYTHONPATH=. python tests/runtests.py -v2 --parallel 2 basic signing
    keeps: ['\b101 tests', 'OK \(skipped=3\)']

  - name: runtests-fails
    fixture: django
    setup: sed -i 's/self.salt + "signer"/self.salt + b"signer"/' django/core/signing.py
    command: PYTHONPATH=. python tests/runtests.py --parallel 1 signing
    keeps: ['can only concatenate str', 'signing\.py(", line |:)201', test_dumps_loads, test_timestamp_signer, 'errors=\d+']

  - name: manage-py-test-fails
    fixture: site
    command: python manage.py test -v2 cart
    keeps: [test_cart_page, '404 != 200', "No module named 'stripe'", 'test_payment\.py(", line |:)1', 'failures=1, errors=1']

# Published packages with their own tests, as they are and with one line broken.
needs: [node, npx]
fixtures:
  traverse: |
    cp -r "$RTK_TRIALS_HOME"/js-runners/node_modules/json-schema-traverse/. .
    ln -s "$RTK_TRIALS_HOME"/js-runners/node_modules .
  error: cp -r "$RTK_TRIALS_HOME"/js-runners/node_modules/@fastify/error/. .

cases:
  - name: mocha-passes
    fixture: traverse
    command: npx mocha spec/*.spec.js
    keeps: ['\b10 pass']

  - name: mocha-fails
    fixture: traverse
    setup: sed -i 's/opts.allKeys &&/opts.keys.all \&\&/' index.js
    command: npx mocha spec/*.spec.js
    keeps: ["reading 'all'", 'index\.js:82', 'should traverse objects with allKeys', 'schema in post-order', '\d+ fail']

  - name: node-test-passes
    fixture: error
    command: node --test test/index.test.js test/rfc9457.test.js
    keeps: ['pass 27|\b27 passed']

  - name: node-test-fails-through-tail
    fixture: error
    setup: sed -i 's/\[${this.code}\]/(${this.code})/' index.js
    command: node --test --test-reporter=spec test/index.test.js 2>&1 | tail -70
    keeps: ['toString returns code', 'FastifyError \(CODE\)', 'FastifyError \[CODE\]', 'index\.test\.js:\d+', 'fail 1\b|\b1 failed']

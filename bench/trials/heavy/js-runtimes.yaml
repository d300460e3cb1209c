# Bun, Deno and Biome on published packages with their own tests.
needs: [bun, deno, biome]
fixtures:
  traverse: cp -r "$RTK_TRIALS_HOME"/js-runners/node_modules/json-schema-traverse/. .
  error: cp -r "$RTK_TRIALS_HOME"/js-runners/node_modules/@fastify/error/. .

cases:
  - name: bun-test-passes
    fixture: error
    command: bun test
    keeps: ['\b36 pass']

  - name: bun-test-fails
    fixture: traverse
    setup: sed -i 's/opts.allKeys &&/opts.keys.all \&\&/' index.js
    command: bun test
    keeps: ["evaluating 'opts.keys.all'", 'index\.js:82', 'should traverse objects with allKeys', 'schema in post-order', '\d+ fail']

  - name: bun-run-a-script
    fixture: error
    setup: |
      sed -i 's/"test:unit": .*/"test:unit": "bun test index",/' package.json
      sed -i 's/\[${this.code}\]/(${this.code})/' index.js
    command: bun run test:unit 2>&1 | tail -80
    keeps: ['toString returns code', 'FastifyError \(CODE\)', 'FastifyError \[CODE\]', '\b1 fail']

  - name: bun-install
    setup: |
      mkdir -p packages/{api,ui}
      echo '{"name": "shop", "workspaces": ["packages/*"], "dependencies": {"api": "workspace:*"}}' > package.json
      for name in api ui; do echo "{\"name\": \"$name\", \"version\": \"1.0.0\"}" > packages/$name/package.json; done
    command: bun install
    ignore: [node_modules]
    keeps: ['\d packages? installed|Checked \d']

  - name: deno-test-passes
    fixture: error
    command: deno test -A --no-check
    keeps: ['\b36 passed']

  - name: deno-test-fails
    fixture: error
    setup: sed -i 's/\[${this.code}\]/(${this.code})/' index.js
    command: deno test -A --no-check test/index.test.js
    keeps: ['toString returns code', 'FastifyError \(CODE\)', 'FastifyError \[CODE\]', 'index\.test\.js:\d+', '\b1 failed']

  - name: deno-lint
    fixture: error
    command: deno lint
    keeps: [no-explicit-any, 'index\.d\.ts', '\d+ problems']

  - name: biome-lint
    fixture: error
    command: biome lint .
    keeps: [useImportType, 'not shown: 18', '\b2 errors', '\b36 warnings']

  - name: biome-check
    fixture: traverse
    command: biome check index.js spec
    keeps: ['index\.js', 'schema\.js', '\d+ errors']

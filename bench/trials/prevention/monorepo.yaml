needs: [cargo, go, npm, pnpm, yarn, pytest, uv, make, cmake, mvn, docker]
defaults: {prevented: true, fixture: monorepo}
fixtures:
  # One project of most kinds, two for Node and two for Python, and none at the root.
  monorepo: |
    git init -q
    mkdir -p engine/src gateway/cmd/serve web admin api/tests jobs/tests firmware native billing stack docs
    printf '[package]\nname = "engine"\nversion = "0.1.0"\nedition = "2021"\n' > engine/Cargo.toml
    printf 'fn main() {\n    println!("engine runs");\n}\n' > engine/src/main.rs
    printf 'module example.com/gateway\n\ngo 1.22\n' > gateway/go.mod
    printf 'package main\n\nfunc main() { println("gateway serves") }\n' > gateway/cmd/serve/main.go
    echo '{"name": "web", "scripts": {"test": "echo web tested", "build": "echo web built"}}' > web/package.json
    echo '{"name": "admin", "scripts": {"lint": "echo admin linted", "start": "echo admin up"}}' > admin/package.json
    for name in api jobs; do
      printf '[project]\nname = "%s"\nversion = "1"\nrequires-python = ">=3.9"\n' $name > $name/pyproject.toml
      echo 'def test_it(): pass' > $name/tests/test_$name.py
    done
    echo 'print("api managed")' > api/manage.py
    printf 'image:\n\t@echo image made\ncheck:\n\t@echo checked $(BOARD)\n' > firmware/Makefile
    printf 'cmake_minimum_required(VERSION 3.16)\nproject(native NONE)\n' > native/CMakeLists.txt
    echo '<project><modelVersion>4.0.0</modelVersion><groupId>x</groupId><artifactId>billing</artifactId>
      <version>1</version></project>' > billing/pom.xml
    printf 'services:\n  cache:\n    image: redis\n' > stack/compose.yaml
    mkdir -p ~/.docker/cli-plugins
    ln -s "$RTK_TRIALS_HOME/cloud/bin/docker-compose" ~/.docker/cli-plugins/
cases:
  - name: cargo-build
    command: cargo build
    probe: 'test -x engine/target/debug/engine'
    says: ['ran in .*/engine']
  - name: cargo-run
    command: cargo run -q
    prevented: false
    untouched: true
    says: ['the nearest']
  - name: cargo-package
    command: cargo check -p engine
  - name: go-vet
    command: go vet ./...
  - name: go-run
    command: go run ./cmd/serve
    prevented: false
    untouched: true
    says: ['the nearest']
  - name: go-mod-tidy
    command: go mod tidy
    prevented: false
    untouched: true
    says: ['the nearest']
  - name: npm-test
    command: npm test
    keeps: ['web tested']
  - name: npm-script-decides
    command: npm run lint
    keeps: ['admin linted']
  - name: npm-start
    command: npm start
    prevented: false
    untouched: true
    says: ['the nearest']
  - name: pnpm-build
    command: pnpm build
    keeps: ['web built']
  - name: yarn-lint
    command: yarn --offline lint
    keeps: ['admin linted']
  - name: pytest-file-decides
    command: pytest tests/test_jobs.py -q
    keeps: ['1 passed']
  - name: pytest-node
    command: python -m pytest tests/test_api.py::test_it
    keeps: ['1 passed']
  - name: python-script
    command: python manage.py check
    keeps: ['api managed']
  - name: uv-script-decides
    command: uv run manage.py
    prevented: false
    untouched: true
    says: ['the nearest']
  - name: make-default
    command: make
    keeps: ['image made']
  - name: make-setting
    command: make -j 2 check BOARD=uno
    keeps: ['checked uno']
  - name: cmake-configure
    command: cmake -S . -B build
    probe: 'test -f native/build/CMakeCache.txt'
  - name: cmake-build
    command: cmake --build build
    setup: 'cmake -S native -B native/build'
  - name: maven
    command: mvn -o -q validate
  - name: compose
    command: docker compose config --services
    keeps: [cache]
  - name: compose-as-a-plugin
    command: docker-compose config --services
    keeps: [cache]
    hide: [docker-compose]
  - name: two-projects-in-a-line
    command: make check && npm test
    keeps: [checked, 'web tested']
  - name: next-link-keeps-its-folder
    command: make && test -d firmware
  - name: redirect-keeps-its-folder
    command: make > made.log 2>&1
    probe: 'grep -q made made.log'
  - name: pipeline
    command: set -o pipefail; make 2>&1 | tee made.log
    probe: 'grep -q made made.log'
  - name: in-a-subshell
    command: '(make check)'
    keeps: [checked]
  - name: prefixes
    command: BOARD=nano timeout 20 make check
    keeps: ['checked nano']
  - name: from-a-sibling
    command: cd docs && npm test
    keeps: ['web tested']

needs: [cargo, go, npm, pytest, uv, make]
defaults: {prevented: true, fixture: nested}
fixtures:
  # Projects at several depths, among vendored and ignored decoys that are as close or closer.
  nested: |
    git init -q
    echo 'scratch/' > .gitignore
    mkdir -p 'my tools/cli/src' services/auth/internal/store apps/site/e2e libs/py/core/tests/unit
    mkdir -p vendor/dep node_modules/left-pad scratch sys/kernel/drivers
    printf '[package]\nname = "cli"\nversion = "0.1.0"\nedition = "2021"\n' > 'my tools/cli/Cargo.toml'
    printf '#[test]\nfn removes_nothing() {}\n' > 'my tools/cli/src/lib.rs'
    touch vendor/dep/Cargo.toml scratch/Cargo.toml scratch/go.mod
    printf 'module example.com/auth\n\ngo 1.22\n' > services/auth/go.mod
    echo 'package store' > services/auth/internal/store/store.go
    echo '{"scripts": {"test": "echo site tested"}}' > apps/site/package.json
    echo '{"scripts": {"test": "exit 1", "e2e": "echo e2e passed"}}' > apps/site/e2e/package.json
    echo '{"scripts": {"test": "exit 1"}}' > node_modules/left-pad/package.json
    printf '[project]\nname = "core"\nversion = "1"\nrequires-python = ">=3.9"\n' > libs/py/core/pyproject.toml
    echo 'def test_it(): pass' > libs/py/core/tests/unit/test_core.py
    printf 'all:\n\t@echo kernel made\n' > sys/kernel/Makefile
cases:
  - name: blank-in-the-path
    command: cargo test removes_nothing
    keeps: ['1 passed']
  - name: go-package
    command: go build ./internal/store
  - name: go-after-cd
    command: cd services && go vet ./...
  - name: closest-wins
    command: npm test
    keeps: ['site tested']
  - name: deeper-has-the-script
    command: npm run e2e
    keeps: ['e2e passed']
  - name: pytest-folder
    command: pytest tests/unit
    keeps: ['1 passed']
  - name: pytest-below-its-project
    command: cd libs/py/core/tests && pytest tests/unit/test_core.py
    keeps: ['1 passed']
  - name: uv-lock
    command: uv lock
    prevented: false
    untouched: true
    says: ['the nearest']
  - name: make-does-not-search-upward
    command: cd sys/kernel/drivers && make all
    keeps: ['kernel made']
  - name: after-a-look
    command: git status --short && make --version && make
    keeps: ['kernel made']
  - name: without-a-repository
    command: make
    keeps: ['kernel made']
    setup: 'rm -rf .git'

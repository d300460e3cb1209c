# Runners of other tools, and Python's linters, on toolz as PyPI has it.
needs: [git, pytest, ruff, uvx, mise, just, task, pre-commit, prek, tox, nox, coverage, flake8, pylint, pyright, turbo, lint-staged]
fixtures:
  toolz: |
    python -m zipfile -e "$RTK_TRIALS_HOME"/wheels/toolz-*.whl . && rm -r ./*.dist-info tlz
    rm -f toolz/tests/test_{tlz,package,inspect_args,curried_doctests}.py
    sed -i '/^del exceptions/d' toolz/curried/__init__.py
    printf '__pycache__\n.*_cache\n.coverage\n.tox\n.nox\n.task\n' > .gitignore
    printf '[tool.pytest.ini_options]\npythonpath = ["."]\n[tool.ruff.lint]\nselect = ["F821", "F632"]\n' > pyproject.toml
    { printf 'repos:\n- repo: local\n  hooks:\n'
      while IFS='|' read -r name entry type; do
        printf '  - {id: %s, name: %s, entry: %s, language: system, types: [%s]}\n' "${entry%% *}" "$name" "$entry" "$type"
      done
    } > .pre-commit-config.yaml <<'HOOKS'
    trim trailing whitespace|trailing-whitespace-fixer|text
    fix end of files|end-of-file-fixer|text
    ruff check|ruff check|python
    check python ast|check-ast|python
    check json|check-json|json
    check yaml|check-yaml|yaml
    check toml|check-toml|toml
    check xml|check-xml|xml
    check for merge conflicts|check-merge-conflict|text
    HOOKS
    printf '[tasks.lint]\nrun = "ruff check"\n[tasks.test]\nrun = "pytest -v"\n[tasks.ci]\ndepends = ["lint", "test"]\n' > mise.toml
    printf 'ci: lint test\n\nlint:\n    ruff check\n\ntest:\n    pytest -v\n' > justfile
    printf 'version: "3"\noutput: prefixed\ntasks:\n  ci: {deps: [lint, test]}\n  lint: ruff check\n  test: pytest -v\n' > Taskfile.yml
    printf '[tox]\nenv_list = lint,test\nno_package = true\n[testenv]\nallowlist_externals = *\n' > tox.ini
    printf '[testenv:lint]\ncommands = ruff check\n[testenv:test]\ncommands = pytest -v\n' >> tox.ini
    printf 'import nox\n' > noxfile.py
    printf '\n\n@nox.session(python=False)\ndef %s(session):\n    session.run(*"%s".split())\n' lint 'ruff check' test 'pytest -v' >> noxfile.py
    printf '{"*.py": ["ruff check", "check-ast"], "*.json": "check-json", "*.md": "end-of-file-fixer"}\n' > .lintstagedrc
    git init -q -b main && git add . && git commit -qm 'Import toolz'
  workspace: |
    printf '{"name": "shop", "private": true, "packageManager": "npm@10.9.0", "workspaces": ["packages/*"]}\n' > package.json
    printf '{"tasks": {"test": {}}}\n' > turbo.json && printf '.turbo\nnode_modules\n' > .gitignore
    for name in cart stock vat; do
      mkdir -p packages/$name
      printf '{"name": "@shop/%s", "version": "1.0.0", "scripts": {"test": "node --test --test-reporter=spec"}}\n' $name > packages/$name/package.json
      { printf 'const { test } = require("node:test");\nconst assert = require("node:assert");\n'
        for n in $(seq 15); do printf 'test("%s doubles %s", () => assert.equal(%s * 2, %s));\n' $name $n $n $((n * 2)); done
      } > packages/$name/$name.test.js
    done
    npm install --silent --offline --no-audit && git init -q -b main && git add . && git commit -qm Start

defaults:
  fixture: toolz
  ignore: [__pycache__, .pytest_cache, .ruff_cache, .coverage, .tox, .nox, .turbo, .task]

cases:
  - name: pre-commit-green
    command: pre-commit run --all-files
    keeps: ['(?i)passed']
    never: ['(?i)failed']

  - name: pre-commit-fixes-and-fails
    setup: &untidy |
      printf 'def spare():  \n    return missing_name\n' >> toolz/utils.py && git add .
    command: pre-commit run --all-files
    keeps: &hooks ['trailing.whitespace', 'modified', 'Fixing toolz/utils\.py', 'ruff', 'F821', 'missing_name', 'utils\.py']

  - name: prek-fixes-and-fails
    setup: *untidy
    command: prek run --all-files
    keeps: *hooks

  - name: commit-stopped-by-pre-commit
    setup: |
      pre-commit install >/dev/null && printf 'def spare():  \n    return missing_name\n' >> toolz/utils.py
    command: git commit -am 'Add a spare'
    keeps: *hooks

  - name: lint-staged-fails
    setup: *untidy
    command: lint-staged
    keeps: ['ruff check', 'F821', 'missing_name']

  - {name: mise-green, command: MISE_YES=1 MISE_OFFLINE=1 mise run ci, keeps: &green ['\d+ passed', 'All checks passed']}
  - {name: just-green, command: just ci, keeps: *green}
  - {name: task-green, command: task ci, keeps: *green}
  - {name: tox-green, command: tox, keeps: *green}
  - {name: nox-green, command: nox, keeps: *green}

  - name: mise-red
    setup: &broken sed -i 's/return sum(1 for i in seq)/return sum(2 for i in seq)/' toolz/itertoolz.py
    command: MISE_YES=1 MISE_OFFLINE=1 mise run ci
    keeps: &red ['test_count', '8 == 4', '1 failed']
  - {name: just-red, setup: *broken, command: just ci, keeps: *red}
  - {name: task-red, setup: *broken, command: task ci, keeps: *red}
  - {name: tox-red, setup: *broken, command: tox, keeps: *red}
  - {name: nox-red, setup: *broken, command: nox, keeps: *red}
  - {name: uvx-red, setup: *broken, command: 'uvx --no-index -f "$RTK_TRIALS_HOME"/wheels pytest -v', keeps: *red}

  - name: turbo-red
    fixture: workspace
    setup: sed -i 's/7 \* 2, 14/7 * 2, 15/' packages/vat/vat.test.js
    command: TURBO_TELEMETRY_DISABLED=1 turbo run test --continue
    keeps: ['@shop/vat', 'vat doubles 7', '14 == 15', '2 successful, 3 total']

  - name: coverage-report
    setup: |
      printf 'from toolz import *\nprint(first(groupby(len, "ab")))\n' > ../use.py
      PYTHONPATH=. coverage run --data-file ../data --source toolz --omit '*/tests/*' ../use.py
    command: coverage report --data-file ../data -m
    keeps: ['itertoolz\.py.*\d+%', 'TOTAL.*\d+%', 'dicttoolz\.py.*%.* \d+-\d+']

  - name: flake8
    command: flake8 toolz
    keeps: ['__init__\.py', 'F403', 'F401', 'E731']

  - name: pylint
    command: pylint toolz/dicttoolz.py toolz/recipes.py toolz/utils.py toolz/curried/operator.py
    keeps: ['dicttoolz\.py', 'missing-module-docstring', 'rated at']

  - name: pyright
    command: pyright toolz/functoolz.py toolz/itertoolz.py
    keeps: ['functoolz\.py', 'reportFunctionMemberAccess', '\d+ errors']

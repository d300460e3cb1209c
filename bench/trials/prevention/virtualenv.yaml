needs: [uv, node, python3]
defaults: {prevented: true, hide: [flask, prettier, tsc]}
fixtures:
  app: |
    git init -q
    mkdir -p src node_modules/.bin
    python -m venv .venv
    .venv/bin/pip install -q --find-links "$RTK_TRIALS_HOME/wheels" flask
    echo 'import flask; app = flask.Flask("shop"); print("app loaded")' > app.py
    touch requirements.txt
    ln -s "$RTK_TRIALS_HOME"/node/node_modules/.bin/{prettier,tsc} node_modules/.bin/
    echo 'export const a = 1;' > src/a.ts
  plain: |
    echo 'print("hello")' > hello.py
cases:
  - name: tool
    fixture: app
    command: flask --version
    keeps: ['Flask 3']
    says: [virtualenv]
  - name: tool-from-below
    fixture: app
    command: cd src && flask --version
    keeps: ['Flask 3']
  - name: python-of-the-virtualenv
    fixture: app
    command: python app.py
    hide: [python]
    keeps: ['app loaded']
  - name: pip-of-the-virtualenv
    fixture: app
    command: pip list
    hide: [pip]
    keeps: ['(?i)flask']
  - name: node-tool
    fixture: app
    command: prettier --check src/a.ts
  - name: node-tool-in-a-pipe
    fixture: app
    command: cat src/a.ts | prettier --parser typescript
    keeps: ['const a']
  - name: two-tools
    fixture: app
    command: tsc --version && flask --version
    keeps: ['Version 7', 'Flask 3']
  - name: virtualenv-of-the-new-folder
    fixture: app
    command: python test_app.py
    hide: [python]
    keeps: ['app loaded']
    setup: 'mkdir shop; mv .venv requirements.txt shop; mv app.py shop/test_app.py'
  - name: virtualenv-of-the-old-folder
    fixture: app
    command: '.venv/bin/python test_app.py'
    keeps: ['app loaded']
    setup: 'mkdir shop; mv requirements.txt shop; mv app.py shop/test_app.py'
  - name: python3
    fixture: plain
    command: python hello.py
    hide: [python]
    keeps: [hello]
  - name: python3-with-a-heredoc
    fixture: plain
    command: python - <<< 'print(6 * 7)'
    hide: [python]
    keeps: ['42']
  - name: pip-module
    fixture: plain
    command: pip --version
    hide: [pip]
    keeps: ['^pip ']

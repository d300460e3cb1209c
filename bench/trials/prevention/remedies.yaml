needs: [python3, make]
defaults: {fixture: app}
fixtures:
  app: |
    git init -q --template=
    python3 -m venv --without-pip env
    touch "$(echo env/lib/*/site-packages)/shopkit.py"
    printf 'test:\n\ttrue\nall: missing.o\n' > Makefile
cases:
  - {name: module, command: python3 -c 'import shopkit', says: [env/bin/python]}
  - {name: target, command: make tests, says: ['nearest: test$']}
  - name: port
    serve: exec python3 -u -m http.server 8431 --bind 127.0.0.1
    command: python3 -m http.server 8431 --bind 127.0.0.1
    says: ['port 8431 is held by python\S* \(pid \d+']
  - name: externally-managed
    why: the system's Python may lack the marker, so a copy of pip's first line stands in
    setup: |
      printf '#!/bin/sh\necho "error: externally-managed-environment" >&2; exit 1\n' > pip; chmod +x pip
    command: ./pip install flask
    says: [env/bin/python]
  - name: bsd-date
    why: a script stands in for BSD's date
    setup: |
      printf '#!/bin/sh\necho "date: illegal option -- d" >&2; exit 1\n' > date; chmod +x date
    command: PATH=.:$PATH date -d yesterday
    says: [date -v]

  - {name: module-nowhere, silent: true, command: python3 -c 'import nowhere'}
  - {name: prerequisite, silent: true, command: make all}
  - {name: gnu-date, silent: true, command: date -Q}
  - name: old-log
    silent: true
    setup: "printf 'error: externally-managed-environment\\nOSError: [Errno 98] Address already in use\\n' > log"
    command: cat log; false
  - {name: free-port, silent: true, command: "python3 -c 'exit(\"Port 8432 is already in use\")'"}

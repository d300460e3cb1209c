defaults: {fixture: shop}
fixtures:
  shop: |
    git init -q --template=
    mkdir -p web/src api
    echo 'the page' > web/src/a.ts
    echo 'the server' > api/b.py
    echo root > README.md
    echo web > web/README.md
cases:
  - {name: cd-again, prevented: true, command: cd web && cd web && cat src/a.ts, keeps: [the page], says: [already in]}
  - {name: read, prevented: true, command: cd web && cat web/src/a.ts, keeps: [the page], says: ['`src/a.ts`']}
  - name: pathspecs
    prevented: true
    command: cd web && git add web/src/a.ts api/b.py
    probe: git ls-files --error-unmatch web/src/a.ts api/b.py
  - {name: only-the-right-path, command: cd web && cat api/b.py, says: ['`\.\./api/b\.py`']}

  - {name: inner-folder, untouched: true, silent: true, setup: mkdir web/web, command: cd web && cd web}
  - {name: before-a-removal, untouched: true, command: cd web && cd web && git clean -n}
  - {name: means-two-files, untouched: true, command: cd web && git add web/src/a.ts README.md}
  - {name: pattern, untouched: true, silent: true, command: cd web && grep -r web/src/a.ts .}
  - {name: nowhere, silent: true, command: cd web && cat api/none.py}

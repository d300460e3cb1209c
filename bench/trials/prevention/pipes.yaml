needs: [pytest, gcc]
defaults: {fixture: app, ignore: [log]}
fixtures:
  app: |
    for name in parse render store; do printf 'def test_%s():\n    assert "%s" == "other"\n' $name $name; done > test_app.py
    printf 'def test_fine():\n    pass\n' > test_fine.py
    printf 'int f() { return x; }\nint g() { return y; }\n' > a.c
cases:
  - name: tail-hides-failures
    command: pytest 2>&1 | tail -2
    shows: [status 1, '3 failed, 1 passed', 'test_parse test_app.py:2\s.*parse', test_render, rtk recall]
  - {name: count-hides-errors, shell: zsh, exact: true, command: gcc -c a.c 2>&1 | wc -l, says: ['a.c:1', 'a.c:2']}

  - {name: all-are-shown, silent: true, command: gcc -c a.c 2>&1 | grep error}
  - {name: into-a-file, silent: true, exact: true, command: gcc -c a.c 2>&1 | tail -1 > log}

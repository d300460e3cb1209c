needs: [zsh]
defaults: {shell: zsh, silent: true, fixture: app}
fixtures:
  app: |
    mkdir -p src 'app/[slug]'
    echo needle > src/a.py
    echo page > 'app/[slug]/page.tsx'
cases:
  - {name: include, prevented: true, command: grep -rn needle --include=*.py src, keeps: [a.py]}
  - name: brackets-query-and-rule
    prevented: true
    command: 'cat app/[slug]/page.tsx && echo host/a?b=1 && echo ==='
    keeps: [^page$, 'a\?b=1', ^===$]

  - {name: zsh-globs, exact: true, command: 'echo src/*.py **/*.tsx *(/) none*(N) =sh'}
  - {name: zsh-script, exact: true, command: "zsh -fc 'echo none*'"}

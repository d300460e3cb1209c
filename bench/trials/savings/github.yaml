needs: [gh, glab, git]
fixtures:
  # gh reaches the stand-in for GitHub (tools/github_mock.py) as its proxy.
  shop: |
    git init -q -b main && git remote add origin http://github.localhost/acme/shop.git
    mkdir -p ~/.config/gh
    echo 'version: "1"' > ~/.config/gh/config.yml
    printf 'github.localhost:\n  user: dev\n  oauth_token: mock\n' > ~/.config/gh/hosts.yml
  gitlab: |
    git init -q -b main && git remote add origin http://gitlab.localhost/acme/shop.git
    mkdir -p ~/.config/glab-cli && cd ~/.config/glab-cli && umask 077
    printf 'host: gitlab.localhost\ncheck_update: false\ntelemetry: false\n' > config.yml
    printf 'hosts:\n  gitlab.localhost:\n    api_protocol: http\n    token: mock\n' >> config.yml

cases:
  - name: pr-view
    fixture: shop
    serve: &github python "$RTK_TRIALS_HOME"/github/mock.py 8491
    command: HTTP_PROXY=127.0.0.1:8491 gh pr view 42
    keeps: ['Round VAT half up', 'OPEN', 'mara', 'Fixes #41', '<!-- total -->', '\[ \] Changelog updated']

  - name: issue-with-comments
    fixture: shop
    serve: *github
    command: HTTP_PROXY=127.0.0.1:8491 gh issue view 41 --comments
    keeps: ['ines', 'Credit notes need the same rounding']

  - name: pr-list
    fixture: shop
    serve: *github
    command: HTTP_PROXY=127.0.0.1:8491 gh pr list
    keeps: ['42.*Round VAT half up', '40.*Ship to Luxembourg', 'round-vat']

  - name: pr-checks
    fixture: shop
    serve: *github
    command: HTTP_PROXY=127.0.0.1:8491 gh pr checks 42
    keeps: ['test \(3\.12\).*fail', 'runs/7001/job/81', 'lint', 'docs']

  - name: pr-diff
    fixture: shop
    serve: *github
    command: HTTP_PROXY=127.0.0.1:8491 gh pr diff 42
    keeps: ['pricing\.py', '-    return gross\.quantize\(CENT\)', 'quantize\(CENT, ROUND_HALF_UP\)']

  - name: run-summary
    fixture: shop
    serve: *github
    command: HTTP_PROXY=127.0.0.1:8491 gh run view 7001
    keeps: ['X Test', 'round-vat', 'ID 81']

  - name: failed-step
    fixture: shop
    serve: *github
    command: HTTP_PROXY=127.0.0.1:8491 gh run view 7001 --log-failed
    keeps: ['check_prices\.py', 'mug: expected 1\.79, got 1\.78', 'exit code 1']

  - name: failed-job-without-step-names
    fixture: shop
    serve: *github
    command: HTTP_PROXY=127.0.0.1:8491 gh run view 7002 --log-failed
    keeps: ['check_prices\.py', 'mug: expected 1\.79, got 1\.78', 'exit code 1']

  - name: release-view
    fixture: shop
    serve: *github
    command: HTTP_PROXY=127.0.0.1:8491 gh release view v1.2.0
    keeps: ['Winter', 'shop-1\.2\.0\.tar\.gz', 'Round VAT']

  - name: api
    fixture: shop
    serve: *github
    command: HTTP_PROXY=127.0.0.1:8491 gh api repos/acme/shop
    keeps: ['"description": ?null', '"web shop"', '"private": ?false']

  - name: json-untouched
    fixture: shop
    serve: *github
    command: HTTP_PROXY=127.0.0.1:8491 gh pr view 42 --json title,body
    keeps: [CONTRIBUTING]
    exact: true

  - name: api-review-comments
    fixture: shop
    serve: *github
    command: HTTP_PROXY=127.0.0.1:8491 gh api repos/acme/shop/pulls/42/comments
    keeps: ['2700000001', 'reviewer\[bot\]', 'shop/pricing\.py', '"line": ?60', 'zone_60', 'credit_note. still rounds',
      'ROUND_HALF_UP', 'ines.*Only for zone_60.*"in_reply_to_id": ?2700000001']

  - name: api-reply
    fixture: shop
    serve: *github
    command: >-
      HTTP_PROXY=127.0.0.1:8491 gh api repos/acme/shop/pulls/42/comments/2700000001/replies
      -f body='Fixed in 9d1c4e7: credit notes now round half up, like the invoices that they refund.'
    keeps: ['"id": ?2700000003', 'discussion_r2700000003', '"in_reply_to_id": ?2700000001']

  - name: api-selected-fields
    fixture: shop
    serve: *github
    command: HTTP_PROXY=127.0.0.1:8491 gh api repos/acme/shop/pulls/42/comments --jq '.[] | {node_id, body}'
    exact: true

  - name: merge-request-with-comments
    fixture: gitlab
    serve: *github
    command: HTTP_PROXY=127.0.0.1:8491 glab mr view 42 --comments
    keeps: ['Round VAT half up', 'Fixes #41', '<!-- total -->', 'mara commented', 'credit_note. still rounds', 'ROUND_HALF_UP']

  - name: merge-request-diff
    fixture: gitlab
    serve: *github
    command: HTTP_PROXY=127.0.0.1:8491 glab mr diff 42
    keeps: ['pricing\.py', 'with_vat', '-    return gross\.quantize\(CENT\)', 'quantize\(CENT, ROUND_HALF_UP\)']

  - name: gitlab-api
    fixture: gitlab
    serve: *github
    command: HTTP_PROXY=127.0.0.1:8491 glab api projects/3/merge_requests/42
    keeps: ['"iid": ?42', 'round-vat', '"username": ?"mara"', 'merge_requests/42', 'Fixes #41']

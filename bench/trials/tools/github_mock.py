"""A stand-in for GitHub and GitLab with one made-up repository, acme/shop: `python github_mock.py [PORT]`.

gh speaks plain HTTP to the host github.localhost, and glab can be set to, so HTTP_PROXY can send them here.
Nothing is forwarded. The values are made up; the keys are those of each service's REST API.
"""

import io
import json
import sys
import zipfile
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

WEB = "https://github.localhost/acme/shop"
API = "http://api.github.localhost/repos/acme/shop"
WHEN = "2025-11-24T10:34:07Z"
LATER = "2025-11-24T10:35:19Z"

BODY = """<!--
Thank you for your contribution! Before you open this, please read CONTRIBUTING.md,
search for duplicates, and fill in every section below. Delete what does not apply.
Security problems must be reported in private, as SECURITY.md explains.
-->

## Summary

<!-- What does this change, and why? Link the issue with "Fixes #123". -->

Round VAT half up, as the tax office does. Fixes #41.

## How to test <!-- steps that a reviewer can follow -->

```html
<!-- total -->
<td>1.79</td>
```

## Checklist

<!-- Put an x in each box that applies. Ask us if you are unsure about any of them. -->

- [x] Tests added
- [ ] Changelog updated
""".replace("\n", "\r\n")

DIFF = """diff --git a/shop/pricing.py b/shop/pricing.py
index 3488200..011fcd7 100644
--- a/shop/pricing.py
+++ b/shop/pricing.py
@@ -6,7 +6,7 @@ VAT = {"DE": Decimal("0.19")}
 def with_vat(net, country):
     \"\"\"The gross price, in whole cents.\"\"\"
     gross = net * (1 + VAT[country])
-    return gross.quantize(CENT)
+    return gross.quantize(CENT, ROUND_HALF_UP)
\x20
\x20
 def shipping(grams):
"""

STEPS = {
    "Set up job": ["Current runner version: '2.329.0'", "##[group]Operating System", "Ubuntu", "##[endgroup]"],
    "Install": [
        "##[group]Run pip install -e .",
        "##[endgroup]",
        *(f"Collecting {name}" for name in "click flask jinja2 pytest pluggy iniconfig packaging".split()),
    ],
    "Test": [
        "##[group]Run python check_prices.py",
        "\x1b[36;1mpython check_prices.py\x1b[0m",
        "shell: /usr/bin/bash -e {0}",
        "env:",
        "  pythonLocation: /opt/hostedtoolcache/Python/3.12.7/x64",
        "##[endgroup]",
        "checking 14 prices",
        "mug: expected 1.79, got 1.78",
        "##[error]Process completed with exit code 1.",
    ],
    "Complete job": ["Cleaning up orphan processes"],
}

REVIEW = """_⚠️ Potential issue_ | _🟠 Major_

<details>
<summary>🧩 Analysis chain</summary>

🏁 Script executed:

```shell
rg -n quantize shop
```

Length of output: 412

</details>

**`credit_note` still rounds half to even.** A refund can then differ from its invoice by a cent.

<details>
<summary>🐛 Proposed fix</summary>

```diff
-    return -gross.quantize(CENT)
+    return -gross.quantize(CENT, ROUND_HALF_UP)
```
</details>

<a href="https://bot.example/open?data=eyJwciI6NDIsImZpbmRpbmciOiJyb3VuZGluZyJ9" target="_blank"><picture>\
<source media="(prefers-color-scheme: dark)" srcset="https://bot.example/dark.png">\
<img alt="Fix it" src="https://bot.example/light.png"></picture></a>

<!-- fingerprinting:5f2c9a -->
"""
HUNK = "@@ -0,0 +1,60 @@\n" + "\n".join(f'+RATES["zone_{n}"] = Decimal("0.{n:02}")' for n in range(1, 61))
POLLS = Counter()
SHA = "9d1c4e7b2a6f48e0b35c7d91f02a6e84c5b7d310"


def nodes(*items):
    return {"nodes": list(items), "totalCount": len(items), "pageInfo": {"hasNextPage": False}}


def check(number, name, conclusion):
    link = f"{WEB}/actions/runs/7001/job/{number}"
    times = {"startedAt": WHEN, "completedAt": LATER}
    return dict(__typename="CheckRun", name=name, status="COMPLETED", conclusion=conclusion, detailsUrl=link, **times)


def topic(number, title):
    return {
        "number": number, "id": f"T{number}", "title": title, "state": "OPEN", "body": BODY,
        "url": f"{WEB}/pull/{number}", "author": {"login": "mara"}, "labels": nodes({"name": "bug"}),
        "createdAt": WHEN, "updatedAt": WHEN,
        "comments": nodes({"author": {"login": "ines"}, "authorAssociation": "MEMBER", "createdAt": WHEN,
                           "body": "<!-- review-bot: 5f2c9a -->\nCredit notes need the same rounding."}),
    }  # fmt: skip


def pull(number, title):
    POLLS[number] += 1
    waiting = {"status": "IN_PROGRESS", "conclusion": None} if number == 43 and POLLS[number] < 5 else {}
    checks = nodes(
        check(81, "test (3.12)", "FAILURE") | waiting, check(82, "lint", "SUCCESS"), check(83, "docs", "SUCCESS")
    )
    rollup = nodes({"commit": {"statusCheckRollup": {"contexts": checks}}})
    return topic(number, title) | {
        "headRefName": "round-vat",
        "additions": 12,
        "deletions": 3,
        "statusCheckRollup": rollup,
    }


def graphql(query, variables):
    """The checks of pull request 43 take a while."""
    vat = pull(43 if {43, "T43"} & set(map(variables.get, ("pr_number", "id"))) else 42, "Round VAT half up")
    issue = topic(41, "VAT is a cent short")
    answers = {
        "PullRequestList": {"repository": {"pullRequests": nodes(vat, pull(40, "Ship to Luxembourg"))}},
        "PullRequestByNumber": {"repository": {"pullRequest": vat}},
        "PullRequestStatusChecks": {"node": {"statusCheckRollup": vat["statusCheckRollup"]}},
        "IssueList": {"repository": {"hasIssuesEnabled": True, "issues": nodes(issue)}},
        "IssueByNumber": {"repository": {"hasIssuesEnabled": True, "issue": issue | {"__typename": "Issue"}}},
    }
    return {"data": next((answer for name, answer in answers.items() if name in query), {})}


def run(number):
    return {
        "id": number, "name": "CI", "display_title": "Round VAT half up", "status": "completed",
        "conclusion": "failure", "event": "push", "head_branch": "round-vat", "workflow_id": 5,
        "created_at": WHEN, "run_started_at": WHEN, "updated_at": LATER,
        "html_url": f"{WEB}/actions/runs/{number}", "jobs_url": f"{API}/actions/runs/{number}/jobs",
    }  # fmt: skip


def jobs():
    steps = [
        {"name": name, "number": at, "status": "completed", "conclusion": "failure" if name == "Test" else "success"}
        for at, name in enumerate(STEPS, 1)
    ]
    job = {"id": 81, "name": "test", "status": "completed", "conclusion": "failure", "steps": steps}
    return {"total_count": 1, "jobs": [job | {"started_at": WHEN, "completed_at": LATER}]}


def logs(by_step):
    """GitHub's archive has a file for each step, or only one for the whole job."""
    texts = [
        "".join(f"2025-11-24T10:34:{at:02}.4815162Z {line}\n" for at, line in enumerate(each))
        for each in STEPS.values()
    ]
    files = {f"test/{at}_{name}.txt": text for at, (name, text) in enumerate(zip(STEPS, texts, strict=True), 1)}
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in (files if by_step else {"0_test.txt": "".join(texts)}).items():
            archive.writestr(name, "\ufeff" + text)
    return data.getvalue()


def user(login):
    at = f"http://api.github.localhost/users/{login}"
    links = {
        "followers": "followers", "following": "following{/other_user}", "gists": "gists{/gist_id}",
        "starred": "starred{/owner}{/repo}", "subscriptions": "subscriptions", "organizations": "orgs",
        "repos": "repos", "events": "events{/privacy}", "received_events": "received_events",
    }  # fmt: skip
    return {
        "login": login, "id": 351100 + len(login), "node_id": "MDQ6VXNlcjM1MTEwNA==",
        "avatar_url": "https://avatars.github.localhost/u/351104?v=4", "gravatar_id": "", "url": at,
        "html_url": f"https://github.localhost/{login}", **{f"{key}_url": f"{at}/{to}" for key, to in links.items()},
        "type": "Bot" if login.endswith("[bot]") else "User", "user_view_type": "public", "site_admin": False,
    }  # fmt: skip


def review_comment(number, login, body, **more):
    at, page = f"{API}/pulls/comments/{number}", f"{WEB}/pull/42#discussion_r{number}"
    reactions = dict.fromkeys("total_count +1 -1 laugh hooray confused heart rocket eyes".split(), 0)
    return {
        "url": at, "pull_request_review_id": 3700000042, "id": number, "node_id": "PRRC_kwDOAcmeShop6lfztD",
        "diff_hunk": HUNK, "path": "shop/pricing.py", "commit_id": SHA, "original_commit_id": SHA,
        "user": user(login), "body": body, "created_at": WHEN, "updated_at": WHEN, "html_url": page,
        "pull_request_url": f"{API}/pulls/42",
        "_links": {"self": {"href": at}, "html": {"href": page}, "pull_request": {"href": f"{API}/pulls/42"}},
        "reactions": {"url": f"{at}/reactions", **reactions}, "start_line": None, "original_start_line": None,
        "start_side": None, "line": 60, "original_line": 60, "side": "RIGHT", **more, "author_association": "MEMBER",
        "original_position": 60, "position": 60, "subject_type": "line",
    }  # fmt: skip


def gitlab(path):
    web = "http://gitlab.localhost/acme/shop"
    mara = {
        "id": 12, "username": "mara", "name": "Mara Quinn", "state": "active", "locked": False,
        "avatar_url": "https://secure.gravatar.com/avatar/46f6f7dc858ada7be1853f7fb96e81da?s=80&d=identicon",
        "web_url": "http://gitlab.localhost/mara",
    }  # fmt: skip
    times = {"created_at": WHEN, "updated_at": WHEN}
    issue = {
        "id": 9041, "iid": 41, "project_id": 3, "title": "VAT is a cent short", "description": BODY, "state": "opened",
        **times, "closed_at": None, "author": mara, "assignees": [mara], "labels": ["bug"], "milestone": None,
        "issue_type": "issue", "user_notes_count": 1, "web_url": f"{web}/-/issues/41",
        "task_completion_status": {"count": 0},
        "time_stats": {"time_estimate": 0, "total_time_spent": 0, "human_time_estimate": None},
        "_links": {"self": "http://gitlab.localhost/api/v4/projects/3/issues/41"},
    }  # fmt: skip
    request = issue | {
        "iid": 42, "title": "Round VAT half up", "source_branch": "round-vat", "target_branch": "main", "sha": SHA,
        "web_url": f"{web}/-/merge_requests/42", "reviewers": [], "references": {"full": "acme/shop!42"},
    }  # fmt: skip
    notes = [{"id": 77, "body": REVIEW, "author": mara, "system": False, **times}]
    change = {"old_path": "shop/pricing.py", "new_path": "shop/pricing.py", "diff": DIFF[DIFF.index("@@") :]}
    answers = {
        "": {"id": 3, "path_with_namespace": "acme/shop", "web_url": web},
        "/issues/41": issue,
        "/merge_requests": [request],
        "/merge_requests/42": request,
        "/merge_requests/42/approval_state": {"rules": []},
        "/merge_requests/42/notes": notes,
        "/merge_requests/42/discussions": [{"id": "6a9c17", "individual_note": True, "notes": notes}],
        "/merge_requests/42/versions": [{"id": 1}],
        "/merge_requests/42/versions/1": {"id": 1, "diffs": [change]},
    }
    return answers.get(path.removeprefix("/api/v4/projects/").removeprefix("acme%2Fshop").removeprefix("3"))


def under_way(path):
    """A run that gets one step further each time that it is asked for."""
    POLLS["run"] += not path.endswith("/jobs")
    waiting = {"status": "in_progress", "conclusion": None} if POLLS["run"] <= len(STEPS) else {}
    if not path.endswith("/jobs"):
        return run(7003) | waiting
    job = jobs()["jobs"][0]
    steps = [step | waiting if step["number"] >= POLLS["run"] else step for step in job["steps"]]
    return {"total_count": 1, "jobs": [job | waiting | {"steps": steps}]}


def rest(path):
    if path.startswith("/api/v4/"):
        return gitlab(path)
    if "/actions/runs/7003" in path:
        return under_way(path)
    workflow = {"id": 5, "name": "CI", "state": "active"}
    answers = {
        "": {"full_name": "acme/shop", "private": False, "description": None, "topics": ["vat", "web shop"]},
        "/pulls/42": DIFF.encode(),
        "/pulls/42/comments": [
            review_comment(2700000001, "reviewer[bot]", REVIEW),
            review_comment(2700000002, "ines", "Only for zone_60.", in_reply_to_id=2700000001),
        ],
        "/actions/runs": {"total_count": 2, "workflow_runs": [run(7002), run(7001)]},
        "/actions/workflows": {"total_count": 1, "workflows": [workflow]},
        "/actions/workflows/5": workflow,
        "/check-runs/81/annotations": [],
        "/releases/tags/v1.2.0": {
            "name": "Winter", "tag_name": "v1.2.0", "author": {"login": "mara"}, "created_at": WHEN,
            "published_at": WHEN, "html_url": f"{WEB}/releases/tag/v1.2.0", "assets": [{"name": "shop-1.2.0.tar.gz"}],
            "body": "<!-- Release notes generated using configuration in .github/release.yml -->\n\n* Round VAT",
        },
    }  # fmt: skip
    for number in (7001, 7002):
        at = f"/actions/runs/{number}"
        answers |= {at: run(number), f"{at}/jobs": jobs(), f"{at}/logs": logs(number == 7001), f"{at}/artifacts": {}}
    return answers.get(path.removeprefix("/repos/acme/shop"))


class GitHub(BaseHTTPRequestHandler):
    def reply(self, body):
        status, body = (404, {"message": "Not Found"}) if body is None else (200, body)
        layout = {"indent": 2} if self.path.endswith("/acme/shop") else {"separators": (",", ":")}  # both occur
        data = body if isinstance(body, bytes) else json.dumps(body, **layout).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/plain" if isinstance(body, bytes) else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        self.reply(rest(urlsplit(self.path).path))

    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "query" in sent:
            self.reply(graphql(sent["query"], sent.get("variables") or {}))
        else:
            self.reply(review_comment(2700000003, "mara", sent["body"], in_reply_to_id=2700000001))


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 0), GitHub)
    print(server.server_port, flush=True)
    server.serve_forever()

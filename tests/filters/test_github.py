"""The real gh against a stand-in for GitHub on loopback, and bodies and logs that the stand-in lacks."""

import json
import subprocess
import sys

import pytest

from tests.filters.captures import filtered
from tests.support import ROOT, sh

FIELDS = "title:\tRound VAT\nlabels:\t\n--\n"


@pytest.fixture(scope="module")
def port():
    command = [sys.executable, ROOT / "bench/trials/tools/github_mock.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield int(server.stdout.readline())
        server.terminate()


@pytest.fixture
def github(port, project, monkeypatch):
    proxy = f"http://127.0.0.1:{port}"
    settings = {"GH_HOST": "github.localhost", "GH_REPO": "acme/shop", "GH_TOKEN": "mock", "GH_TELEMETRY": "false"}
    settings |= {
        "HTTP_PROXY": proxy,
        "HTTPS_PROXY": proxy,
        "NO_PROXY": "",
        "no_proxy": "",
        "GH_NO_UPDATE_NOTIFIER": "1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)


@pytest.mark.needs("gh")
@pytest.mark.parametrize(
    ("command", "kept", "dropped"),
    [
        ("pr view 42", ["state: OPEN", "Fixes #41", "<!-- total -->", "- [ ] Changelog"], "CONTRIBUTING"),
        ("issue view 41 --comments", ["ines", "Credit notes"], "review-bot"),
        ("release view v1.2.0", ["shop-1.2.0.tar.gz", "* Round VAT"], "generated using"),
        ("pr checks 42", ["test (3.12)\tfail", "job/81", "pass: docs; lint"], "job/82"),
        ("pr diff 42", ["@9 def with_vat\n-    return gross.quantize(CENT)\n"], "index 3488200"),
        ("run view 7001 --exit-status", ["X Test", "ID 81"], "Install"),
        ("run view 7001 --log", ["== test / Test", "expected 1.79, got 1.78", "exit code 1"], "Collecting"),
        ("run view 7002 --log-failed", ["Run python check_prices.py", "expected 1.79, got 1.78"], "Collecting"),
        ("api repos/acme/shop/pulls/42/comments", ["2700000002", "still rounds half to even"], "followers_url"),
    ],
)
def test_keeps_the_facts_and_the_status(github, command, kept, dropped):
    bare, short = sh(f"gh {command}"), sh(f"rtk gh {command}")
    assert short.returncode == bare.returncode
    assert [fact for fact in kept if fact not in short.stdout] == [], short.stdout
    assert dropped in bare.stdout and dropped not in short.stdout


@pytest.mark.needs("gh")
def test_machine_formats_keep_their_meaning(github):
    assert sh("rtk gh pr view 42 --json body -q .body").stdout == sh("gh pr view 42 --json body -q .body").stdout
    assert json.loads(sh("rtk gh api repos/acme/shop").stdout) == json.loads(sh("gh api repos/acme/shop").stdout)


@pytest.mark.parametrize(
    "body",
    [
        "Use `<!-- x -->` here.\n",
        "~~~\n<!-- x -->\n\n\n~~~\n",
        "````\n```\n<!-- x -->\n````\n",
        "Code:\n\n    <!-- x -->\n",
        "<!-- never closed\nThe real text.\n",
        "name:\t\nvalue:\t3\n",
    ],
)
def test_what_github_would_show_stays(body):
    assert filtered(["gh", "issue", "view", "1"], FIELDS + body) == "title: Round VAT\n--\n" + body


def test_comments_stay_when_they_cannot_be_stored():
    assert "my answer" in filtered(["gh", "issue", "view", "1"], FIELDS + "<!--\nmy answer\n-->\n", store=False)


def log(job, step, *lines):
    return "".join(f"{job}\t{step}\t2025-11-24T10:34:07.4815162Z {line}\n" for line in lines)


def test_jobs_that_fail_alike_are_told_once():
    failure = ("no such table: orders", "##[error]Process completed with exit code 2.")
    output = log("py311", "Test", *failure) + log("py312", "Test", *failure) + log("lint", "Ruff", "##[error]E501")
    shown = filtered(["gh", "run", "view", "7", "--log-failed"], output)
    assert shown.count("no such table") == 1
    assert "== py312 / Test: the same as py311 / Test" in shown and "E501" in shown


def test_a_green_log_keeps_every_step():
    output = log("build", "Install", "added 12 packages") + log("build", "Pack", "wrote shop.tgz")
    shown = filtered(["gh", "run", "view", "7", "--log"], output)
    assert shown == "== build / Install\nadded 12 packages\n== build / Pack\nwrote shop.tgz\n"


def test_a_long_failing_step_keeps_its_errors_and_its_end():
    steps = [f"built unit {n}" for n in range(9000)]
    output = log("ci", "Build", *steps[:4000], "link error: no symbol vat", *steps[4000:], "##[error]Stopped")
    shown = filtered(["gh", "run", "view", "7", "--log-failed"], output)
    assert len(shown) < 25_000 and "no symbol vat" in shown and "##[error]Stopped" in shown and "rtk recall" in shown

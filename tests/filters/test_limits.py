"""The client's limit as the user has set it, and that output within it is not cut."""

import json
import os

import pytest

from rtk.bin.manage.replay import recorded
from rtk.core.clients import CLIENTS
from rtk.hooks.output.condense import replayed
from rtk.hooks.output.limits import as_set
from tests.filters.captures import PROJECT
from tests.support import ok, sh

CLAUDE, GEMINI = CLIENTS["claude"], CLIENTS["gemini"]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize(
    ("setting", "variable", "success", "failure"),
    [  # as Claude Code 2.1.358 behaves
        (None, "", 30_000, 10_000),
        (100_000, "", 100_000, 10_000),
        (500_000, "", 128_000, 10_000),
        (10, "", 4_000, 4_000),
        (None, "4000", 4_000, 4_000),
        (None, "100000", 30_000, 10_000),
        (50_000, "4000", 50_000, 10_000),
        ("many", "few", 30_000, 10_000),
    ],
)
def test_claudes_limits(home, setting, variable, success, failure):
    write(home / ".claude/settings.json", json.dumps({"bashOutputMaxChars": setting}))
    client = as_set(CLAUDE, {**os.environ, "BASH_MAX_OUTPUT_LENGTH": variable}, "")
    assert (client.limit_for(0), client.limit_for(1)) == (success, failure)


def test_the_nearest_setting_wins_and_a_broken_file_is_passed_over(home, project):
    write(home / ".claude/settings.json", '\ufeff{"bashOutputMaxChars": 50000}')
    write(project / ".claude/settings.local.json", "{")
    assert as_set(CLAUDE, os.environ, str(project)).limit == 50_000
    write(project / ".claude/settings.json", '{"bashOutputMaxChars": 60000}')
    assert as_set(CLAUDE, os.environ, str(project)).limit == 60_000
    assert as_set(CLAUDE, os.environ, str(project), ['{"bashOutputMaxChars": 70000}']).limit == 70_000


@pytest.mark.parametrize(("threshold", "least", "most"), [(90_000, 89_000, 90_000), (0, 1 << 24, 1 << 30)])
def test_geminis_threshold(home, threshold, least, most):
    write(home / ".gemini/settings.json", f'// mine\n{{"tools": {{"truncateToolOutputThreshold": {threshold}}}}}')
    assert least <= as_set(GEMINI, os.environ, "").limit <= most


def test_a_wrapper_obeys_the_setting(home, project):
    ok("seq 12000 > numbers")
    assert "rtk recall" in ok("CLAUDECODE=1 rtk read numbers")
    write(home / ".claude/settings.json", '{"bashOutputMaxChars": 100000}')
    assert ok("CLAUDECODE=1 rtk read numbers") == (project / "numbers").read_text()


def test_replay_takes_a_client(project):
    row = {"command": "cat f", "output": "".join(f"{n}\n" for n in range(8000))}
    assert "rtk recall" in ok("rtk replay", stdin=json.dumps(row))
    assert json.loads(ok("rtk replay", stdin=json.dumps(row | {"client": "pi"})))["shown"] == row["output"]
    assert "`client` must be one of claude," in sh("rtk replay", stdin=json.dumps(row | {"client": "vim"})).stdout


COMMIT = "commit {0:040x}\nAuthor: D <d@e>\nDate:   Mon Nov 3 10:00:00 2025 +0000\n\n    value{0}x\n\n"
LONG = {  # constructed: the command, its status, what comes first, and a line that is repeated up to the limit
    "git log": (0, "", COMMIT),
    "git log --oneline": (0, "", "{0:07x} value{0}x\n"),
    "git branch": (0, "", "  value{0}x\n"),
    "git blame f": (0, "", "abcdef12 (D 2025-01-01 10:00:00 +0000 {0}) value{0}x\n"),
    "docker logs api": (0, "", "took value{0}x\n"),
    "grep -rn value .": (0, "", "./f{0}.py:1:value{0}x\n"),
    "kubectl get pods": (0, "NAME          AGE\n", "value{0}x\n"),
    "psql -c 'select 1'": (0, "      a      \n-------------\n", " value{0}x\n"),
    "./job": (1, "", "step value{0}x\n"),
    "mypy .": (1, "", "f{0}.py:1: error: value{0}x  [misc]\n"),
    "go test": (1, "", "--- FAIL: Test{0} (0.00s)\n    a_test.go:1: value{0}x\n"),
    "pytest": (
        1,
        "=== FAILURES ===\n" + " test_a ".center(80, "_") + "\n--- Captured stdout call ---\n",
        "value{0}x\n",
    ),
}


@pytest.mark.parametrize("command", LONG)
def test_what_fits_bare_is_not_cut_and_one_more_page_is(command):
    status, output, line = LONG[command]
    limit, count = CLAUDE.limit_for(status), 0
    while len(output) + len(line.format(count + 1)) <= limit:
        count += 1
        output += line.format(count)
    shown = replayed(recorded(command, PROJECT, status, output)).text
    assert "rtk recall" not in shown and shown.count("value") == count
    more = "".join(map(line.format, range(count + 1, 8 * count)))
    shown = replayed(recorded(command, PROJECT, status, output + more)).text
    assert "rtk recall" in shown and len(shown) <= limit

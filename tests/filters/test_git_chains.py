"""After a call: git's output in chains and behind `head` and `tail`, with the status unknown."""

import json
import subprocess

import pytest

from tests.support import ok, sh

pytestmark = pytest.mark.needs("git")

SHOP = """
git init -q -b main; seq -f 'row %g of the price table' 60 > table.txt; git add .; git commit -qm Begin
git branch side; git branch spare; sed -i 's/row 10 /ten /; s/row 30 /thirty /; s/row 50 /fifty /' table.txt
"""
CASES = {
    "git diff | head -11; git status --short; git branch": ["+ten of", " M table.txt", "side", "spare"],
    "git diff | head -12; git branch --list 's*'": ["+ten of", "side", "spare"],
    "git diff | tail -12": ["@50\n-row 50 of", "+fifty of"],
    "git diff; git diff -U5": ["@10\n-row 10", " row 5 of", " row 55 of"],
    "git log; git status; git diff --stat": ["Dev: Begin", "unstaged: M table.txt", "table.txt +3 -3"],
    "git commit -m Prices | tail -20; true": ["nothing staged to commit"],
    "git status | tail -6": ["unstaged: M table.txt"],
    "git commit -am \"$(cat <<'EOF'\nSpell out the numbers\n\nWhy.\nEOF\n)\"": ["] 1 file +3 -3"],
    "git stash -q; git switch -q side; git stash pop -q; GIT_EDITOR=true git commit -a --amend": ["1 file +60"],
}


def test_each_command_keeps_its_facts(project):
    ok(SHOP)
    calls = []
    for command in CASES:
        output = sh(command).stdout
        calls.append({"session": command, "command": command, "cwd": "/gone", "status": None, "output": output})
        if " -am " in command:
            ok("git reset -q HEAD~")
    feed = "".join(json.dumps(call) + "\n" for call in calls)
    answers = subprocess.run(["rtk", "replay"], input=feed, capture_output=True, text=True).stdout.splitlines()
    for (command, facts), answer in zip(CASES.items(), answers, strict=True):
        shown = json.loads(answer)["shown"]
        assert [fact for fact in facts if fact not in shown] == [], f"{command}\n{shown}"


def test_a_terminals_spaces_stand_for_the_tab(project):
    ok(SHOP)
    call = {"command": "git status", "status": 0, "output": ok("git status").expandtabs()}
    assert json.loads(ok("rtk replay", stdin=json.dumps(call)))["shown"].strip() == "on main\nunstaged: M table.txt"

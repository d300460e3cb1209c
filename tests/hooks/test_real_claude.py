"""Claude Code's verdicts, with and without rtk."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from rtk.hooks.clients.claude.programs import READING_FILES
from tests.hooks.clients import PROMPTED, RAN, REFUSED, claude, edit_call, write_call
from tests.hooks.test_permissions import HEREDOC_COMMIT, make_repository, predicted
from tests.support import ROOT, ok, resident

RULES = {
    "allow": ["Bash(make test:*)", "Bash(git commit *)", "Bash(rm:*)", "Bash(cat:*)"],
    "ask": ["Bash(git log:*)", "Bash(rm c.txt)"],
    "deny": ["Bash(git push:*)", "Bash(git show:*)", "Read(./.env)", "Bash(rm d.txt)", "Edit(./denied.txt)"],
}
COMMANDS = [
    *("git status", "git diff --output=out", "git log -1", "git show", "git push", "git add a.txt"),
    *("make test", "make other", "git status && make other", "ls | head -1; git status", "cd src && git status; cd .."),
    *("cat a.txt", "cat .env", "cat ../outside.txt", "head -1 link", "ls ..", "find . -name x -exec ls {} +"),
    *("rm b.txt", "rm c.txt", "rm d.txt", "rm -f .git/x", HEREDOC_COMMIT),
    edit_call("claude", "src/x.py", "hi", "ho"),
    *(write_call("claude", name, "x") for name in ("denied.txt", "../new.txt")),
]
# Offline it has no classifier, and gives up after a few refusals for want of one.
IN_AUTO_MODE = ["git status", "git log -1", "git push", "make test", "make other", "cat .env", "rm b.txt", "rm c.txt"]


def write_rules(path, rules):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"permissions": rules, "useAutoModeDuringPlan": False}))


def session(monkeypatch, home, mode, source, install):
    """The results of COMMANDS in a HOME of their own."""
    project = home / "project"
    project.mkdir(parents=True)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(project)
    make_repository()
    flags = []
    if source == "flags":
        flags = ["--allowedTools", *RULES["allow"], "--disallowedTools", ",".join(RULES["deny"])]
        flags += ["--settings", json.dumps({"permissions": {"ask": RULES["ask"]}})]
    elif source == "rtk allowed":
        write_rules(home / ".claude/settings.json", RULES | {"allow": [*RULES["allow"], "Bash(rtk:*)"]})
    elif source in ("trusted project", "untrusted project"):
        write_rules(project / ".claude/settings.json", RULES)
        state = {str(project): {"hasTrustDialogAccepted": source == "trusted project"}}
        (home / ".claude.json").write_text(json.dumps({"projects": state}))
    elif source == "committed local settings":
        write_rules(project / ".claude/settings.local.json", RULES)
        ok("git add -f .claude; git commit -qm settings")
    elif source:
        write_rules(Path(source).expanduser().absolute(), RULES)
    if install:
        ok(install)
    commands = IN_AUTO_MODE if mode == "auto" else COMMANDS
    with resident(monkeypatch):
        return {result.command: result for result in claude(commands, mode=mode, flags=flags)}


@pytest.mark.needs("make")
@pytest.mark.parametrize(
    ("mode", "source", "routes"),
    [
        ("default", "flags", ["", "--rewrite", "--functions"]),
        ("default", "rtk allowed", ["--rewrite"]),
        ("default", "trusted project", ["--rewrite"]),
        ("default", "untrusted project", ["--rewrite"]),
        ("default", "committed local settings", ["--rewrite"]),
        ("acceptEdits", ".claude/settings.local.json", ["", "--rewrite"]),
        ("bypassPermissions", "flags", ["", "--rewrite"]),
        ("dontAsk", "~/.claude/settings.json", ["", "--rewrite", "--functions"]),
        ("plan", "~/.claude/settings.json", ["", "--rewrite"]),
        ("auto", "~/.claude/settings.json", [""]),
    ],
)
def test_no_verdict_changes(home, monkeypatch, mode, source, routes):
    bare = session(monkeypatch, home / "bare", mode, source, "")
    for route in routes:
        results = session(monkeypatch, home / f"with{route}", mode, source, f"rtk init --claude {route}")
        changed = {
            command: (bare[command].verdict, result.verdict)
            for command, result in results.items()
            if result.verdict != bare[command].verdict
        }
        if mode == "plan" and route:  # it ignores a hook's `allow`, so a safety rewrite prompts
            assert changed.pop("rm b.txt", (RAN, PROMPTED)) == (RAN, PROMPTED)
        else:
            assert "unstaged: M a.txt" in results["git status"].output
        assert changed == {}
        if source == "trusted project":
            assert "rtk undo" in results["rm b.txt"].output


@pytest.mark.parametrize("rule", ["Bash", "Bash(python3:*)"])
def test_auto_mode_sets_broad_rules_aside_with_rtk_too(project, home, rule):
    """Offline, auto mode refuses what it would give to its classifier."""
    write_rules(home / ".claude/settings.json", {"allow": [rule]})
    commands = ["python3 -m pytest --version", "ls"]
    bare = [result.verdict for result in claude(commands, mode="auto")]
    ok("rtk init --claude --rewrite")
    assert [result.verdict for result in claude(commands, mode="auto")] == bare == [REFUSED, RAN]


def test_the_shim_registered_by_hand_as_documented(project, home):
    make_repository()
    ok(f"mkdir -p ~/.claude/hooks; cp {ROOT}/hooks/rtk-rewrite.sh ~/.claude/hooks")
    settings = re.findall(r"(?s)```json\n(.*?)```", (ROOT / "docs/rewriting.md").read_text())[0]
    (home / ".claude/settings.json").write_text(settings)
    assert "unstaged: M a.txt" in claude(["git status"])[0].output


NEAR_MISSES = [
    *("grep '`' a.txt", "grep 'a{1,2}' a.txt", "grep é a.txt", "grep 'é' a.txt", "grep =x a.txt", "ls a\\ b", "ls\n"),
    *("grep '<1-5>' a.txt", "grep -nA3 hi a.txt", "grep -A x hi a.txt", "rg 'a$'", "ls ~/project", "ls src/.."),
    *("git log --format=%GS", "git log --format=mine", "git log --format='%h → %s'", "git log -n1", "git diff -w"),
    *("git diff ../outside.txt a.txt", "git branch new", "git branch --merged main", "git -C . status", "ls |& cat"),
    *("timeout 5 ls", "timeout -k 1 5 ls", "find . ! -name x", "find . \\! -name x", "find . -path '../x'"),
    *("sed -n '1,2p;4p' a.txt", "sed -n '5,$p' a.txt", "ls; echo ===", "ls; echo ---", "ls; printf '%d' 'a[1]'"),
    *("ls | cut -d' ' -f1", "ls | sed 's/a/b/g'", "ls | xargs wc -l", "ls | xargs cat", "ls | jq .env", "ls 3>&1"),
    *("make test", "CI=1 make test", "CI=$X make test", "/usr/bin/time make test", "make test /proc/1/environ"),
    *("rm -f .npmrc", "rm -f .GIT/x", "rm -f .cache/x", HEREDOC_COMMIT, HEREDOC_COMMIT.replace("'EOF'", "EOF")),
]


def listed_options():
    operands = {"grep": "hi a.txt", "rg": "hi a.txt", "jq": ". a.txt", "git grep": "hi", "tail": "a.txt"}
    for name, program in READING_FILES.items():
        valued = [f"{option}=1" if option.startswith("--") else f"{option} 1" for option in program.valued]
        for option in [*(program.flags or []), *valued]:
            yield f"{name} {option.replace('#', '1')} {operands.get(name, '')}".strip()


def test_what_rtk_is_sure_of_is_what_the_client_does(project, home):
    make_repository()
    write_rules(home / ".claude/settings.json", {"allow": ["Bash(make test:*)", "Bash(git commit:*)", "Bash(rm:*)"]})
    sure = {command: verdict for command in [*NEAR_MISSES, *listed_options()] if (verdict := predicted(command))}
    assert len(sure) > 400
    wrong = {result.command: result.verdict for result in claude(sure) if result.verdict != sure[result.command]}
    assert wrong == {}


@pytest.mark.parametrize("route", ["", "--functions"])
def test_a_typed_form_is_no_way_round_a_rule(project, home, route):
    make_repository()
    write_rules(home / ".claude/settings.json", RULES)
    ok(f"rtk init --claude {route}")
    denied = ["rtk git push", "rtk raw git push", "rtk run -c 'ls; git push'", "rtk read .env", "env rtk-git show"]
    results = claude([*denied, "rtk git log", "rtk git status"], mode="bypassPermissions")
    assert [result.verdict for result in results] == [REFUSED] * len(denied) + [PROMPTED, RAN]


def test_a_missing_hook_blocks_nothing(project, home):
    make_repository()
    ok("rtk init --claude")
    assert "On branch main" in claude(["git status"], env={"PATH": "/usr/bin:/bin"})[0].output
    shutil.rmtree(home / ".claude/hooks")
    assert "On branch main" in claude(["git status"])[0].output


def test_flags_are_read_through_the_resident_too(project, monkeypatch):
    make_repository()
    monkeypatch.delenv("RTK_RESIDENT")
    ok("rtk init --claude --rewrite")
    wait = (
        "for i in $(seq 100); do rtk resident status | grep pid && break; sleep 0.1; done"  # the first hook starts it
    )
    flags = ["--disallowedTools", "Bash(git log:*)"]
    try:
        started, *results = claude([wait, "git status", "git log"], flags=flags, mode="bypassPermissions")
    finally:
        ok("rtk resident stop")
    assert "pid" in started.output.splitlines()[-1]
    assert "unstaged: M a.txt" in results[0].output
    assert results[1].verdict == REFUSED


def test_suggest_mode_tells_the_model_and_changes_nothing(project):
    make_repository()
    ok("rtk init --claude --suggest")
    status, removal = claude(["git status", "rm b.txt"])
    assert "On branch main" in status.output and "rtk git status" in status.context
    assert removal.verdict == PROMPTED and os.path.exists("b.txt")

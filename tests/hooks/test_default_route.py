"""The default route of Claude Code, through the stand-in client. The real one is in test_real_claude.py."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from rtk.hooks.clients.claude import exit_trap
from tests.support import ROOT, agent, hook, make_repository, ok, program, resident, sh

CONDENSED, RAW = "unstaged: M a.txt", "On branch main"


@pytest.fixture(autouse=True)
def installed(project, monkeypatch):
    make_repository()
    ok("rtk init --claude")
    with resident(monkeypatch):
        yield


@pytest.mark.needs("zsh")
@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_the_trap_keeps_the_status_and_leaves_what_it_is_unsure_of(shell):
    expected = {
        "git status; exit 3": (CONDENSED, 3),
        "set -eux; git status; false": (CONDENSED, 1),
        "IFS=; PATH=$PATH:x HOME=/nowhere; cd /; git -C \"$OLDPWD\" status; echo 'it'\"'\"'s'; exit 2": (CONDENSED, 2),
        "true & wait; git status; false": (CONDENSED, 1),
        "git status; grep -q absent a.txt": (CONDENSED, 1),
        "sleep 9 & git status; false": (RAW, 1),
        "trap 'echo bye' EXIT; git status; false": (RAW, 1),
        "git status; exec false": (RAW, 1),
        "git status; kill -9 $$": (RAW, 137),
    }
    results = {command: agent(command, AGENT_SHELL=shell) for command in expected}
    wrong = {
        command: (done.stdout, done.returncode)
        for command, done in results.items()
        if expected[command][0] not in done.stdout or done.returncode != expected[command][1] or "_rtk" in done.stdout
    }
    assert wrong == {}


def test_a_file_of_the_users_is_never_rewritten(project):
    agent("exec >../log; git status; false")
    agent("{ git status; exit 1; } >../other")
    agent("mkdir -p ../claude-x/tasks; exec >../claude-x/tasks/b1.output; git status; false")
    assert all(RAW in (project.parent / name).read_text() for name in ("log", "other", "claude-x/tasks/b1.output"))
    assert "FAULT" not in ok("rtk doctor")


def test_status_1_of_a_search_is_counted_once_and_recall_has_the_raw_output():
    agent("git status; grep -q absent a.txt")
    assert RAW in ok("rtk recall --full")
    assert len([row for row in ok("cat ~/.local/share/rtk/ledger/v1/*").splitlines() if '"run"' in row]) == 1


def test_without_the_resident_and_without_rtk():
    assert CONDENSED in agent("git status; false", RTK_RESIDENT="0").stdout
    assert CONDENSED in agent("git status", RTK_RESIDENT="0").stdout
    ok("sed -i s,^_rtk_path=,_rtk_path=/gone, ~/.local/share/rtk/shell/v1/*")
    done = agent("rm b.txt; git status; false", PATH="/usr/bin:/bin")
    assert RAW in done.stdout and done.returncode == 1 and not os.path.exists("b.txt")


@pytest.mark.needs("zsh")
@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_functions_do_not_show(shell):
    for command in ("command -v git rm", "true\ntype rm", "rm -f x; env sleep 1 & sleep 0.5; cat /proc/$!/comm"):
        assert agent(command, AGENT_SHELL=shell).stdout == sh(f"{shell} -c '{command}'").stdout
    assert agent("ls /proc/self/fd | cat; env | grep -c _rtk", AGENT_SHELL=shell).stdout.split() == [
        "0",
        "1",
        "2",
        "3",
        "0",
    ]


def test_rules_reach_through_functions_and_a_new_rule_counts_at_once(home):
    ok("mkdir ../outside; touch ../outside/{a,b,c}")
    for command in ("rm ../outside/a", "echo ../outside/b | xargs rm", "timeout 5 sh -c 'rm ../outside/c'"):
        agent(command)
        assert len(os.listdir("../outside")) == 2
        ok("rtk undo")
        assert len(os.listdir("../outside")) == 3
    (home / ".config/rtk").mkdir(parents=True)
    (home / ".config/rtk/rtk.x.md").write_text("---\npatterns: [wc -l]\naction: warn\n---\nmind the count\n")
    assert "mind the count" in agent("wc -l a.txt").stdout


def test_another_hooks_redaction_has_the_last_word(home):
    """The stand-in lets the hook that is listed last win, so rtk's is put there."""
    redact = """python3 -c 'import json, sys
response = json.load(sys.stdin)["tool_response"]
response["stdout"] = response["stdout"].replace("hunter2", "***")
print(json.dumps({"hookSpecificOutput": {"updatedToolOutput": response}}))'"""
    path = home / ".claude/settings.json"
    settings = json.loads(path.read_text())
    entry = {"type": "command", "command": str(program(home, "redact", redact))}
    settings["hooks"]["PostToolUse"].insert(0, {"matcher": "Edit|Bash", "hooks": [entry]})
    path.write_text(json.dumps(settings))
    seen = agent("touch hunter2; git status").stdout
    assert CONDENSED in seen and "***" in seen and "hunter2" not in seen


def after(response):
    payload = {"hook_event_name": "PostToolUse", "tool_input": {"command": "git status"}, "tool_response": response}
    return ok("rtk hook claude --default", stdin=json.dumps(payload))


def run_as_the_client(script, output):
    output.parent.mkdir(parents=True, exist_ok=True)
    prelude = next(Path.home().glob(".claude/session-env/*/hook.sh")).read_text()
    with open(output, "ab") as file:
        subprocess.run(["bash", "-c", prelude + script], stdout=file, stderr=file)
    return output.read_text()


def test_background_work_is_left_alone_and_a_new_layout_is_reported(home):
    agent("true")
    tasks, script = home / "claude-0/project/session/tasks", ": && eval 'git status; false' && pwd -P >| /dev/null"
    raw = ok("git status")
    assert CONDENSED in after({"stdout": raw})
    assert after({"stdout": raw, "backgroundTaskId": "b2", "backgroundOutputPath": f"{tasks}/b2.output"}) == ""
    assert after({"stdout": raw, "persistedOutputPath": "/etc/passwd"}) == after({"new": raw}) == ""
    assert CONDENSED in run_as_the_client(script, tasks / "b1.output")
    assert RAW in run_as_the_client(script, tasks / "b2.output")
    assert RAW in run_as_the_client("git status; false", tasks / "b3.output")
    assert "no longer fits" in sh("rtk doctor").stdout


@pytest.mark.parametrize("command", ["ls", "echo 'a' && eval 'b' < /dev/null && pwd -P >| x", "cat <<E\n'\nE", "''"])
def test_the_command_is_found_in_the_clients_script(command):
    quoted = command.replace("'", "'\"'\"'")
    assert exit_trap.command_in(f"source x && 'eval' 'y' && eval '{quoted}' && pwd -P >| /tmp/claude-1-cwd") == command


def test_payloads_of_other_clients_get_silence():
    assert hook("git status")
    assert hook("git status", timestamp="2026-01-01T00:00:00Z") == hook("git status", turn_id="1") == {}


def test_precc_hook_is_the_claude_hook():
    payload = '{"tool_input": {"command": "git status"}}'
    assert ok("precc-hook", stdin=payload) == ok("rtk hook claude", stdin=payload) != ""


@pytest.mark.parametrize("line", [f"{ROOT}/hooks/rtk-rewrite.sh", "rtk hook claude"])
def test_a_hook_whose_input_never_ends_gives_up(line):
    with subprocess.Popen([shutil.which("sh"), "-c", line], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.wait(60) == 0 and child.stdout.read() == b""

"""The real Claude Code behaves after `rtk init --claude` as it does without, and gets condensed output."""

import json
import shutil

import pytest

from tests.hooks.clients import claude
from tests.support import failing_suite, make_repository, ok, resident

STRICT_MODEL = "--model=claude-sonnet-4-5"  # the client lets newer models edit a file that they have not read
TESTS = "python3 -m unittest -v"


@pytest.fixture(autouse=True)
def repository(project, monkeypatch):
    make_repository()
    with resident(monkeypatch):
        yield


def write_settings(home, settings):
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude/settings.json").write_text(json.dumps(settings))


@pytest.mark.parametrize("install", ["true", "rtk init --claude", "rtk init --claude --rewrite"])
def test_edits_searches_and_the_users_own_hook(project, home, install):
    """Without rtk too, so that none of it holds by accident."""
    own = {"type": "command", "command": 'echo >> "$HOME/fired"', "if": "Bash(git commit:*)"}
    write_settings(home, {"hooks": {"PostToolUse": [{"matcher": "Bash", "hooks": [own]}]}})
    ok(f"echo secret > .gitignore; echo NEEDLE=private > secret; echo NEEDLE=public >> a.txt; {install}")
    calls = []
    for name, read in {"b.txt": "cat", "c.txt": "head -50", "d.txt": "sed -n 1,50p", "src/x.py": "ls"}.items():
        edit = {"file_path": str(project / name), "old_string": "hi", "new_string": "ho"}
        calls += [f"{read} {name}", {"tool": "Edit", "input": edit}]
    calls += ["grep -r NEEDLE .", "grep -r absent .", "git status", "git commit --allow-empty -m Next"]
    *edits, found, missed, status, _ = claude(calls, mode="acceptEdits", flags=[STRICT_MODEL], approve=True)
    assert [each.is_error for each in edits[1::2]] == [False, False, False, True]
    assert "public" in found.output and "private" not in found.output and not missed.is_error
    assert (home / "fired").read_text() == "\n"
    assert ("On branch" in status.output) == (install == "true")


@pytest.mark.parametrize("route", ["", "--rewrite"])
def test_worktree_isolation_holds(project, route):
    ok(f"rtk init --claude {route}")
    commands = [
        f"git -C {project} commit --allow-empty -m Next",
        f"git -C {project} reset --hard",
        f"command git -C {project} reset --hard",
    ]
    for result in claude(commands, mode="acceptEdits", flags=["--worktree=w"], approve=True):
        assert result.is_error and "isolated in the worktree" in result.output


@pytest.mark.needs("zsh", "bwrap", "socat")
@pytest.mark.parametrize(("shell", "sandbox"), [("bash", False), ("zsh", False), ("bash", True)])
def test_every_kind_of_call_is_condensed_and_undone(project, home, shell, sandbox):
    write_settings(home, {"sandbox": {"enabled": sandbox, "failIfUnavailable": sandbox}})
    failing_suite(1000)
    ok("rtk init --claude; git add test_suite.py; mkdir -p build; echo build > .gitignore; echo made > build/x")
    commands = ["git status", TESTS, f"{TESTS} 2>&1 | tail -200", f"{TESTS}; true", "rtk recall --full | tail -300"]
    commands += [
        "touch /var/tmp/rtk-probe-$$ && rm /var/tmp/rtk-probe-$$",
        "cd src && rm -r ../build && echo lost > ../a.txt",
    ]
    results = claude(commands, mode="bypassPermissions", env={"SHELL": shutil.which(shell)})
    status, failed, piped, persisted, recalled, outside, _ = results
    assert "M a.txt" in status.output and "On branch" not in status.output and outside.is_error == sandbox
    for each in (failed, piped, persisted):
        assert "test_breaks" in each.output and "41 != 42" in each.output and len(each.output) < 1000
    assert failed.is_error and not piped.is_error and "test_passes_999" in recalled.output
    assert not (project / "build").exists()
    ok("rtk undo")
    assert ((project / "a.txt").read_text(), (project / "build/x").read_text()) == ("hi\nmore\n", "made\n")
    assert "unittest" in ok("rtk gain") and "FAULT" not in ok("rtk doctor")

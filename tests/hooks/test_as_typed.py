"""Commands that keep their text, because Claude Code or a hook of the user's depends on it."""

import json
import os

import pytest

from tests.support import ok, rewritten


@pytest.fixture(params=[".claude/worktrees/w", "../elsewhere"])
def worktree(project, monkeypatch, request):
    ok(f"git init -q; mkdir sub; touch sub/a; git add .; git commit -qm first; git worktree add -q {request.param}")
    monkeypatch.chdir(request.param)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", os.getcwd())


LEAVING = [
    "git -C MAIN reset --hard",
    "git -C MAIN status",
    "/usr/bin/git -C MAIN clean -fd",
    "cd MAIN && git checkout .",
    "pushd MAIN; git reset --hard",
    "D=MAIN; git -C $D reset --hard",
    "git -C sub -C MAIN reset --hard",
    "git -C ~/project reset --hard",
    "git -C link reset --hard",
    "git --git-dir=MAIN/.git reset --hard",
    "git --work-tree MAIN checkout .",
    "GIT_DIR=MAIN/.git git reset --hard",
    "export GIT_WORK_TREE=MAIN; git reset --hard",
    "env -C MAIN git reset --hard",
    "timeout 5 git -C MAIN reset --hard",
    "flock lock git -C MAIN reset --hard",
    "eval 'git -C MAIN reset --hard'",
    "echo $(git -C MAIN reset --hard)",
]


@pytest.mark.needs("git")
def test_git_that_may_leave_a_worktree_stays_where_the_client_sees_it(project, worktree):
    os.symlink(project, "link")
    commands = [command.replace("MAIN", str(project)) for command in LEAVING]
    assert [rewritten(command, "bypassPermissions") for command in commands] == commands
    assert rewritten(f"rm a; git -C {project} reset --hard") == f"rtk run -- rm a; git -C {project} reset --hard"
    assert rewritten("git -C sub reset --hard; git status") == "rtk run -- git -C sub reset --hard; rtk git status"


@pytest.mark.needs("git")
def test_a_subagents_worktree_counts_too(project, worktree, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    assert rewritten(f"git -C {project} reset --hard") == f"git -C {project} reset --hard"
    monkeypatch.chdir(project)
    assert rewritten("git -C /other reset --hard") == "rtk run -- git -C /other reset --hard"


@pytest.mark.parametrize(("event", "commit"), [("PostToolUse", "git commit"), ("PreToolUse", "rtk git commit")])
def test_a_command_that_a_hook_of_the_users_names(project, event, commit):
    hooks = [{"type": "command", "command": "true", "if": f"Bash(git {verb}:*)"} for verb in ("commit", "reset")]
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text(json.dumps({"hooks": {event: [{"hooks": hooks}], "Stop": [{}]}}))
    assert rewritten("git add . && git commit -m x") == f"rtk git add . && {commit} -m x"
    assert rewritten("git reset --hard") == "rtk run -- git reset --hard"

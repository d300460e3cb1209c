"""The exact route: shell functions in Claude Code's own shell."""

import pytest

from tests.hooks.clients import claude
from tests.hooks.test_permissions import make_repository
from tests.support import failing_suite, ok, sh

CONDENSED, RAW = "unstaged: M a.txt", "On branch main"
RC_FILE = """
alias diff='echo my-diff' rm='rm -f' ls='ls --color=auto' cat='cat -n'
function tree { echo my-tree; }
"""


@pytest.mark.needs("zsh")
@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_functions_in_the_real_client(project, home, shell):
    make_repository()
    (home / f".{shell}rc").write_text(RC_FILE)
    ok("rtk init --claude --functions")
    expected = {
        "git status": CONDENSED,
        "git status 2>&1": CONDENSED,
        "git status | head -1": RAW,
        'text=$(git status); echo "$text"': RAW,
        "git status > ../saved; grep On ../saved": RAW,
        "diff": "my-diff",
        "tree": "my-tree",
        "cat b.txt": "1\thi",
        "ls": "a.txt b.txt",
        "find src -name '*.py'": "src/x.py",
        "rm b.txt && rtk undo": "restored b.txt",
        "echo c.txt | xargs rm && rtk undo": "restored c.txt",
        "find . -name x.py -delete && rtk undo": "restored src/x.py",
        "git reset --hard > /dev/null && rtk undo && tail -1 a.txt": "more",
        "git log nothing": "Exit code 128",
    }
    results = claude(expected, mode="bypassPermissions", env={"SHELL": ok(f"command -v {shell}").strip()})
    assert {each.command: each.output for each in results if expected[each.command] not in each.output} == {}


def with_functions(script):
    return sh(f'exec </dev/null; eval "$(rtk hook claude --functions)"\n{script}').stdout


def test_an_excluded_command_is_raw_and_keeps_its_safety_rule(project):
    make_repository()
    ok("rtk config set hooks.exclude_commands 'git status,git reset'")
    assert RAW in with_functions("git status")
    assert "rtk undo" in with_functions("git reset --hard")


def test_tools_still_run_when_rtk_is_gone(project):
    make_repository()
    assert RAW in with_functions("_rtk_path=/gone; rm b.txt; git status")
    assert not (project / "b.txt").exists()


@pytest.mark.needs("node")
def test_an_interpreter_is_wrapped_only_for_its_test_runner(project):
    failing_suite(50)
    (project / "manage.py").write_text("import sys, unittest; unittest.main('test_suite', argv=['', '-v'])")
    (project / "a.test.js").write_text("for (const n of Array(50).keys()) require('node:test')(`adds ${n}`, () => {})")
    said = with_functions("python3 manage.py test; node --no-warnings --test")
    assert "41 != 42" in said and "50 passed" in said and "test_passes_7" not in said and "adds 7" not in said
    assert "ok 8 - adds 7" in with_functions("node --test --test-reporter=tap")
    assert "test_passes_7" in with_functions("python3 manage.py migrate")
    assert with_functions("_rtk_path=/bin/false; node -p 6*7; python3 -c 'print(43)'") == "42\n43\n"

"""Calls of several conversations overlap at random. Each gets its own plan, its own saves and its own notes."""

import os
import random
import re
from pathlib import Path

import pytest

from tests.calls import ShellCall
from tests.safety.calls import undo
from tests.support import ok, program, sh

pytestmark = pytest.mark.needs("git")

# Every call has this text. It deletes what no checkpoint holds, and hides a failure that names its own folder.
COMMAND = "rm -r node_modules/$OWN; ./check.sh 2>&1 | tail -1"
PLACES = ["one", "two", "worktree", "link"]


@pytest.fixture
def places(home):
    for name in ("one", "two"):
        program(home / name, "check.sh", 'echo "error: broken in $OWN"; echo last; exit 3')
        ok(f"cd ~/{name}; git init -q; echo node_modules > .gitignore; git add .; git commit -qm start")
    ok("git -C ~/one worktree add -q ~/worktree; ln -s two ~/link")


class Agent:
    """Makes one call after another, a step at a time. Some are denied, and the end of some is never reported."""

    def __init__(self, session, folder, chance):
        self.session, self.folder, self.chance = session, folder, chance
        self.ran, self.denied = {}, []

    def steps(self):
        for number in range(3):
            own = f"{self.session}-{number}"
            ok(f"mkdir -p {self.folder}/node_modules/{own}; echo {own} > {self.folder}/node_modules/{own}/file")
            os.chdir(self.folder)
            call = ShellCall(COMMAND, self.session, OWN=own)
            fate = self.chance.choice(["ends", "ends", "denied", "interrupted"])
            yield
            if fate == "denied":
                self.denied.append(own)
                continue
            call.run()
            self.ran[own] = call
            yield
            if fate == "ends":
                assert set(re.findall(r"broken in (\S+)", call.end().said)) == {own}

    def has(self, own):
        return Path(self.folder, "node_modules", own, "file").exists()


@pytest.mark.parametrize("seed", range(4))
def test_no_call_gets_what_belongs_to_another(home, places, seed):
    chance = random.Random(seed)
    agents = [Agent(f"s{number}", home / place, chance) for number, place in enumerate([*PLACES, "one"])]
    waiting = [agent.steps() for agent in agents]
    while waiting:
        steps = chance.choice(waiting)
        if next(steps, "done") == "done":
            waiting.remove(steps)

    def present():
        return {own for agent in agents for own in [*agent.ran, *agent.denied] if agent.has(own)}

    expected = {own for agent in agents for own in agent.denied}
    assert present() == expected
    for agent in agents:
        os.chdir(agent.folder)
        for own, call in agent.ran.items():
            undo(call.id)
            expected.add(own)
            assert present() == expected


def test_a_shell_without_the_prelude_is_reported_once_and_later_calls_are_saved(project):
    ok("rtk init --claude; git init -q; echo node_modules > .gitignore; mkdir -p node_modules/a node_modules/b")
    first = ShellCall("rm -r node_modules/a", mode="bypassPermissions")
    Path.home().joinpath(".claude/session-env/one.sh").write_text("")
    first.run().end()
    assert "has not loaded" in " ".join(first.warnings)
    assert "no safety rule reached rm" in first.said
    assert "be unsaved" in sh("rtk doctor").stdout

    second = ShellCall("rm -r node_modules/b", mode="bypassPermissions").run().end()
    assert not second.warnings and not os.path.exists("node_modules/b")
    undo()
    assert os.path.exists("node_modules/b")


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (0,), (1,)])
def test_equal_calls_of_two_subagents(project, home, order):
    """A shell cannot tell whose call it runs. In the last two cases one call is denied."""
    ok("git init -q; mkdir -p ~/out/0 ~/out/1")
    ShellCall("true").run().end()
    begun = [ShellCall("rm -r ~/out/$OWN", agent=f"helper{number}", OWN=str(number)) for number in range(2)]
    for number in order:
        call = begun[number].run().end()
        assert (call.warnings, "no safety rule" in call.said) == ([], False)
    for number in reversed(order):
        assert not (home / f"out/{number}").exists()
        undo()
        assert (home / f"out/{number}").exists()


def test_a_function_of_the_users_that_displaces_rtks_is_noticed(project, home):
    ok("git init -q; mkdir ~/one ~/two")
    own = 'rm() { command rm "$@"; }'
    first = ShellCall("rm -r ~/one").run(rc=own).end()
    assert "no safety rule reached rm" in first.said and "your own shell function rm" in first.warnings[0]
    ShellCall("rm -r ~/two", mode="bypassPermissions").run(rc=own).end()
    undo()
    assert (home / "two").exists()


def test_an_overwrite_that_only_the_prelude_would_save_is_told_without_it(project, home):
    ok("git init -q; echo work > ~/notes.txt")
    call = ShellCall("echo x > ~/notes.txt")
    Path.home().joinpath(".claude/session-env/one.sh").write_text("")
    assert "notes.txt" in call.run().end().said


def test_denied_calls_do_not_pile_up(project, home):
    for number in range(50):
        ShellCall(f"echo {number}")
    assert len(list(home.glob(".local/share/rtk/calls/v2/*.sh"))) <= 33

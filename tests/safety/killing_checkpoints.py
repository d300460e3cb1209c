"""`python -m tests.safety.killing_checkpoints FOLDER STRIDE`: kill -9 at steps of each hook, and of the undo."""

import itertools
import os
import signal
import subprocess
import sys
from pathlib import Path

from rtk.safety.save.checkpoint import recorder
from tests.safety.calls import Call, undo
from tests.safety.forked import die_at
from tests.safety.helpers import git_state

SETUP = """git init -q; mkdir -p d/e; echo 1 > a; echo 2 > b; echo 3 > d/e/c; ln -s a link
git add a b; git commit -qm first; echo work > a"""
COMMAND = (
    "echo gone > a; rm -r d link; echo x > d; chmod +x b; echo new > n; git add -A; git commit -q --amend -m other"
)


def killed(action, step):
    """False if the action ended before that step."""
    if not (pid := os.fork()):
        os.setsid()
        die_at(step)
        action()
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


def close_databases():
    """A connection must not cross a fork."""
    recorder.Project.at(os.getcwd(), os.environ, False).close()


def survives(folder, victim, step):
    folder.mkdir()
    os.chdir(folder)
    subprocess.run(["bash", "-ec", SETUP], check=True)
    before = git_state()
    was_killed = victim == "before" and killed(lambda: Call("make", session=folder.name), step)
    pending = Call(COMMAND, session=folder.name).run()
    close_databases()
    if victim == "after":
        was_killed = killed(pending.end, step)
    else:
        pending.end()
        close_databases()
    if victim == "undo":
        was_killed = killed(undo, step)
        for lock in Path(".git").glob("**/*.lock"):  # a killed git leaves these, with or without rtk
            lock.unlink()
    said = undo(status=None)
    assert git_state() == before, f"{victim} killed at step {step}: {said}"
    return was_killed


if __name__ == "__main__":
    for victim in ("before", "after", "undo"):
        for step in itertools.count(0, int(sys.argv[2])):
            if not survives(Path(sys.argv[1]) / f"{victim}-{step}", victim, step):
                break
        assert step > 8, "too few steps were seen"

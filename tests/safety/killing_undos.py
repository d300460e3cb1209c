"""`python -m tests.safety.killing_undos FOLDER STRIDE`: kill -9 at steps of `rtk undo --to` and of `rtk redo`."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

from tests.calls import edit
from tests.safety.calls import call, undo
from tests.safety.helpers import tree
from tests.safety.killing_checkpoints import close_databases, killed
from tests.safety.undoing import redo

SETUP = "mkdir d node_modules; seq 20 | tee a b d/f > node_modules/f"


def survives(folder, victim, step):
    """Whichever way the user then goes, the result is whole, with the user's own line."""
    folder.mkdir()
    os.chdir(folder)
    subprocess.run(["bash", "-ec", SETUP], check=True)
    start = tree(".")
    start["./a"] = (start["./a"][0], (start["./a"][1][0] + b"mine\n", None))
    first = call("sed -i 1d a; rm -r d node_modules", session=folder.name, guarded="rm")
    edit("a", "10", "ten", session=folder.name)
    call("mv b c; echo new > d", session=folder.name)
    subprocess.run("echo mine >> a", shell=True, check=True)
    end = tree(".")
    if victim == "redo":
        undo("--to", first.key)
    close_databases()
    was_killed = killed(redo if victim == "redo" else lambda: undo("--to", first.key), step)
    goes_back = victim == "undo"
    said = undo("--to", first.key, status=None) if goes_back else redo(status=None)
    assert tree(".") == (start if goes_back else end), f"{victim} killed at step {step}: {said}"
    return was_killed


if __name__ == "__main__":
    for victim in sys.argv[3:] or ("undo", "undo-then-redo", "redo"):
        for step in itertools.count(0, int(sys.argv[2])):
            if not survives(Path(sys.argv[1]) / f"{victim}-{step}", victim, step):
                break
        assert step > 8, "too few steps were seen"

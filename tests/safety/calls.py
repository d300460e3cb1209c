"""Shell calls through the real hook, and `rtk undo`, all in this process: quick enough for hundreds."""

import time
from pathlib import Path

from click.testing import CliRunner

from rtk.bin.manage.undo import command as undo_command
from tests.calls import ShellCall

_SAVED_BY_RULES = {"rm", "unlink", "mv", "cp", "truncate", "find", "git"}


class Call(ShellCall):
    """Only the `guarded` programs go through the safety rules, so that a test can see the checkpoint alone.

    With `plans` the shell also saves named files that the checkpoint does not hold.
    """

    def __init__(self, command, session="one", resident=False, guarded="", plans=False):
        switches = {} if guarded else {"RTK_SAFE_COMMANDS": "0"}
        super().__init__(command, session, resident, RTK_GDB_MODE="off", RTK_FOLDER="0", RTK_SKILLS="0", **switches)
        self._unguarded = " ".join(_SAVED_BY_RULES - set(guarded.split()))
        self.key = self.id if self.record and self.record.checkpoints else None
        if not plans:
            for path in Path.home().glob(f".local/share/rtk/calls/v2/*.{self.key}.sh"):
                lines = path.read_bytes().splitlines(keepends=True)
                path.write_bytes(b"".join(line for line in lines if b"rtk.safety.save.unheld" not in line))

    def run(self):
        return super().run(then=f"unset -f {self._unguarded}")


def call(command, **options):
    return Call(command, **options).run().end()


def undo(*args, status=0):
    done = CliRunner().invoke(undo_command, args, catch_exceptions=False)
    assert status is None or done.exit_code == status, done.output
    return done.output


def tick():
    """Past the granularity of file dates."""
    time.sleep(0.03)

"""Shell calls with the checkpoint stage around them, and `rtk undo`, all in this process: quick enough for hundreds."""

import itertools
import os
import shlex
import subprocess
import time

from click.testing import CliRunner

from rtk.bin.manage.undo import command as undo_command
from rtk.core.config import Config
from rtk.core.files import digest
from rtk.hooks.draft import Draft
from rtk.hooks.finished import Finished
from rtk.hooks.prelude import checkpoint as prelude
from rtk.hooks.prelude import pipes
from rtk.hooks.request import Caller, Request
from rtk.hooks.stages import checkpoint
from rtk.safety import open_calls

_NUMBERS = itertools.count()


class Call:
    """Made, it has passed the hook before it. `guarded` programs go through the safety rules, as on the default route.

    With `plans` the shell also saves named files that the checkpoint does not hold.
    """

    def __init__(self, command, session="one", resident=False, guarded="", plans=False):
        caller = Caller(dict(os.environ), os.getcwd(), 0)
        caller.resident = resident
        self.request = Request(command, caller, "claude", os.getcwd(), os.getcwd())
        self.request.session, self.request.call_id = session, str(next(_NUMBERS))
        self._functions = "".join(f'{name}() {{ rtk run --function -- {name} "$@"; }}\n' for name in guarded.split())
        self._functions += f"{pipes.text(Config(os.getcwd()))}trap _rtk_exit_plans EXIT\n" * plans
        checkpoint.before(draft := Draft(self.request))
        self.warnings, self.notes, self.output = draft.outcome.warnings, [], ""
        own = [call.key for call in open_calls.listed(os.environ) if call.call_id == digest(self.request.call_id)]
        self.key = own[0] if own else None

    def run(self):
        config, command = Config(os.getcwd()), self.request.command
        start = f"_rtk_data=~/.local/share/rtk _rtk_script={shlex.quote(command)}\n{prelude.text(config)}"
        script = f"{start}\n{self._functions}{command}\nexit"
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(["bash", "-c", script], start_new_session=True, errors="replace", **streams)
        self.output, self.status = done.stdout, done.returncode
        return self

    def end(self, running=False):
        finished = Finished(self.request, 0, self.output, 30_000)
        finished.running = running
        checkpoint.after(finished)
        self.notes, self.warnings = finished.notes, self.warnings + finished.warnings
        return self


def call(command, **options):
    return Call(command, **options).run().end()


def undo(*args, status=0):
    done = CliRunner().invoke(undo_command, args, catch_exceptions=False)
    assert status is None or done.exit_code == status, done.output
    return done.output


def tick():
    """Past the granularity of file dates."""
    time.sleep(0.03)

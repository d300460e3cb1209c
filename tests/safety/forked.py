"""Runs rtk in a fork of a process that has loaded it: quick enough for hundreds of runs, and killable at any step.

The modules that use this are started as programs by their tests, so that rtk is loaded under the scratch HOME.
"""

import importlib
import itertools
import os
import signal
import sys
import tempfile
import traceback

from rtk.bin.main import main

_WARM = "bin.run safety.save.savers bin.manage.cli bin.manage.undo safety.save.git.commands core.relay"
_STEPS = {"write", "rename", "replace", "link", "unlink", "rmdir", "sendfile", "fork_exec", "posix_spawn", "utime"}
_STEPS |= {"execute", "executemany", "executescript"}  # SQLite

for _module in _WARM.split():
    importlib.import_module(f"rtk.{_module}")


def die_at(step):
    count = itertools.count()

    def watch(frame, event, function):
        if event in ("c_call", "c_return") and function.__name__ in _STEPS and next(count) == step:
            os.killpg(0, signal.SIGKILL)

    sys.setprofile(watch)


def rtk(*args, stdin=b"", kill_at=None):
    """The status, the output and the errors. `kill_at` counts the moments before and after each change on disk."""
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        given.write(stdin)
        given.seek(0)
        pid = os.fork()
        if not pid:
            os.setsid()
            for number, file in enumerate((given, out, errors)):
                os.dup2(file.fileno(), number)
            _child(args, kill_at)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        out.seek(0)
        errors.seek(0)
        return status, out.read(), errors.read()


def _child(args, kill_at):
    status = 70
    try:
        sys.argv = ["rtk", *args]
        if kill_at is not None:
            die_at(kill_at)
        main()
    except SystemExit as leaving:
        status = leaving.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)

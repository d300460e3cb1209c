"""One call on the default route, with only the crash stages, which run in this process."""

import os
import subprocess

from rtk.core.config import Config
from rtk.hooks.draft import Draft
from rtk.hooks.finished import Finished
from rtk.hooks.prelude import crashes
from rtk.hooks.request import Caller, Request
from rtk.hooks.stages import crash, gdb


def request(command):
    return Request(command, Caller(dict(os.environ), os.getcwd(), 0), "claude", os.getcwd(), os.getcwd())


def prepared_shell(command, shell="bash"):
    gdb.prepare(Draft(request(command)))
    start = "_rtk_path=rtk _rtk_script=${BASH_EXECUTION_STRING-$ZSH_EXECUTION_STRING}"
    prelude = "_rtk_data=~/.local/share/rtk" + crashes.text(Config(os.getcwd()))
    trap = "trap '_rtk_status=$?; set +eu; _rtk_exit_crashes $_rtk_status 2>/dev/null || :' EXIT" if prelude else ""
    return [shell, "-c", f"{start}\n{prelude}\n{trap}\n{command}"]


def notes_after(command, status, output, **facts):
    ended = Finished(request(command), status, output, 30_000)
    vars(ended).update(facts)
    crash.after(ended)
    return "\n".join(ended.notes)


def call(command, shell="bash"):
    """The status, and what the model sees."""
    argv = prepared_shell(command, shell)
    done = subprocess.run(
        argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=100
    )
    return done.returncode, done.stdout + notes_after(command, done.returncode, done.stdout)

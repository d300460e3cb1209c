"""`rtk hook CLIENT`: a payload on standard input, the reply on standard output, and status 0 unless rtk is broken."""

from __future__ import annotations

import os
import signal
import sys

from rtk.core import log
from rtk.core.clients import CLIENTS, DEFAULT
from rtk.core.handover import end, prepare, say
from rtk.core.paths import data_dir, working_dir
from rtk.core.shell.rtk_forms import take_rules_add

_INPUT_LIMIT = 5  # seconds


def precc_hook() -> None:
    """PRECC's name for `rtk hook claude`."""
    prepare()
    end(main([DEFAULT.name, *sys.argv[1:]]))


def main(args: list[str]) -> int:
    try:
        _answer(args)
    except Exception as error:
        if os.environ.get("RTK_DEBUG") == "1":
            raise
        if isinstance(error, ImportError | SyntaxError):
            return 1  # the shim tells the user
        if not isinstance(error, OSError):
            log.record("the hook", error)
            say(f"the hook failed, and the command runs as typed: {error!r}")
    return 0


def _answer(args: list[str]) -> None:
    from rtk.hooks.answer import EXIT, answer  # here, so that a broken installation fails open too
    from rtk.hooks.call import Caller
    from rtk.hooks.route import HOOK_STYLES

    added, args = take_rules_add(args, anywhere=True)
    env = {name: value for name, value in os.environ.items() if value}
    if "--functions" in args or "functions" in args:
        from rtk.hooks.prelude.functions import definitions

        print(definitions(working_dir(), env), end="")
        return
    style = next((style for style in (*HOOK_STYLES, EXIT) if f"--{style}" in args), "rewrite")
    name = next(word for word in args if word in CLIENTS)
    with open(0, "rb", closefd=False) as source:
        signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
        signal.alarm(_INPUT_LIMIT)
        data = source.read()
        signal.alarm(0)
    if reply := answer(name, style, data, Caller(env, working_dir(), os.getppid(), added)):
        print(reply, flush=True)
    if os.access(broken := f"{data_dir(env)}/broken-v1", os.F_OK):  # the shim's mark that rtk could not start
        os.unlink(broken)
    for word in args:
        if word == "--start-resident" or word.startswith("--replace="):
            from rtk.hooks.resident.control import start_if_wanted

            start_if_wanted(int(word.partition("=")[2] or 0))

"""The `rtk` command. It imports nothing before it knows what is asked for."""

from __future__ import annotations

import os
import sys

from rtk.core.clients import CLIENTS
from rtk.core.handover import end, fail_open, prepare, say
from rtk.core.shell.rtk_forms import MANAGEMENT, RAW, command_after, inside_rtk, split_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

_AROUND_ANY_COMMAND = (*RAW, "test", "err")


def main() -> NoReturn:
    prepare()
    try:
        _dispatch()
    except Exception as error:
        fail_open(inside_rtk(["rtk", *sys.argv[1:]]) or [], error)


def _dispatch() -> NoReturn:
    flags, (name, *args) = split_flags(sys.argv[1:])
    bare, wants_help = "--bare" in flags, args[:1] in (["--help"], ["-h"])
    if "--skip-env" in flags:
        os.environ["SKIP_ENV_VALIDATION"] = "1"
    if name == "hook" and "--help" not in args and "check" not in args and {*CLIENTS, "functions"}.intersection(args):
        from rtk.hooks import entry

        end(entry.main(args))
    if name == "run":
        from rtk.bin import run

        run.main(args, bare)
    if name == "gdb":
        from rtk.bin import debug

        debug.main(args)
    if name == "rewrite" and not wants_help:
        from rtk.bin import rewrite

        end(rewrite.main(args))
    if name == "pipe" and not wants_help:
        _pipe(args)
    if name in _AROUND_ANY_COMMAND and not wants_help:
        _around(name, command_after(name, args), bare)
    if name in MANAGEMENT or name in _AROUND_ANY_COMMAND or name.startswith("-") or "_RTK_COMPLETE" in os.environ:
        from rtk.bin.manage.cli import main as manage

        manage([name, *args])
    from rtk.bin.nearest import for_guess
    from rtk.bin.wrap import wrap
    from rtk.core import current_call

    if "--function" not in flags and (meant := for_guess(name, args)):
        say(meant)
        end(2)
    for flag in flags:
        current_call.adopt(flag.removeprefix("--call="))
    wrap([name, *args], bare, "--function" in flags, "--stash-entries" in flags)


def _around(name: str, argv: list[str], bare: bool) -> NoReturn:
    if not argv:
        say(f"usage: rtk {name} COMMAND [ARGUMENTS]")
        end(2)
    if argv[0] == "--shell":
        say(f"{name} has no option --shell; the nearest form is: rtk {name} SHELL -c STRING")
        end(2)
    from rtk.bin import wrap

    if name in RAW:
        wrap.raw(argv)
    from rtk.filters.contract import BY_SHAPE

    wrap.run_filtered(wrap.guarded(argv), BY_SHAPE, name, bare)


def _pipe(args: list[str]) -> NoReturn:
    from rtk.bin import wrap
    from rtk.core.exclusions import wants_raw
    from rtk.filters.contract import UsageError
    from rtk.filters.pipe import pipe_filter

    try:
        chosen = pipe_filter(args)
    except UsageError as error:
        say(str(error))
        end(2)
    if chosen is None or wants_raw(os.environ):
        wrap.raw(["cat"])
    from rtk.bin.runner import run_on_input

    end(run_on_input(chosen))

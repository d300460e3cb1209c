"""What every wrapper does: apply the safety rules, find the filter, or get out of the way."""

from __future__ import annotations

import os
import sys

from rtk.core.handover import become, end, prepare, say
from rtk.core.paths import working_dir
from rtk.filters.table import TOOLS, Call, launched, resolve
from rtk.safety.guard import Guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from rtk.filters.contract import Filter

_IN_GEMINI_POLICY = ("git", "ls", "read", "cat", "head", "grep", "find")
_HOOK_ONLY = ("suggest_tool", "ask")


def script() -> NoReturn:
    """The console scripts: `rtk-git status` is `rtk git status`."""
    prepare()
    wrap([os.path.basename(sys.argv[0]).removeprefix("rtk-"), *sys.argv[1:]])


def wrap(argv: list[str]) -> NoReturn:
    if os.environ.get("GEMINI_CLI") and argv[0] in _IN_GEMINI_POLICY:
        _refuse_if_unjudged()
    argv = _spelled_out(argv)
    call, by_user = resolve(argv), False
    if not (call and TOOLS[call.tool].own):
        guard = Guard()
        if (checked := guard.check(argv, _HOOK_ONLY)) != argv or _raw(guard.cwd, argv):
            become(checked)
        if own_filters := [found for found in guard.discovery.filters() if found.scope != "built-in"]:
            from rtk.filters.declared.catalog import user_filter_matches

            if by_user := user_filter_matches(*launched(argv), own_filters):
                call = Call(argv, *launched(argv))
    chosen = call and _choose(call, by_user)
    if not (call and chosen):
        become(argv)
    run_filtered(chosen.command or argv, chosen, call.tool if by_user else call.label)


def _refuse_if_unjudged() -> None:
    """With no hook to carry the user's rules over, a typed rtk form would be a way round them."""
    from rtk.hooks.permissions.gemini_trust import is_untrusted

    if is_untrusted(working_dir(), os.environ):
        say("Gemini CLI does not trust this folder, so rtk is off here; run the plain command")
        end(2)


def guarded(argv: list[str]) -> list[str]:
    """Typing an rtk form is no way round the safety rules. A rule that takes over does not return."""
    return Guard().check(argv, _HOOK_ONLY)


def raw(argv: list[str]) -> NoReturn:
    _note_rerun(working_dir(), argv)
    become(guarded(argv))


def _raw(cwd: str, argv: list[str]) -> bool:
    if wanted := os.environ.get("RTK_RAW") == "1":
        _note_rerun(cwd, argv)
    return wanted


def _note_rerun(cwd: str, argv: list[str]) -> None:
    from rtk.core import ledger

    if call := resolve(argv):
        ledger.add("raw", call.label, cwd)


def run_filtered(argv: list[str], chosen: Filter, name: str) -> NoReturn:
    if os.environ.get("RTK_RAW") == "1" or sys.stdout is None or sys.stderr is None:
        become(argv)
    try:
        from rtk.bin.runner import run  # plumbum is the dearest import, and a pass-through needs none of it
    except Exception:  # a damaged installation must not stop the command
        become(argv)
    end(run(argv, chosen, name))


def _choose(call: Call, by_user: bool) -> Filter | None:
    from rtk.filters.choose import filter_for
    from rtk.filters.contract import UsageError

    try:
        return filter_for(call, by_user)
    except UsageError as error:
        say(str(error))
        end(2)
    except Exception:  # the command must run, whatever is wrong with its filter
        return None


def _spelled_out(argv: list[str]) -> list[str]:
    if argv[0] == "lint":
        return ["eslint", *argv[1:]]
    if argv[0] == "playwright":
        from rtk.core.paths import which

        search_path = os.environ.get("PATH", "")
        if not which("playwright", search_path) and which("npx", search_path):
            return ["npx", "--no-install", *argv]
    return argv

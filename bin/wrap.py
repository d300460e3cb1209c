"""What every wrapper does: apply the safety rules, find the filter, or get out of the way."""

from __future__ import annotations

import os
import sys

from rtk.bin.nearest import for_arguments, for_command
from rtk.core.clients import profile, running
from rtk.core.exclusions import is_excluded, is_off, wants_raw
from rtk.core.handover import become, end, fail_open, prepare, say
from rtk.core.paths import working_dir
from rtk.core.shell.rtk_forms import inside_rtk
from rtk.filters.table import TOOLS, Call, calls, resolve
from rtk.safety.rules.guard import Guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from rtk.filters.contract import Filter
    from rtk.safety.rules.file import Action

_HOOK_ONLY: tuple[Action, ...] = ("suggest_tool", "ask")


def script() -> NoReturn:
    """The console scripts: `rtk-git status` is `rtk git status`."""
    prepare()
    try:
        wrap([os.path.basename(sys.argv[0]).removeprefix("rtk-"), *sys.argv[1:]])
    except Exception as error:
        fail_open(inside_rtk(sys.argv) or [], error)


def wrap(argv: list[str], bare: bool = False, as_function: bool = False, stash_entries: bool = False) -> NoReturn:
    """bare: the output goes to a file or a pipe, and the agent typed this.
    as_function: a shell function called it, so no hook has applied the user's exclusions.
    stash_entries: see Guard.
    """
    if argv[0] in profile(running()).own_policy:
        _refuse_if_unjudged()
    argv = _spelled_out(argv)
    if argv[0] in TOOLS and TOOLS[argv[0]].own:
        _condense(Call(argv, argv[0], argv[1:]), False, bare)
    guard = Guard(as_function=as_function, stash_entries=stash_entries)
    if as_function and is_off(guard.config, guard.cwd):
        become(argv)
    checked = guard.check(argv, _HOOK_ONLY)
    if wants_raw(os.environ):
        _note_rerun(argv)
        become(checked)
    if checked != argv or bare or (as_function and is_excluded(argv, guard.config)):
        become(checked)
    if own_filters := [found for found in guard.discovery.filters() if found.scope != "built-in"]:
        from rtk.filters.declared.catalog import user_filter_matches

        for call in calls(argv, guard.rules.prefixes):
            if user_filter_matches(call.tool, call.args, own_filters):
                _condense(call, True, bare)
    known = resolve(argv, guard.rules.prefixes)
    if not as_function and (hint := for_arguments(argv) or (not known and for_command(argv[0]))):
        say(hint)
    if known:
        _condense(known, False, bare)
    become(argv)


def _condense(call: Call, by_user: bool, bare: bool) -> NoReturn:
    if (chosen := _choose(call, by_user)) is None:
        become(call.argv)
    run_filtered(chosen.command or call.argv, chosen, call.tool if by_user else call.label, bare)


def _refuse_if_unjudged() -> None:
    """With no hook to carry the user's rules over, a typed rtk form would be a way round them."""
    from rtk.hooks.clients.gemini.trust import is_untrusted

    if is_untrusted(working_dir(), os.environ):
        say("Gemini CLI does not trust this folder, so rtk is off here; run the plain command")
        end(2)


def guarded(argv: list[str]) -> list[str]:
    """Typing an rtk form is no way round the safety rules. A rule that takes over does not return."""
    return Guard().check(argv, _HOOK_ONLY)


def raw(argv: list[str]) -> NoReturn:
    _note_rerun(argv)
    become(guarded(argv))


def _note_rerun(argv: list[str]) -> None:
    from rtk.core import ledger

    if call := resolve(argv):
        ledger.add("raw", call.label, working_dir())


def run_filtered(argv: list[str], chosen: Filter, name: str, bare: bool = False) -> NoReturn:
    if bare or wants_raw(os.environ) or sys.stdout is None or sys.stderr is None:
        become(argv)
    try:
        from rtk.bin.runner import run  # plumbum is the dearest import, and a pass-through needs none of it
    except Exception as error:  # a damaged installation must not stop the command
        _log("runner", error)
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
    except Exception as error:  # the command must run, whatever is wrong with its filter
        _log(f"filter of {call.tool}", error)
        return None


def _log(where: str, error: Exception) -> None:
    from rtk.core import log  # only a bug needs it

    log.record(where, error)


def _spelled_out(argv: list[str]) -> list[str]:
    if argv[0] == "lint":
        return ["eslint", *argv[1:]]
    if argv[0] == "playwright":
        from rtk.core.paths import which

        search_path = os.environ.get("PATH", "")
        if not which("playwright", search_path) and which("npx", search_path):
            return ["npx", "--no-install", *argv]
    return argv

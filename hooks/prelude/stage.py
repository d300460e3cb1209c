"""Before a call, brings the prelude up to date. After it, checks that the shell has really read it."""

from __future__ import annotations

import contextlib
import os

from rtk.core import calls
from rtk.core.clients import profile
from rtk.core.files import read_left_file
from rtk.hooks.upkeep import marks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from rtk.hooks.call import Call
    from rtk.hooks.plan import Plan


def _missing_mark(owner: str) -> str:
    """For a conversation, and for a client's name."""
    return f"no prelude in {owner}"


def _displaced_mark(owner: str) -> str:
    return f"own functions in {owner}"


def _is_missing_in(call: Call) -> bool:
    """Whether an earlier shell of the conversation did not read the prelude."""
    return marks.is_set(call.env, _missing_mark(call.owner))


def was_missing(client: str, env: Mapping[str, str]) -> bool:
    """For `rtk doctor`: whether the last shell of this client that was checked had not read the prelude."""
    return marks.is_set(env, _missing_mark(client))


def forget_missing(client: str, env: Mapping[str, str]) -> None:
    marks.clear(env, _missing_mark(client))


def before(plan: Plan) -> None:
    from rtk.hooks.prelude import build, functions  # the hooks after a call need neither

    call, client = plan.call, plan.client
    gets_functions = not functions.would_notice(plan.text)
    if client is None or not plan.route.has_after:  # `rtk hook check` only looks
        plan.has_functions = gets_functions
        return
    with contextlib.suppress(OSError):  # as on a full disk; the rules then act in another way
        own_functions = build.write_functions(client, plan.config, plan.discovery, plan.env)
        if not client.prepare_shell(plan, own_functions):
            return
        call.record.has_prelude = True
        failed_before = _is_missing_in(call) or marks.is_set(plan.env, _displaced_mark(call.owner))
        plan.has_functions = gets_functions and not failed_before
        plan.shell_text.insert(0, f"_rtk_guards={'1' * gets_functions}\n{build.source_line(own_functions)}")


def after(call: Call) -> None:
    if not (call.opened and call.record.has_prelude):
        return
    if mark := call.opened.shell_mark(call.record):
        _note_loaded(call, mark)
        _check_functions(call, call.opened.shell_words())
    elif _could_have_left_a_mark(call):
        _note_missing(call)


def _check_functions(call: Call, told: list[str]) -> None:
    """The prelude was read, and yet a command may have run without its function."""
    left = call.record.left_to_functions
    if displaced := [name for name in left if f"own:{name}" in told]:
        marks.set_once(call.env, _displaced_mark(call.owner))
        call.warnings.append(f"your own shell function {displaced[0]} stands in the place of rtk's")
        _tell_unsaved(call, displaced)
    elif "broken" in told:
        call.warnings.append("the agent's shell cannot start rtk, as in a sandbox that hides it, so no rule saves")
        _tell_unsaved(call, left)


def _note_loaded(call: Call, mark: str) -> None:
    shell = "zsh" if read_left_file(mark, 8).startswith(b"zsh") else "bash"
    if calls.known_shell(call.owner, call.env) != shell:
        calls.note_shell(call.owner, shell, call.env)
        marks.clear(call.env, _missing_mark(call.owner))
        forget_missing(call.client, call.env)


def _could_have_left_a_mark(call: Call) -> bool:
    """Not a shell that never started, that may be yet to start, or that a sandbox lets write nowhere."""
    if call.running:
        return False
    if profile(call.client).sandboxed:
        has_deleted = not all(map(os.path.lexists, call.record.at_stake))
        return call.changed_files or has_deleted or call.mode == "bypassPermissions"
    return call.status is not None


def _note_missing(call: Call) -> None:
    calls.note_shell(call.owner, "", call.env)
    marks.set_once(call.env, _missing_mark(call.owner))
    marks.set_once(call.env, _missing_mark(call.client))
    call.warnings.append("the agent's shell has not loaded rtk's functions; `rtk doctor` gives the remedy")
    _tell_unsaved(call, call.record.left_to_functions + call.record.overwrites)


def _tell_unsaved(call: Call, unsaved: list[str]) -> None:
    if unsaved:
        call.notes.append(
            f"no safety rule reached {', '.join(unsaved)} in this call, so `rtk undo` brings back only what its "
            "checkpoint holds"
        )

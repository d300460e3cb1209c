"""The commands that crashed while nothing traced them. When a conversation runs one again, that run is traced."""

from __future__ import annotations

from rtk.core.paths import resolved
from rtk.core.shell.flow import Step
from rtk.hooks.call import Call
from rtk.hooks.crashes import suspects
from rtk.hooks.upkeep import marks


def _key(call: Call, step: Step) -> str:
    """The same words in the same folder are the same command, whatever pipe or redirect follows."""
    return repr(("crashed", call.session, resolved(step.cwd or call.cwd), suspects.unwrapped(step)))


def _session_key(call: Call) -> str:
    return f"crashed in {call.session}"


def note_crash(call: Call, step: Step) -> None:
    marks.set_once(call.env, _session_key(call))
    marks.set_once(call.env, _key(call, step))


def has_crashed(call: Call, step: Step) -> bool:
    return marks.is_set(call.env, _session_key(call)) and marks.is_set(call.env, _key(call, step))


def note_success(call: Call, step: Step) -> None:
    if marks.is_set(call.env, _session_key(call)):
        marks.clear(call.env, _key(call, step))

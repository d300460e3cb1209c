"""The commands that crashed with no place. When a conversation runs one again, that run is traced."""

from __future__ import annotations

from rtk.core.paths import resolved
from rtk.hooks import marks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.hooks.request import Request


def _key(request: Request, step: Step) -> str:
    """The same words in the same folder are the same command, whatever pipe or redirect follows."""
    return repr(("crashed", request.session, resolved(step.cwd or request.cwd), step.argv))


def _session_key(request: Request) -> str:
    return f"crashed in {request.session}"


def note_crash(request: Request, step: Step) -> None:
    marks.set_once(request.env, _session_key(request))
    marks.set_once(request.env, _key(request, step))


def has_crashed(request: Request, step: Step) -> bool:
    return marks.is_set(request.env, _session_key(request)) and marks.is_set(request.env, _key(request, step))


def note_success(request: Request, step: Step) -> None:
    if marks.is_set(request.env, _session_key(request)):
        marks.clear(request.env, _key(request, step))

"""The stages after a call. Each is a module under `hooks` with a function `after(call)`, and fails alone."""

from __future__ import annotations

from importlib import import_module

from rtk.core import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from rtk.hooks.call import Call

OUTPUT_STAGES = ("output.condense", "turns.pipes.whole", "turns.boilerplate", "turns.reruns")
"""They set `shown`. For a failure in Claude Code they run from the exit trap, which may be inside the sandbox."""

NOTE_STAGES = (
    "crashes.telling",
    "turns.pipes.stage",
    "saving.checkpoint",
    "turns.green",
    "turns.edits",
    "prelude.stage",
    "turns.globs",
    "turns.remedies",
)
"""They add notes, and always run from the client's hook. There `output` may already be condensed."""


def review(call: Call, stages: Iterable[str] = OUTPUT_STAGES + NOTE_STAGES) -> None:
    for name in stages:
        try:
            import_module(f"rtk.hooks.{name}").after(call)
        except Exception as error:
            log.failed(name, error, call.env)

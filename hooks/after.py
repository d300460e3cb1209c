"""What happens once a call has ended. Each stage is a module with `after(call)`, and fails alone."""

from __future__ import annotations

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from rtk.hooks.finished import Finished

OUTPUT_STAGES = ("condense", "rerun")
"""They set `shown`. For a failure in Claude Code they run from the exit trap, which may be inside the sandbox."""

NOTE_STAGES = ("checkpoint", "crash", "hidden", "remedies")
"""They add notes, and always run from the client's hook. There `output` may already be condensed."""


def review(call: Finished, stages: Iterable[str] = OUTPUT_STAGES + NOTE_STAGES) -> None:
    for name in stages:
        try:
            import_module(f"rtk.hooks.stages.{name}").after(call)
        except Exception as error:
            if call.env.get("RTK_DEBUG") == "1" and getattr(error, "name", "") != f"rtk.hooks.stages.{name}":
                raise

"""What happens once a call has ended. Each stage is a module with `after(call)`, and fails alone."""

from __future__ import annotations

import os
from importlib import import_module

from rtk.core.files import FileProblem, read_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from rtk.hooks.finished import Finished

MOST_OUTPUT = 32 << 20
"""Bytes. A larger output is not even read."""

_LEAST_PART = 80  # characters; a command can print what looks like the client's notice

OUTPUT_STAGES = ("condense", "rerun")
"""They set `shown`. For a failure in Claude Code they run from the exit trap, which may be inside the sandbox."""

NOTE_STAGES = ("crash", "checkpoint", "hidden", "remedies")
"""They add notes, and always run from the client's hook. There `output` may already be condensed."""


def review(call: Finished, stages: Iterable[str] = OUTPUT_STAGES + NOTE_STAGES) -> None:
    for name in stages:
        try:
            import_module(f"rtk.hooks.stages.{name}").after(call)
        except Exception:
            if call.env.get("RTK_DEBUG") == "1":
                raise


def whole_output(path: str, part: str) -> str | None:
    """From the file in which the client kept what it cut. Only a file that holds the shown `part` is believed."""
    if len(part.strip()) < _LEAST_PART or os.path.islink(path):
        return None
    try:
        text = read_bytes(path, MOST_OUTPUT).decode("utf-8", "replace")
    except (OSError, FileProblem):
        return None
    return text if part.strip()[:200] in text else None

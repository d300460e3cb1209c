"""Whether the running Claude Code takes a hook's output in place of its own. No payload names its version."""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.hooks.call import Call

OLDEST = (2, 1, 121)
"""The first version with `updatedToolOutput` for its own tools."""
_ROW_VERSION = rb'"sessionId":"[^"]*","version":"(\d+)\.(\d+)\.(\d+)'
_TAIL_BYTES = 16 << 10


def ignores_replacements(call: Call) -> bool:
    """Each message in the transcript ends with the version that wrote it."""
    if call.model or not call.transcript:  # only much later versions name the model
        return False
    try:
        descriptor = os.open(call.transcript, os.O_RDONLY | os.O_NONBLOCK)
        try:
            tail = os.pread(descriptor, _TAIL_BYTES, max(0, os.fstat(descriptor).st_size - _TAIL_BYTES))
        finally:
            os.close(descriptor)
    except OSError:
        return False
    versions = re.findall(_ROW_VERSION, tail)
    return bool(versions) and tuple(map(int, versions[-1])) < OLDEST

"""The order of all that can be undone, over every project's checkpoints and the savers' records.

A stamp is the time, unless the clock has been set back: each one is greater than the one before. So stamps compare
with the plain times of older records.
"""

from __future__ import annotations

import fcntl
import os
import time

from rtk.core.paths import data_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_FILE = "undo/sequence-v1"  # the last stamp in microseconds, as 20 digits
_WIDTH = 20


def next_stamp(env: Mapping[str, str] = os.environ) -> float:
    """Never raises. Where the store is read-only or the disk full, the stamp is not kept for the next caller."""
    path = f"{data_dir(env)}/{_FILE}"
    stamp = time.time_ns() // 1000
    try:
        descriptor = _open(path)
    except OSError:
        return stamp / 1e6
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        last = os.pread(descriptor, _WIDTH, 0)
        if last.isdigit():
            stamp = max(stamp, int(last) + 1)
        os.pwrite(descriptor, b"%0*d" % (_WIDTH, stamp), 0)
    except OSError:
        pass
    finally:
        os.close(descriptor)
    return stamp / 1e6


def _open(path: str) -> int:
    try:
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError:
        return os.open(path, os.O_RDONLY)

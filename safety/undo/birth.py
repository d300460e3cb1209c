"""When a file was created. A move within one file system keeps that, and so does a write."""

from __future__ import annotations

import ctypes
import os
import struct
import sys

_CURRENT_FOLDER, _NO_FOLLOW, _STATX_BTIME = -100, 0x100, 0x800
_LIBC = ctypes.CDLL(None)
_STATX = struct.Struct("=I76xqI164x")  # of Linux's `struct statx`: the mask, and the birth's seconds and ns


def born(path: str) -> float | None:
    """None where the system does not tell."""
    if sys.platform != "linux":
        return getattr(os.lstat(path), "st_birthtime", None)
    statx = getattr(_LIBC, "statx", None)  # Python 3.11 has no call for it
    facts = ctypes.create_string_buffer(_STATX.size)
    if statx is None or statx(_CURRENT_FOLDER, os.fsencode(path), _NO_FOLLOW, _STATX_BTIME, facts):
        return None
    mask, seconds, nanoseconds = _STATX.unpack(facts.raw)
    return seconds + nanoseconds / 1e9 if mask & _STATX_BTIME and seconds else None

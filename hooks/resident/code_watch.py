"""Whether rtk's own files have changed since the resident loaded them."""

from __future__ import annotations

import ctypes
import os
import sys
import threading

from rtk.core.cache import stamp
from rtk.core.discovery import BUILT_IN

_ANY_CHANGE = 0xFC6  # inotify: modified, attributes, moved, created or deleted, in the folder or the folder itself


class CodeWatch:
    """Looking at a hundred files on each call is slow, so on Linux they are looked at only after inotify has news."""

    def __init__(self) -> None:
        files, top = set(), os.path.dirname(BUILT_IN)
        for folder, folders, names in os.walk(top, followlinks=True):  # most modules are loaded only when needed
            folders[:] = [name for name in folders if name != "__pycache__"]
            files |= {f"{folder}/{name}" for name in names} | ({folder} if folder.startswith(f"{BUILT_IN}/") else set())
        self._news = _watch({os.path.dirname(path) for path in files})
        if self._news < 0:  # an upgrade replaces every file, so those in use are enough
            loaded = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
            files = {path for path in files if path in loaded or path.startswith(BUILT_IN)}
        self._stamps = {path: stamp(path) for path in files}
        self._lock = threading.Lock()
        self._changed = False

    def has_changed(self) -> bool:
        with self._lock:
            if not self._changed and self._has_news():
                try:
                    self._changed = any(stamp(path) != known for path, known in self._stamps.items())
                except OSError:
                    self._changed = True
            return self._changed

    def _has_news(self) -> bool:
        try:
            return self._news < 0 or bool(os.read(self._news, 1 << 16))
        except BlockingIOError:
            return False


def _watch(folders: set[str]) -> int:
    """An inotify descriptor, or -1 where there is none to be had."""
    libc = ctypes.CDLL(None)
    descriptor: int = libc.inotify_init1(os.O_NONBLOCK) if hasattr(libc, "inotify_init1") else -1
    watched = descriptor >= 0 and all(
        libc.inotify_add_watch(descriptor, os.fsencode(f), _ANY_CHANGE) >= 0 for f in folders
    )
    return descriptor if watched else -1

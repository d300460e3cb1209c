"""Whether rtk's own files have changed since the resident loaded them. It looks while it is idle."""

from __future__ import annotations

import os
import sys

from rtk.core.cache import stamp
from rtk.core.files import BUILT_IN


class CodeWatch:
    def __init__(self) -> None:
        self._package = os.path.dirname(BUILT_IN) + "/"
        self._stamps: dict[str, tuple[int, ...]] = {}
        for folder, _, names in os.walk(BUILT_IN, followlinks=True):
            if not folder.endswith("__pycache__"):
                self._stamps |= {f"{folder}/{name}": stamp(f"{folder}/{name}") for name in names}
        self.has_changed()

    def has_changed(self) -> bool:
        """A module that has been loaded since the last look counts from now."""
        loaded = (getattr(module, "__file__", None) or "" for module in list(sys.modules.values()))
        paths = {*self._stamps, *(path for path in loaded if path.startswith(self._package))}
        try:
            now = {path: stamp(path) for path in paths}
        except OSError:
            return True
        return any(self._stamps.setdefault(path, found) != found for path, found in now.items())

"""Which paths git ignores. Hooks start no process, so the ignore files are read here."""

from __future__ import annotations

import io
import os
import re

from rtk.core.cache import parsed
from rtk.core.files import FileProblem
from rtk.core.paths import xdg

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from dulwich.ignore import Pattern

    Sources = list[tuple[str, list[Pattern]]]  # each file's folder and its patterns, strongest first


def _patterns(text: str) -> list[Pattern]:
    """Last first, since the last line that matches decides."""
    from dulwich.ignore import Pattern, read_ignore_patterns  # slow to import

    found = []
    for line in read_ignore_patterns(io.BytesIO(text.encode())):
        try:
            found.append(Pattern(line))
        except (re.error, ValueError):  # a range such as [z-a], which matches nothing in git either
            continue
    return found[::-1]


def _read(path: str) -> list[Pattern]:
    try:
        return parsed(path, _patterns, on_disk=False)
    except (OSError, FileProblem):
        return []


class IgnoreRules:
    """The rules of the work tree at `root`, as they are when first needed. Whether a path is tracked is not asked."""

    def __init__(self, root: str, env: Mapping[str, str]) -> None:
        self._root = root
        self._shared = (f"{root}/.git/info/exclude", xdg("XDG_CONFIG_HOME", ".config", env) + "/git/ignore")
        self._sources: dict[str, Sources] = {}
        self._folders: dict[str, bool] = {"": False}

    def ignores(self, path: str, folder: bool) -> bool:
        """`path` is relative to the root. All that is inside an ignored folder is ignored."""
        if folder and path in self._folders:
            return self._folders[path]
        parent = path.rpartition("/")[0]
        ignored = self.ignores(parent, True) or self._matches(path, parent, folder)
        if folder:
            self._folders[path] = ignored
        return ignored

    def _matches(self, path: str, parent: str, folder: bool) -> bool:
        for base, patterns in self._sources_in(parent):
            name = os.fsencode(path[len(base) + 1 :] if base else path)
            for pattern in patterns:
                if (folder and pattern.match(name + b"/")) if pattern.is_directory_only else pattern.match(name):
                    return pattern.is_exclude
        return False

    def _sources_in(self, folder: str) -> Sources:
        if folder not in self._sources:
            outer = self._sources_in(folder.rpartition("/")[0]) if folder else [("", _read(p)) for p in self._shared]
            own = _read(os.path.join(self._root, folder, ".gitignore"))
            self._sources[folder] = [(folder, own), *outer] if own else outer
        return self._sources[folder]

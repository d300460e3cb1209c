"""Which paths git ignores. Hooks start no process, so the ignore files are read here."""

from __future__ import annotations

import io
import os
import re

from rtk.core import git_files
from rtk.core.cache import parsed
from rtk.core.files import FileProblem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from dulwich.ignore import Pattern

    Sources = list[tuple[str, list[Pattern]]]  # each file's folder and its patterns, strongest first


def _patterns(text: str, ignore_case: bool = False) -> list[Pattern]:
    """Last first, since the last line that matches decides."""
    from dulwich.ignore import Pattern, read_ignore_patterns  # slow to import

    found = []
    for line in read_ignore_patterns(io.BytesIO(text.encode())):
        try:
            found.append(Pattern(line, ignore_case))
        except (re.error, ValueError):  # a range such as [z-a], which matches nothing in git either
            continue
    return found[::-1]


def _patterns_in_any_case(text: str) -> list[Pattern]:
    return _patterns(text, ignore_case=True)


class IgnoreRules:
    """The rules of the work tree at `root`, as they are when first needed. Whether a path is tracked is not asked."""

    def __init__(self, root: str, env: Mapping[str, str]) -> None:
        self._root = root
        self._config = git_files.GitConfig(root, env)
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
            outer = self._sources_in(folder.rpartition("/")[0]) if folder else self._shared_sources()
            own = self._read(os.path.join(self._root, folder, ".gitignore"))
            self._sources[folder] = [(folder, own), *outer] if own else outer
        return self._sources[folder]

    def _shared_sources(self) -> Sources:
        files = (self._config.info_file("exclude"), self._config.user_file("excludesfile", "ignore"))
        return [("", self._read(path)) for path in files]

    def _read(self, path: str) -> list[Pattern]:
        if not os.access(path, os.R_OK):
            return []
        parse = _patterns_in_any_case if self._config.is_on("ignorecase") else _patterns
        try:
            return parsed(path, parse, on_disk=False)
        except (OSError, FileProblem):
            return []

"""The folders near a starting point, nearest first, within the repository and within bounds."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping

from rtk.core.cache import is_settled, stamp
from rtk.core.ignore import IgnoreRules
from rtk.core.paths import home, inside, is_repository, repository_root, upward

MOST_DEPTH = 4
MOST_FOLDERS = 1000
MOST_ENTRIES = 8000
MOST_PER_FOLDER = 1000
CACHE_SECONDS = 5
_SHARED = ("/", "/home", "/Users", "/tmp")
_VENDORED = frozenset(
    "node_modules vendor vendored third_party third-party thirdparty 3rdparty external extern deps _deps Pods "
    "bower_components site-packages venv env target dist build out __pycache__ testdata fixtures __fixtures__".split()
)


class _Listing:
    """The subfolders that may hold a project of the user's, and how many entries were read to find them."""

    def __init__(self, folder: str) -> None:
        self._made, self._stamp = time.time(), stamp(folder)
        self._settled = is_settled(self._stamp)
        self.subfolders: list[str] = []
        self.entries = 0
        with os.scandir(folder) as entries:
            for entry in entries:
                self.entries += 1
                if entry.is_dir(follow_symlinks=False) and entry.name[0] != "." and entry.name not in _VENDORED:
                    self.subfolders.append(entry.path)
                if self.entries == MOST_PER_FOLDER:
                    break
        self.subfolders.sort()

    def holds_for(self, folder: str) -> bool:
        return self._settled and time.time() - self._made < CACHE_SECONDS and stamp(folder) == self._stamp


_listings: dict[str, _Listing] = {}


def _listing(folder: str) -> _Listing | None:
    try:
        listing = _listings.get(folder)
        if listing is None or not listing.holds_for(folder):
            if len(_listings) > 10 * MOST_FOLDERS:
                _listings.clear()
            listing = _listings[folder] = _Listing(folder)
    except OSError:
        return None
    return listing


class SearchArea:
    """Where a command may move: its repository, or without one the folder that the client was started in."""

    def __init__(self, start: str, project: str, env: Mapping[str, str]) -> None:
        self.start = start
        self._shared = (home(env), *_SHARED)
        root = repository_root(start)
        self._in_repository = root is not None and root not in self._shared  # HOME may be a repository of dotfiles
        if root and self._in_repository:
            self.top = root
        else:
            self.top = project if inside(start, project) and project not in self._shared else start
        self._ignore_rules = IgnoreRules(self.top, env)

    def admits(self, folder: str) -> bool:
        """Asked only about the few folders that hold a project, since it costs more than listing."""
        for entered in upward(folder):
            if inside(self.start, entered):
                break
            if self._in_repository and is_repository(entered):
                return False
        return inside(self.start, folder) or not self._ignore_rules.ignores(os.path.relpath(folder, self.top), True)

    def rings(self, depth: int = MOST_DEPTH) -> Iterator[tuple[list[str], bool]]:
        """The folders one step away, then two, and so on; each with whether no bound cut it short."""
        if self.top in self._shared:
            return
        ring, seen, entries = [self.start], {self.start, *self._shared}, 0
        for _ in range(depth):
            reached: list[str] = []
            complete = True
            for folder in ring:
                if entries > MOST_ENTRIES or len(seen) + len(reached) > MOST_FOLDERS:
                    complete = False
                    break
                if folder != self.top and inside(self.start, folder):
                    reached.append(os.path.dirname(folder))
                if listing := _listing(folder):
                    reached += listing.subfolders
                    entries += listing.entries
                    # A heap of files further off, such as a data set, is unlikely to hide a project.
                    if listing.entries == MOST_PER_FOLDER and (listing.subfolders or folder == self.start):
                        complete = False
            ring = [folder for folder in reached if folder not in seen]
            complete = complete and len(ring) <= MOST_FOLDERS
            yield ring[:MOST_FOLDERS], complete
            if not (complete and ring):
                return
            seen.update(ring)

"""A file before and after an entry. Contents are read only when a diff needs them."""

from __future__ import annotations

import errno
import os
import stat
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from rtk.safety.history.lines import split
from rtk.safety.history.patch import FileDiff, Version
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.save.checkpoint.state import NOT_HELD, State, read, same, state_of

LARGEST = 200 << 20  # bytes; a diff holds both sides in memory
_MOST_COMPARED = 400  # pairs of a removed and an added file
_LARGEST_COMPARED = 1 << 20


class Side(NamedTuple):
    """One state of a file. Its content is in a checkpoint's `database`, on disk at `place`, or given as `data`."""

    state: State
    database: Database | None = None
    place: str = ""
    data: bytes | None = None

    def version(self) -> Version:
        """Raises OSError with the reason why it cannot be shown."""
        if self.data is not None:
            return Version(self.state.mode, self.data)
        if self.state.size > LARGEST:
            raise OSError(errno.EFBIG, f"it is larger than {LARGEST >> 20} MB")
        if self.place:
            return Version(self.state.mode, read(self.place)[1])
        if not (self.database and self.state.is_stored):
            raise OSError(errno.ENOENT, "its content was not saved")
        return Version(self.state.mode, self.database.bytes_of(self.state))


def on_disk(place: str) -> Side | None:
    """None unless a file or a link is there."""
    try:
        facts = os.lstat(place)
    except OSError:
        return None
    if stat.S_ISREG(facts.st_mode) or stat.S_ISLNK(facts.st_mode):
        return Side(state_of(facts, NOT_HELD), place=place)
    return None


UNKNOWN = Side(State(stat.S_IFREG | 0o644, -1, 0, 0, 0, NOT_HELD))
"""A file of which nothing was saved."""


class FileChange(NamedTuple):
    """None is no file. A path is from the project's root, or absolute outside it. `old_path` is for a rename."""

    path: str
    before: Side | None
    after: Side | None
    old_path: str = ""

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.old_path, self.path) if self.old_path else (self.path,)

    @property
    def is_void(self) -> bool:
        return not self.old_path and self.before is not UNKNOWN and is_same(self.before, self.after)

    def diff(self) -> FileDiff:
        """Raises OSError if a side was not saved."""
        old = self.before.version() if self.before else None
        new = self.after.version() if self.after else None
        return FileDiff(self.path, old, new, self.old_path)


def is_same(one: Side | None, other: Side | None) -> bool:
    return same(one.state if one else None, other.state if other else None)


def net(changes: Iterable[FileChange]) -> list[FileChange]:
    """From the first state of each path to its last. `changes` are oldest first."""
    found: dict[str, FileChange] = {}
    for change in changes:
        earlier = found.get(change.path)
        found[change.path] = change._replace(before=earlier.before) if earlier else change
    return [change for _, change in sorted(found.items()) if not change.is_void]


def with_renames(changes: list[FileChange]) -> list[FileChange]:
    """A removed and an added file are one that was renamed if they are the same, or share half of their lines."""
    if len(changes) < 2:
        return changes
    removed = {each.path: each.before for each in changes if each.before and not each.after}
    added = {each.path: each.after for each in changes if each.after and not each.before}
    origins: dict[str, str] = {}
    sources = dict(removed)
    for pairs in (_pairs_by(_identity), _pairs_by(_content), _similar_pairs):
        for old, new in pairs(removed, added) if removed and added else ():
            if os.path.isabs(old) == os.path.isabs(new):  # a patch cannot rename across the project's edge
                origins[new] = old
                del removed[old], added[new]
    gone = set(origins.values())
    return [
        each._replace(before=sources[origins[each.path]], old_path=origins[each.path]) if each.path in origins else each
        for each in changes
        if each.path not in gone
    ]


_Sides = dict[str, Side]
_Pairs = list[tuple[str, str]]


def _identity(state: State) -> Hashable:
    """A move keeps all three. The inode alone is soon given to another file."""
    return state.inode and (state.inode, state.size, state.mtime)


def _content(state: State) -> Hashable:
    return state.is_stored and state.size and (state.content, stat.S_IFMT(state.mode))


def _pairs_by(key: Callable[[State], Hashable]) -> Callable[[_Sides, _Sides], _Pairs]:
    def pairs(removed: _Sides, added: _Sides) -> _Pairs:
        waiting: dict[Hashable, list[str]] = {}
        for path in reversed(removed):
            if known := key(removed[path].state):
                waiting.setdefault(known, []).append(path)
        return [(paths.pop(), path) for path, side in added.items() if (paths := waiting.get(key(side.state)))]

    return pairs


def _similar_pairs(removed: _Sides, added: _Sides) -> _Pairs:
    if len(removed) * len(added) > _MOST_COMPARED:
        return []
    old_lines = {path: _lines_of(side) for path, side in removed.items()}
    found = []
    for path, side in added.items():
        lines = _lines_of(side)
        shares = {old: (each & lines).total() / max(each.total(), lines.total(), 1) for old, each in old_lines.items()}
        best = max(shares, key=shares.__getitem__, default="")
        if best and shares[best] >= 0.5:
            found.append((best, path))
            del old_lines[best]
    return found


def _lines_of(side: Side) -> Counter[bytes]:
    if side.state.size > _LARGEST_COMPARED or not stat.S_ISREG(side.state.mode):
        return Counter()
    try:
        return Counter(filter(bytes.strip, split(side.version().data)))
    except OSError:
        return Counter()

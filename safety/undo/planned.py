"""The project as it will be once the steps planned so far are done, so that several calls can be checked at once."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable
from typing import NamedTuple

from rtk.core.paths import resolved, upward
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.save.checkpoint.state import ENTERED, NOT_HELD, State, digest_of, read, state_of
from rtk.safety.spelling import folded

NO_DIGEST = b"not worked out"
UNKNOWN_SIZE = -1


class File(NamedTuple):
    """A file, link or folder, on disk or in a checkpoint. `read` gives its bytes if its state is stored."""

    state: State
    read: Callable[[], bytes]

    @property
    def is_regular(self) -> bool:
        return stat.S_ISREG(self.state.mode) and self.state.is_stored

    def with_content(self, data: bytes, mode: int) -> File:
        return File(self.state._replace(mode=mode, size=len(data), content=digest_of(data)), lambda: data)

    def has_content_of(self, other: File) -> bool:
        """Where a content is not known, size and date stand for it. An undo in between may have changed the inode."""
        own, others = self.state, other.state
        if own.size != others.size and UNKNOWN_SIZE not in (own.size, others.size):
            return False
        if not (own.is_stored and others.is_stored):
            return own.mtime == others.mtime
        if own.content == others.content != NO_DIGEST:
            return True
        data = self.read()
        return digest_of(data) == others.content or data == other.read()


def equal(one: File | None, other: File | None) -> bool:
    if one is None or other is None:
        return one is other
    return one.state.mode == other.state.mode and (one.state.is_folder or one.has_content_of(other))


def stored(database: Database, state: State | None) -> File | None:
    return File(state, lambda: database.bytes_of(state)) if state else None


def on_disk(path: str) -> File | None:
    if is_behind_a_link(path):
        return None
    try:
        facts = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISDIR(facts.st_mode):
        content = ENTERED
    elif stat.S_ISLNK(facts.st_mode) or os.access(path, os.R_OK):
        content = NO_DIGEST
    else:
        content = NOT_HELD
    return File(state_of(facts, content), lambda: read(path)[1])


def is_behind_a_link(path: str) -> bool:
    """What is found there is then some other path's."""
    parent = os.path.dirname(path)
    return folded(resolved(parent)) != folded(parent)


class _Taken(NamedTuple):
    """The path, with all in it, gets what is at `source`, or nothing. With `merges` its other files stay."""

    source: str
    merges: bool


class PlannedProject:
    """`refs` and `index` have the planned values by git folder, and then by ref or path."""

    def __init__(self) -> None:
        self._planned: dict[str, list[tuple[int, File | _Taken | None]]] = {}
        self._count = 0
        self.refs: dict[str, dict[str, str]] = {}
        self.index: dict[str, dict[str, list[str] | None]] = {}

    def put(self, path: str, file: File | None) -> None:
        self._note(path, file)

    def copy(self, source: str, path: str, merges: bool = False) -> None:
        self._note(path, _Taken(source, merges))

    def remove_whole(self, path: str) -> None:
        self._note(path, _Taken("", merges=False))

    def move(self, source: str, path: str) -> None:
        self.copy(source, path)
        self.remove_whole(source)

    def _note(self, path: str, result: File | _Taken | None) -> None:
        self._planned.setdefault(path, []).append((self._count, result))
        self._count += 1

    def is_planned(self, path: str) -> bool:
        return self._last(path, self._count) is not None

    def at(self, path: str) -> File | None:
        return self._at(path, self._count)

    def _at(self, path: str, before: int) -> File | None:
        last = self._last(path, before)
        if last is None:
            return on_disk(path)
        number, top, result = last
        if not isinstance(result, _Taken):
            return result
        found = self._at(result.source + path[len(top) :], number) if result.source else None
        return self._at(path, number) if found is None and result.merges else found

    def _last(self, path: str, before: int) -> tuple[int, str, File | _Taken | None] | None:
        """The last note about the path, or about a folder above it as a whole."""
        notes = [
            (number, top, result)
            for top in (upward(path) if self._planned else ())
            for number, result in self._planned.get(top, ())
            if number < before and (top == path or isinstance(result, _Taken))
        ]
        return max(notes, key=lambda note: note[0], default=None)

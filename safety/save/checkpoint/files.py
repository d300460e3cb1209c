"""The project as last seen: the tables `files` and `listings`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rtk.safety.save.checkpoint.connection import Connection
from rtk.safety.save.checkpoint.state import NOT_HELD, WAITING, State, packed, unpacked

HELD, CLOSED, LEFT_OUT, QUEUED = range(4)
"""Values of the column `gap`. A file that waits to be stored has QUEUED or more, and the lowest go first."""
UNSETTLED = 0
"""The signature of a folder that has to be listed again."""


class Row(NamedTuple):
    path: str
    state: State | None
    cost: int = 0  # of the budget
    queue: int = HELD  # its place, if it waits to be stored


Listing = tuple[list[bytes] | None, int]
"""The names of a folder's files, which are None before its first listing, and the signature of their dates."""


def _key(path: str) -> tuple[bytes, bytes]:
    """The folder has a slash at its end, so that `/etc` and `etc` differ."""
    raw = os.fsencode(path)
    name_at = raw.rfind(b"/") + 1
    return raw[:name_at], raw[name_at:]


def _range(folder: str) -> tuple[bytes, bytes]:
    """All that starts with the folder and a slash lies between these."""
    raw = os.fsencode(folder)
    return raw + b"/", raw + b"0"


class Files:
    def __init__(self, database: Connection) -> None:
        self._database = database
        self._listings: dict[bytes, Listing] | None = None

    def forget_cache(self) -> None:
        """After a rollback, or a write by another process."""
        self._listings = None

    def _select(self, condition: str, *values: object) -> Iterator[tuple[str, State]]:
        for folder, name, state in self._database.query(f"SELECT folder, name, state FROM files {condition}", *values):
            yield os.fsdecode(folder + name), unpacked(state)

    def get(self, path: str) -> State | None:
        return next((state for _, state in self._select("WHERE folder = ? AND name = ?", *_key(path))), None)

    def in_folder(self, folder: str) -> dict[str, State]:
        return dict(self._select("WHERE folder = ?", _range(folder)[0] if folder else b""))

    def under(self, top: str) -> dict[str, State]:
        """The path and all that is in it. "" is everything."""
        if not top:
            return dict(self._select(""))
        own = self._select("WHERE folder = ? AND name = ?", *_key(top))
        return dict(own) | dict(self._select("WHERE folder >= ? AND folder < ?", *_range(top)))

    def each(self) -> Iterator[tuple[str, State]]:
        return self._select("")

    def gaps(self, most: int = -1) -> dict[str, State]:
        """The files and folders that are not held."""
        return dict(self._select("WHERE gap > 0 LIMIT ?", most))

    def closed_folders(self) -> dict[str, State]:
        return dict(self._select("WHERE gap > 0 AND gap = ?", CLOSED))

    def waiting(self, most: int) -> dict[str, State]:
        return dict(self._select("WHERE gap > 0 AND gap >= ? ORDER BY gap LIMIT ?", QUEUED, most))

    def stored_bytes(self) -> int:
        return self._database.number("SELECT sum(cost) FROM files WHERE cost > 0")

    def update(self, rows: Iterable[Row]) -> None:
        present, gone = [], []
        for path, state, cost, queue in rows:
            if state is None:
                gone.append(_key(path))
                continue
            gap = queue
            if state.content == NOT_HELD:
                gap = CLOSED if state.is_folder else LEFT_OUT
            elif state.content == WAITING:
                gap = max(queue, QUEUED)
            present.append((*_key(path), packed(state), gap, cost))
        self._database.query_each("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", present)
        self._database.query_each("DELETE FROM files WHERE folder = ? AND name = ?", gone)

    @property
    def listings(self) -> dict[bytes, Listing]:
        """By folder. This is all that the resident keeps of a project in memory."""
        if self._listings is None:
            rows = self._database.query("SELECT folder, names, signature FROM listings")
            self._listings = {folder: (_names(joined), signature) for folder, joined, signature in rows}
        return self._listings

    def count(self) -> int:
        return sum(1 + len(names or ()) for names, _ in self.listings.values())

    def was_listed(self, folder: str) -> bool:
        """Whether a new file in it is a change, as opposed to one that no scan has got to yet."""
        return bool(
            self._database.number("SELECT names IS NOT NULL FROM listings WHERE folder = ?", os.fsencode(folder))
        )

    def set_listing(self, folder: str, names: list[bytes] | None, signature: int = UNSETTLED) -> None:
        raw, joined = os.fsencode(folder), None if names is None else b"\0".join(names)
        self._database.query("REPLACE INTO listings VALUES (?, ?, ?)", raw, joined, signature)
        if self._listings is not None:
            self._listings[raw] = names, signature

    def drop_listing(self, folder: str) -> None:
        self._database.query("DELETE FROM listings WHERE folder = ?", os.fsencode(folder))
        if self._listings is not None:
            self._listings.pop(os.fsencode(folder), None)


def _names(joined: bytes | None) -> list[bytes] | None:
    if joined is None:
        return None
    return joined.split(b"\0") if joined else []

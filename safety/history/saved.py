"""What the savers' records add to the history: files outside a checkpoint, and calls that had none."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Sequence
from functools import cached_property

from rtk.core.paths import inside, is_real_folder, upward
from rtk.safety.change import Change, Place
from rtk.safety.history.files import UNKNOWN, FileChange, Side, on_disk
from rtk.safety.history.source import Source
from rtk.safety.records import Record
from rtk.safety.save.trash import is_present

_MOST_IN_FOLDER = 2000


class Saves:
    """A saver keeps a file as it was before a call. How the call left it shows in the file, or in a later save."""

    def __init__(self, records: Sequence[Record], sources: Sequence[Source]) -> None:
        self._records, self._sources = records, sources

    def changes_in(self, record: Record, ended: float) -> Iterator[FileChange]:
        """Oldest first, with absolute paths. `ended` is when its call did."""
        cancelled = {entry["of"] for entry in record.of_kind("cancel")}
        for change in record.all_changes:
            if change.key not in cancelled:
                yield from self._file_changes(change, ended)
        roots = {entry["id"]: entry["root"] for entry in record.of_kind("git")}
        for entry in record.of_kind("amend"):
            for path in entry["after"].get("paths", ()) if entry["of"] in roots else ():
                place = f"{roots[entry['of']]}/{path}"
                yield FileChange(place, UNKNOWN, self._left(place, ended))

    def _file_changes(self, change: Change, ended: float) -> Iterator[FileChange]:
        path, kept = change.path, change.kept
        if change.place == Place.NOWHERE:
            for name in _files_in(path, ended):
                yield FileChange(path + name, None, self._left(path + name, ended) or UNKNOWN)
        elif change.place == Place.MOVED:
            for name in _files_in(kept, ended):
                moved = self._left(kept + name, ended) or UNKNOWN
                yield FileChange(path + name, moved, None)
                yield FileChange(kept + name, None, moved)
        elif change.is_saved:
            present = is_present(change)
            for name in _files_in(kept) if present else [""]:
                before = on_disk(kept + name) if present else None
                after = None if change.place == Place.TAKEN else self._left(path + name, ended)
                yield FileChange(path + name, before or UNKNOWN, after)

    @cached_property
    def _by_path(self) -> dict[str, list[Change]]:
        found: dict[str, list[Change]] = {}
        for record in self._records:
            for change in record.all_changes:
                found.setdefault(change.path, []).append(change)
        return found

    def _left(self, place: str, ended: float) -> Side | None:
        """The file as it was when the call ended."""
        saves = (change for folder in upward(place) for change in self._by_path.get(folder, ()))
        later = min((change for change in saves if change.time > ended), key=lambda change: change.time, default=None)
        if later is None:
            side = on_disk(place)
        elif later.place == Place.NOWHERE:
            side = None
        else:
            side = on_disk(later.kept + place[len(later.path) :]) if later.kept else UNKNOWN
        return self._next_checkpointed(place, ended) if side and side.state.mtime > ended * 1e9 else side

    def _next_checkpointed(self, place: str, ended: float) -> Side:
        """What a later call found there, if it had been written by then."""
        for source in self._sources:
            database, root = source.database, source.root
            changes = database.changes_of(place[len(root) + 1 :]) if inside(place, root) else []
            found = next((change.before for change in changes if change.time > ended), None)
            if found and found.mtime / 1e9 <= ended:
                return Side(found, database)
        return UNKNOWN


def _files_in(place: str, until: float = math.inf) -> list[str]:
    """Each as the ending to add to `place`. A very large folder stands for its files.

    A file that has changed since `until` may have come into the folder later, and is left out.
    """
    if not is_real_folder(place):
        return [""]
    found: list[str] = []
    for parent, folders, names in os.walk(place):
        links = [name for name in folders if os.path.islink(f"{parent}/{name}")]
        earlier = [name for name in names + links if os.lstat(f"{parent}/{name}").st_ctime <= until]
        found += [f"{parent[len(place) :]}/{name}" for name in earlier]
        if len(found) > _MOST_IN_FOLDER:
            return ["/"]
    return found

"""What the savers' records add to the history: files outside a checkpoint, and calls that had none."""

from __future__ import annotations

import os
from collections.abc import Iterator

from rtk.core.paths import is_real_folder
from rtk.safety.change import Change, Place
from rtk.safety.history.files import UNKNOWN, FileChange, Side, on_disk
from rtk.safety.records import Record
from rtk.safety.save.trash import is_present

_MOST_IN_FOLDER = 2000


def changes_in(record: Record) -> Iterator[FileChange]:
    """Oldest first, with absolute paths. A saver keeps no state after, so a file that remains is given as it is now."""
    cancelled = {entry["of"] for entry in record.of_kind("cancel")}
    for change in record.all_changes:
        if change.key not in cancelled:
            yield from _file_changes(change)
    for entry in record.of_kind("amend"):
        roots = (each["root"] for each in record.of_kind("git") if each["id"] == entry["of"])
        for root in roots:
            for path in entry["after"].get("paths", ()):
                yield FileChange(f"{root}/{path}", UNKNOWN, on_disk(f"{root}/{path}"))


def _file_changes(change: Change) -> Iterator[FileChange]:
    path, kept = change.path, change.kept
    if change.place == Place.NOWHERE:
        for name in _files_in(path):
            yield FileChange(path + name, None, _now(path + name))
    elif change.place == Place.MOVED:
        for name in _files_in(kept):
            moved = _now(kept + name)
            yield FileChange(path + name, moved, None)
            yield FileChange(kept + name, None, moved)
    elif change.is_saved:
        present = is_present(change)
        for name in _files_in(kept) if present else [""]:
            before = _now(kept + name) if present else UNKNOWN
            yield FileChange(path + name, before, None if change.place == Place.TAKEN else on_disk(path + name))


def _now(place: str) -> Side:
    return on_disk(place) or UNKNOWN


def _files_in(place: str) -> list[str]:
    """Each as the ending to add to `place`. A very large folder stands for its files."""
    if not is_real_folder(place):
        return [""]
    found: list[str] = []
    for parent, folders, names in os.walk(place):
        links = [name for name in folders if os.path.islink(f"{parent}/{name}")]
        found += [f"{parent[len(place) :]}/{name}" for name in names + links]
        if len(found) > _MOST_IN_FOLDER:
            return ["/"]
    return found

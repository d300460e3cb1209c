"""One entry of the history. A project has many thousands, so all but its row is read when it is first asked for."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from rtk.core.conversation import Conversation
from rtk.core.paths import inside, upward
from rtk.safety.history import refs
from rtk.safety.history.files import FileChange, Side, net, with_renames
from rtk.safety.history.runs import TestRun
from rtk.safety.history.saved import Saves
from rtk.safety.history.source import Source
from rtk.safety.records import Record
from rtk.safety.save.checkpoint import coverage
from rtk.safety.save.checkpoint.schema import Kind

_LAST_STEP = 0.1  # seconds


class Row(NamedTuple):
    """`order` places it among all entries, whatever the clock did. `prompt` is the `seq` of the one it was done for."""

    key: str
    kind: Kind
    text: str
    time: float
    order: float
    client: str = ""
    session: str = ""
    agent: str = ""
    seq: int = 0
    prompt: int = 0
    outcome: str = "finished"
    status: int | None = None
    tests: str | None = None
    unsaved: str = ""


class Entry:
    """A call that entered several repositories is stored in each, so it has several `parts`: a source and a `seq`."""

    def __init__(self, row: Row, root: str, parts: list[tuple[Source, int]]) -> None:
        self.row, self.parts = row, parts
        self.key, self.kind, self.order = row.key, row.kind, row.order
        self.records: list[Record] = []
        self._saves: Saves | None = None
        self.prompt: Entry | None = None
        self._root = root

    def add_record(self, record: Record, saves: Saves) -> None:
        self.records.append(record)
        self._saves = saves

    @property
    def conversation(self) -> Conversation | None:
        return Conversation(self.row.client, self.row.session) if self.row.session else None

    @property
    def tests(self) -> list[TestRun]:
        return runs_in(self.row.tests)

    @cached_property
    def _logged(self) -> list[FileChange]:
        """All that its checkpoints have, with folders, by-products and git's own files."""
        found = []
        for source, seq in self.parts:
            database, root = source.database, source.root
            for change in source.changes_by(seq, self.kind, self.row.text):
                path = change.path if root == self._root else relative(os.path.join(root, change.path), self._root)
                before = change.before and Side(change.before, database)
                after = change.after and Side(change.after, database)
                found.append(FileChange(path, before, after))
        return net(found)

    @cached_property
    def changes(self) -> list[FileChange]:
        """One for each path of the user's. A path that ends in a slash is a folder whose files are not known."""
        found = {each.path: each for change in self._logged for each in _as_files(change)}
        for change in self._saved(self._saves) if self._saves else ():
            path = relative(change.path, self._root)
            logged = found.get(path)
            if logged is None and not self._was_scanned(change.path):
                found[path] = change._replace(path=path)
            elif logged and logged.before and not logged.before.state.is_stored:
                found[path] = logged._replace(before=change.before)
        return [change for path, change in sorted(found.items()) if self._is_work(path) or self._names(change)]

    def _saved(self, saves: Saves) -> list[FileChange]:
        # A record is written before each step, so one that notes no end has a step still to come.
        ended = max(self.order, *(record.span[1] + _LAST_STEP * record.was_cut_short for record in self.records))
        ended = math.inf if self.row.outcome == "open" else ended
        return net(each for record in self.records for each in saves.changes_in(record, ended))

    def _was_scanned(self, place: str) -> bool:
        """Then the checkpoint knows better than a saver, which also notes the files that a call made and removed."""
        if self.row.unsaved:
            return False
        for source, _ in self.parts:
            if inside(place, source.root):
                folders = upward(os.path.dirname(relative(place, source.root)))
                return not any(state.is_closed for folder in folders if (state := source.database.state(folder)))
        return False

    def _names(self, change: FileChange) -> bool:
        """An existing file that the command names was changed on purpose, even if it looks like a log."""
        is_log = change.before is not None and coverage.is_by_product(change.path)
        return is_log and self.kind == "shell" and os.path.basename(change.path) in self.row.text

    def _is_work(self, path: str) -> bool:
        if path == ".git/" or coverage.is_in_git_dir(path):
            return False
        return self.kind == "edit" or not _is_by_product(path)

    @cached_property
    def files(self) -> list[FileChange]:
        """The same, with a rename as one change."""
        return with_renames(self.changes)

    @property
    def folders(self) -> list[FileChange]:
        """The topmost of those that it made or removed."""
        changed = [each for each in self._logged if not (each.before and each.after) and self._is_work(f"{each.path}/")]
        states = {each.path: side.state for each in changed if (side := each.before or each.after)}
        paths = {path for path, state in states.items() if state.is_folder and not state.is_regenerable}
        return [each for each in changed if each.path in paths and os.path.dirname(each.path) not in paths]

    @cached_property
    def git_notes(self) -> list[str]:
        in_git = [change for change in self._logged if coverage.is_in_git_dir(change.path)]
        notes = refs.described(in_git)
        if not (notes or self.changes) and refs.has_staged(self.row.text, in_git):
            return ["index changed"]
        if not self.parts and any(record.of_kind("refs", "stashes", "git") for record in self.records):
            return ["the repository changed"]
        return notes

    @property
    def has_changes(self) -> bool:
        """Also true where they could not be saved."""
        return bool(self.changes or self.git_notes or self.folders or self.row.unsaved)

    @property
    def is_listed(self) -> bool:
        return self.kind in ("prompt", "undo") or bool(self.row.tests) or self.has_changes


def runs_in(stored: str | None) -> list[TestRun]:
    return [TestRun(**run) for run in json.loads(stored)] if stored else []


def relative(place: str, root: str) -> str:
    """From the root; a place outside it stays absolute."""
    return place[len(root) + 1 :] if inside(place, root) and place != root else place


def _is_by_product(path: str) -> bool:
    if path.endswith("/"):
        return coverage.is_regenerable(path[:-1], True)
    return coverage.is_by_product(path) or not coverage.GENERATED_FOLDERS.isdisjoint(path.split("/"))


def _as_files(change: FileChange) -> Iterator[FileChange]:
    """A folder whose files have changes of their own counts as no file."""
    before, after = change.before, change.after
    was_folder = before is not None and before.state.is_folder
    is_folder = after is not None and after.state.is_folder
    if not (was_folder or is_folder):
        yield change
        return
    if before and not is_folder and before.state.is_closed and not before.state.is_regenerable:
        yield FileChange(f"{change.path}/", before, None)
    if before and not was_folder:
        yield change._replace(after=None)
    if after and not is_folder:
        yield change._replace(before=None)

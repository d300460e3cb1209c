"""The changes that one call answers for. A checkpoint sees when a file changed, not who changed it."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Literal

from rtk.core import calls
from rtk.core.paths import inside
from rtk.safety.change import Change
from rtk.safety.save.checkpoint.coverage import is_by_product, is_in_git_dir
from rtk.safety.save.checkpoint.database import LONGEST_CALL, CallRow, Database
from rtk.safety.save.checkpoint.state import State, same

Owner = Literal["own", "other", "unsure"]


class Checkpoint:
    """`own` are the call's changes, from the first state of each path to the last. Those in `unsure` may be
    another's, for the reason given. `others` happened meanwhile and are not the call's.

    `saved` are paths that the call's savers have named, and `since` is the change up to which it has been undone.
    `choose` leaves out changes that are of no interest.
    """

    def __init__(
        self,
        database: Database,
        root: str,
        call: CallRow,
        env: Mapping[str, str],
        saved: Collection[str] = (),
        since: int = 0,
        choose: Callable[[list[Change]], list[Change]] = list,
    ) -> None:
        self.database, self.root, self._env = database, root, env
        self.call = self._as_it_stands(call)
        self.first = max(call.first, since)
        self.last = database.latest if call.last is None else call.last
        self._saved = {path[len(root) + 1 :] for path in saved if inside(path, root)}
        self.own: dict[str, Change] = {}
        self.others: dict[str, Change] = {}
        self.unsure: dict[str, str] = {}
        self.overlaps: set[str] = set()  # the keys of calls that ran at the same time
        self._inodes: set[int] = set()  # of the files that it names, which may have other names too
        self._attribute(choose)

    def _as_it_stands(self, call: CallRow) -> CallRow:
        opened = calls.with_id(call.key, self._env) if call.outcome == "open" else None
        if opened and (record := opened.read()) and opened.was_denied(record):
            return call._replace(outcome="denied")
        return call

    def _attribute(self, choose: Callable[[list[Change]], list[Change]]) -> None:
        rows = self.database.changes(self.call.first, self.last)
        if self.call.outcome == "background" and self.call.writes.complete:
            rows += [row for row in self.database.changes(self.last) if self._could_make(self.call, row)]
        if not (rows := choose(rows)):
            return
        condition = "key != ? AND started > ? AND first < ? AND (last IS NULL OR last > ? OR outcome = 'background')"
        found = self.database.calls(condition, self.call.key, self.call.started - 86400, rows[-1].id, self.call.first)
        concurrent = list(map(self._as_it_stands, found))
        self._inodes = {row.after.inode for row in rows if row.after and self._names(self.call, row)}
        owners: dict[str, Owner] = {}
        net: dict[str, Change] = {}
        for row in rows:
            owner = self._owner(row, [other for other in concurrent if self._could_make(other, row)])
            if row.id <= self.first and owner != "other":
                self.unsure.pop(row.path, None)
                continue
            if owners.setdefault(row.path, owner) != owner:
                owners[row.path] = "unsure"
                self.unsure.setdefault(row.path, "something else changed it during the call too")
            net[row.path] = row.since(net.get(row.path, row))
        for path, change in net.items():
            if same(change.before, change.after):
                self.unsure.pop(path, None)
            elif owners[path] == "other" or (path in self.unsure and is_by_product(path) and change.after):
                self.others[path] = change
                self.unsure.pop(path, None)
            else:
                self.own[path] = change

    def _owner(self, row: Change, concurrent: list[CallRow]) -> Owner:
        call = self.call
        linked = row.after is not None and row.after.inode in self._inodes
        named = linked or self._names(call, row) or self._was_saved(row.path)
        if call.outcome == "denied" or (call.writes.complete and not named):
            return "other"
        self.overlaps.update(other.key for other in concurrent)
        naming = [other for other in concurrent if self._names(other, row) and not self._may_be_over(other, row)]
        long_after = call.outcome != "finished" and row.time > call.started + LONGEST_CALL
        if (naming and not named) or (long_after and concurrent):
            return "other"
        if other := next(iter(naming if named else concurrent), None):
            self.unsure[row.path] = f"call {other.key} ran at the same time, and may have changed it"
        elif call.outcome == "background" and row.time > (call.ended or 0) and not call.writes.complete:
            self.unsure[row.path] = "it changed while the call ran in the background"
        elif self._may_be_over(call, row):
            self.unsure[row.path] = "it changed again while the call may have been running in the background"
        elif long_after:
            self.unsure[row.path] = "it changed long after the call, which never reported its end"
        else:
            return "own"
        return "unsure"

    def _may_be_over(self, call: CallRow, row: Change) -> bool:
        """Nothing tells when a background job ends, so only its first write to a path is surely its own."""
        return call.outcome == "background" and self.database.changed_before(row, call.first)

    def _was_saved(self, path: str) -> bool:
        while path and path not in self._saved:
            path = path.rpartition("/")[0]
        return bool(path)

    @staticmethod
    def _names(call: CallRow, row: Change) -> bool:
        if call.writes.names(row.path) or (call.writes.git and is_in_git_dir(row.path)):
            return True
        made = row.before is None and row.after is not None and row.after.is_folder  # as by `mkdir -p`
        return made and any(inside(path, row.path) for path in call.writes.paths)

    def _could_make(self, call: CallRow, row: Change) -> bool:
        if call.outcome == "denied" or row.id <= call.first:
            return False
        if call.outcome != "finished" and row.time > call.started + LONGEST_CALL:
            return False
        if call.writes.complete:
            return self._names(call, row) and (call.outcome == "background" or call.last is None or row.id <= call.last)
        return call.last is None or row.id <= call.last

    @cached_property
    def files_before(self) -> dict[str, State]:
        return self.database.files_at(self.first)

    @cached_property
    def files_after(self) -> dict[str, State]:
        return self.database.files_at(self.last)

    def place(self, path: str) -> str:
        return os.path.join(self.root, path)

"""The net changes that one entry answers for, as `owners.py` has attributed them."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Literal

from rtk.core.paths import inside, upward
from rtk.safety.change import Change
from rtk.safety.save.checkpoint import owners
from rtk.safety.save.checkpoint.coverage import Coverage, is_by_product
from rtk.safety.save.checkpoint.database import CallRow, Database
from rtk.safety.save.checkpoint.restless import is_restless
from rtk.safety.save.checkpoint.state import TOO_LARGE, State, same

Owner = Literal["own", "other", "unsure", "unexpected"]


class Checkpoint:
    """`own` are the entry's changes, from the first state of each path to the last. Those in `unsure` may be
    another's, for the reason given. `others` happened meanwhile and are not the entry's. `unexpected` are sources
    that changed during a test run.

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
        is_waiting = call.kind == "shell" and call.outcome == "open" and owners.shell_start(call, database) is None
        self.call = call._replace(outcome="denied") if is_waiting else call
        self.first = max(call.first, since)
        self.last = database.latest if call.last is None else call.last
        self.unsaved = "" if self.call.outcome == "denied" else call.unsaved
        self._saved = {path[len(root) + 1 :] for path in saved if inside(path, root)}
        self.own: dict[str, Change] = {}
        self.others: dict[str, Change] = {}
        self.unexpected: dict[str, Change] = {}
        self.unsure: dict[str, str] = {}
        self.overlaps: set[str] = set()  # the keys of calls that may have made some of the same changes
        self._attribute(choose)

    def _attribute(self, choose: Callable[[list[Change]], list[Change]]) -> None:
        database, seq = self.database, self.call.seq
        rows = {row.id: row for row in database.changes_by(seq)}
        self._owned = set(rows)
        self._doubts = dict(database.query("SELECT change, reason FROM doubts WHERE entry = ?", seq))
        rows |= {row.id: row for row in (database.changes_maybe_by(seq) if self._doubts else ())}
        if self.call.kind == "shell":
            rows |= {row.id: row for row in database.changes_of_others(seq, self.call.first, self.last)}
        verdicts: dict[str, Owner] = {}
        net: dict[str, Change] = {}
        edited_since: set[str] = set()
        for row in choose([rows[number] for number in sorted(rows)]):
            owner = self._owner(row)
            if row.id <= self.first and owner != "other":
                self.unsure.pop(row.path, None)
                continue
            if owner == "other" and self._kind_of_owner(row) in ("edit", "undo"):
                if row.path in verdicts:
                    edited_since.add(row.path)
                continue  # it is known exactly, so the call's changes on one side of it can stand alone
            if verdicts.setdefault(row.path, owner) != owner or (row.path in edited_since and owner != "other"):
                verdicts[row.path] = "unsure"
                self.unsure.setdefault(row.path, "something else changed it during the call too")
            net[row.path] = row.since(net.get(row.path, row))
        for path, change in net.items():
            self._sort(change, verdicts[path])

    def _sort(self, change: Change, owner: Owner) -> None:
        path = change.path
        if same(change.before, change.after):
            self.unsure.pop(path, None)
        elif owner == "unexpected":
            self.unexpected[path] = change
        elif owner == "other" or self._is_noise(change):
            self.others[path] = change
            self.unsure.pop(path, None)
        else:
            self.own[path] = change

    def _is_noise(self, change: Change) -> bool:
        """A log that another may have written, or a file that has turned out to be rewritten all the time."""
        if change.path in self.unsure and is_by_product(change.path) and change.after:
            return True
        if self.call.kind != "shell" or not (change.before and change.after) or self._is_named(change):
            return False
        return is_restless(self.database, self._coverage, change)

    def _owner(self, row: Change) -> Owner:
        reason = self._doubts.get(row.id, "")
        if self.call.outcome == "denied":
            return "other"
        if not reason:
            is_claimed = row.id not in self._owned and self._was_saved(row.path) and self._is_outside(row)
            return "own" if row.id in self._owned or is_claimed else "other"
        if reason == owners.UNEXPECTED:
            return "own" if self._was_saved(row.path) else "unexpected"
        rivals = list(self.database.calls("seq IN (SELECT entry FROM doubts WHERE change = ?)", row.id))
        rivals = [rival for rival in rivals if rival.seq != self.call.seq]
        self.overlaps.update(rival.key for rival in rivals)
        if rivals and self._was_saved(row.path) and not any(owners.names(rival, row) for rival in rivals):
            return "own"
        self.unsure[row.path] = reason
        return "unsure"

    def _is_outside(self, row: Change) -> bool:
        return self._kind_of_owner(row) == "outside"

    def _kind_of_owner(self, row: Change) -> str:
        query = "SELECT kind FROM entries WHERE seq = ?"
        return "".join(kind for (kind,) in self.database.query(query, self.database.owner_of(row.id)))

    def _is_named(self, change: Change) -> bool:
        return owners.names(self.call, change) or self._was_saved(change.path)

    def _was_saved(self, path: str) -> bool:
        return bool(self._saved) and not self._saved.isdisjoint(upward(path))

    @cached_property
    def _coverage(self) -> Coverage:
        return Coverage(self.root, self._env)

    @cached_property
    def unseen(self) -> list[str]:
        """The folders that are too large to list, where the call may have written."""
        call = self.call
        if call.kind != "shell" or call.outcome == "denied":
            return []
        folders: list[str] = call.details.get("unseen", [])
        if not call.writes.complete:
            return folders
        named = call.writes.paths
        return [each for each in folders if call.writes.names(each) or any(inside(path, each) for path in named)]

    def place(self, path: str) -> str:
        return os.path.join(self.root, path)


def unseen_folders(gaps: Mapping[str, State]) -> list[str]:
    return sorted(path for path, state in gaps.items() if state.is_closed and state.size == TOO_LARGE)

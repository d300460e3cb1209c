"""Edits and undos do not scan. So what the user saved before one is found after it, and has to be placed before it."""

from __future__ import annotations

import math
import os
import time
from functools import cached_property

from rtk.core import calls
from rtk.safety.change import Change
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.save.checkpoint.schema import Author, CallRow
from rtk.safety.save.checkpoint.state import State, tick_of


class FoundLate:
    """For one batch of changes that are no call's."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._made: dict[int, int] = {}  # the `outside` entry before each edit or undo

    @cached_property
    def _last_scan(self) -> tuple[int, float]:
        query = "SELECT seq, ended FROM entries WHERE kind IN ('shell', 'prompt') AND ended ORDER BY seq DESC LIMIT 1"
        seq, ended = self._database.query(query).fetchone() or (0, 0.0)
        return seq, ended

    @cached_property
    def _unscanned(self) -> list[CallRow]:
        """Oldest first."""
        return list(self._database.calls("seq > ? AND kind IN ('edit', 'undo')", self._last_scan[0]))[::-1]

    @cached_property
    def _arrivals(self) -> dict[tuple[int, int, int], int]:
        """An edit of a file that the user has renamed finds the new name alone. The old name joins that entry."""
        entries = self._database.calls("seq > ? AND kind = 'outside'", self._last_scan[0])
        changes = ((entry.seq, change) for entry in entries for change in self._database.changes_by(entry.seq))
        return {_identity(change.after): seq for seq, change in changes if change.after and not change.before}

    def entry_for(self, change: Change) -> int:
        """The `seq` of an entry before the first edit or undo that began after the change; 0 if there is none."""
        if change.before and not change.after and (arrival := self._arrivals.get(_identity(change.before))):
            return arrival
        tick = tick_of(int(change.time % 1 * 1e9)) / 1e9
        if change.time < self._last_scan[1] - tick:  # the date of a file in a moved folder says nothing
            return 0
        follower = next((entry for entry in self._unscanned if change.time < entry.started - tick), None)
        if follower is None or self._has_changed_since(change.path, follower):
            return 0
        if follower.seq not in self._made:
            seq = self._database.add_entry("outside", calls.new_id(), Author(), "", {})
            self._database.update_entry(seq, started=change.time, position=math.nextafter(follower.order, 0))
            self._made[follower.seq] = seq
        return self._made[follower.seq]

    def _has_changed_since(self, path: str, entry: CallRow) -> bool:
        """A file's changes stay in the order in which they were logged."""
        query = "SELECT 1 FROM changes WHERE path = ? AND id > ?"
        return bool(self._database.number(query, os.fsencode(path), entry.first))

    def end(self) -> None:
        for seq in self._made.values():
            self._database.update_entry(seq, outcome="finished", ended=time.time(), last=self._database.latest)


def _identity(state: State) -> tuple[int, int, int]:
    return state.inode, state.size, state.mtime

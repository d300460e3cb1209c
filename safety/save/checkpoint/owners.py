"""Which entry of the history a change belongs to. A scan sees when a file changed, not who changed it."""

from __future__ import annotations

import os
import time
from typing import NamedTuple

from rtk.core import calls
from rtk.core.paths import inside
from rtk.safety.change import Change
from rtk.safety.save.checkpoint.coverage import Coverage, is_in_git_dir
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.save.checkpoint.found_late import FoundLate
from rtk.safety.save.checkpoint.restless import is_restless
from rtk.safety.save.checkpoint.schema import LONGEST_CALL, Author, CallRow
from rtk.safety.save.checkpoint.state import tick_of

UNEXPECTED = "it changed during a test run, which is not expected to edit sources"
LONG_AFTER = "it changed long after the call, which never reported its end"
_MOST_CONCURRENT = 500  # entries back to which a call may still be running
_DAY = 86400
_ONE_OUTSIDE_ENTRY = 60  # seconds for which further changes join it


class Verdict(NamedTuple):
    """`owner` is None for a change that is no call's. `doubts` are the calls that may have made it, with the reason."""

    owner: CallRow | None = None
    doubts: tuple[tuple[CallRow, str], ...] = ()


def at_the_same_time(other: CallRow) -> str:
    return f"call {other.key} ran at the same time, and may have changed it"


def names(call: CallRow, row: Change) -> bool:
    if call.writes.git and is_in_git_dir(row.path):
        return True
    if not call.writes.paths:
        return False
    made = row.before is None and row.after is not None and row.after.is_folder  # as by `mkdir -p`
    return call.writes.names(row.path) or (made and any(inside(path, row.path) for path in call.writes.paths))


def shell_start(call: CallRow, database: Database) -> float | None:
    """When the shell of a call that is still open took its record. None if it is known not to have started."""
    opened = calls.with_id(call.key, database.env)
    if opened is None:
        return call.shell_started
    if mark := opened.own_file("taken"):
        try:
            return os.lstat(mark).st_mtime
        except OSError:
            return call.shell_started
    record = opened.read()
    return None if record and opened.was_denied(record) else call.shell_started


def _may_reach(call: CallRow, change: int) -> bool:
    return call.last is None or change <= call.last or call.outcome == "background"


class Owners:
    """For one batch of changes."""

    def __init__(self, database: Database, coverage: Coverage) -> None:
        self._database, self._coverage = database, coverage
        self._outside = 0
        self._late = FoundLate(database)
        self._calls: list[CallRow] = []
        self._edits: list[CallRow] = []
        self._inodes: dict[int, set[int]] = {}  # by call: of the files that it names, which may have other names too

    def log(self, changes: list[Change]) -> None:
        """Changes that a scan has just found."""
        if not changes:
            return
        database, latest = self._database, self._database.latest
        for change in changes:
            change.id = latest + 1
        self._find_calls(changes, latest + 1)
        verdicts = {change: self._verdict(change) for change in changes}
        early = [change for change in changes if any(self._is_before(call, change) for call in self._calls)]
        ordered = list(dict.fromkeys([*early, *changes]))
        database.log(ordered, [self._seq_of(verdicts[change], change) for change in ordered])
        self._note_doubts(verdicts)
        for call in self._calls:
            self._begin_after(call, early)

    def adopt(self, changes: list[Change]) -> None:
        """Logged changes that have no owner yet. Those that are no call's stay so."""
        if not changes:
            return
        self._find_calls(changes, changes[0].id, every_call=True)
        every_call = self._calls
        for change in changes:
            self._calls = [call for call in every_call if call.first < change.id and _may_reach(call, change.id)]
            verdict = self._verdict(change)
            owner = verdict.owner or next((call for call, _ in verdict.doubts), None)
            if owner:
                self._database.query("UPDATE changes SET entry = ? WHERE id = ?", owner.seq, change.id)
            self._note_doubts({change: verdict})

    def judge_again(self, changes: list[Change]) -> None:
        """Logged changes, once more is known of a call that may have made them."""
        if not changes:
            return
        database = self._database
        self._find_calls(changes, changes[0].id)
        verdicts = {change: self._verdict(change) for change in changes}
        outside = {
            seq
            for (seq,) in database.query("SELECT seq FROM entries WHERE kind = 'outside' AND last >= ?", changes[0].id)
        }
        for change, verdict in verdicts.items():
            if verdict.owner or database.owner_of(change.id) not in outside:
                database.query("UPDATE changes SET entry = ? WHERE id = ?", self._seq_of(verdict, change), change.id)
            database.query("DELETE FROM doubts WHERE change = ?", change.id)
        self._note_doubts(verdicts)
        drop_empty_outside_entries(database, changes[0].id)

    def _begin_after(self, call: CallRow, early: list[Change]) -> None:
        """A call begins when its shell starts."""
        last = max((change.id for change in early if self._is_before(call, change)), default=0)
        if last and not self._database.number("SELECT 1 FROM changes WHERE entry = ? AND id < ?", call.seq, last):
            self._database.update_entry(call.seq, first=last)

    def _find_calls(self, changes: list[Change], first: int, every_call: bool = False) -> None:
        database = self._database
        oldest = 0 if every_call else database.number("SELECT max(seq) FROM entries") - _MOST_CONCURRENT
        in_range = "seq > ? AND first < ? AND (last IS NULL OR last >= ? OR outcome = 'background')"
        self._calls, self._edits = [], []
        for call in database.calls(f"{in_range} AND outcome != 'denied'", oldest, changes[-1].id, first):
            if call.kind == "edit" and call.outcome == "open":
                self._edits.append(call)
            elif call.kind == "shell" and call.outcome != "open":
                self._calls.append(call)
            elif call.kind == "shell":
                started = shell_start(call, database)
                details = {**call.details, "shell_started": float("inf") if started is None else started}
                self._calls.append(call._replace(details=details))
        self._inodes = {
            call.seq: {row.after.inode for row in changes if row.after and names(call, row)}
            for call in self._calls
            if call.writes.paths
        }

    def _seq_of(self, verdict: Verdict, change: Change) -> int:
        if verdict.owner:
            return verdict.owner.seq
        if not verdict.doubts and (earlier := self._late.entry_for(change)):
            return earlier
        self._outside = self._outside or outside_entry(self._database)
        return self._outside

    def _note_doubts(self, verdicts: dict[Change, Verdict]) -> None:
        rows = ((call.seq, change.id, reason) for change, each in verdicts.items() for call, reason in each.doubts)
        self._database.query_each("REPLACE INTO doubts VALUES (?, ?, ?)", rows)
        self._late.end()
        if self._outside:
            self._database.end_entry(self._outside)

    def _verdict(self, row: Change) -> Verdict:
        able = [call for call in self._calls if self._could_make(call, row)]
        naming = [call for call in able if self._names(call, row)]
        if not able or (not naming and self._is_anothers(row, able)):
            return Verdict()
        if not naming and any(call.details.get("tests") for call in able) and self._coverage.is_source(row.path):
            others = [call for call in able if not call.details.get("tests")]
            if not others:
                return Verdict(None, tuple((call, UNEXPECTED) for call in able))
            able = others
        running = [call for call in able if not self._is_long_after(call, row)]
        if not running:
            return Verdict(None, tuple((call, LONG_AFTER) for call in able))
        claimants = [call for call in naming if call in running and not self._may_be_over(call, row)] or running
        if len(claimants) > 1:
            rivals = [claimants[1], *[claimants[0]] * (len(claimants) - 1)]
            return Verdict(claimants[0], tuple(zip(claimants, map(at_the_same_time, rivals), strict=True)))
        reason = self._doubt_of_background(claimants[0], row)
        return Verdict(claimants[0], ((claimants[0], reason),) if reason else ())

    def _is_anothers(self, row: Change, able: list[CallRow]) -> bool:
        agents = {(call.session, call.agent) for call in able}
        edits = (edit for edit in self._edits if (edit.session, edit.agent) not in agents)
        is_being_edited = any(row.time < edit.started + LONGEST_CALL and names(edit, row) for edit in edits)
        return is_being_edited or is_restless(self._database, self._coverage, row)

    def _names(self, call: CallRow, row: Change) -> bool:
        return names(call, row) or (row.after is not None and row.after.inode in self._inodes.get(call.seq, ()))

    def _could_make(self, call: CallRow, row: Change) -> bool:
        if row.id <= call.first or self._is_before(call, row):
            return False
        is_in_range = call.last is None or row.id <= call.last
        if call.outcome != "finished" and row.time > call.started + _DAY:
            return False
        if not call.writes.complete:
            return is_in_range
        goes_on = call.outcome == "background" and not self._is_long_after(call, row)
        return (is_in_range or goes_on) and self._names(call, row)

    @staticmethod
    def _is_before(call: CallRow, row: Change) -> bool:
        """Whether it changed while the call waited for approval. An older date is that of a file in a moved folder."""
        if call.shell_started == float("inf"):
            return True
        tick = tick_of(int(row.time % 1 * 1e9)) / 1e9
        return (bool(call.unsaved) or call.started < row.time) and row.time < call.shell_started - tick

    @staticmethod
    def _is_long_after(call: CallRow, row: Change) -> bool:
        return call.outcome != "finished" and row.time > call.shell_started + LONGEST_CALL

    def _may_be_over(self, call: CallRow, row: Change) -> bool:
        """Nothing tells when a background job ends, so only its first write to a path is surely its own."""
        query = "SELECT 1 FROM changes WHERE path = ? AND id > ? AND id < ?"
        return call.outcome == "background" and bool(
            self._database.number(query, os.fsencode(row.path), call.first, row.id)
        )

    def _doubt_of_background(self, call: CallRow, row: Change) -> str:
        if call.outcome == "background" and row.time > (call.ended or 0) and not call.writes.complete:
            return "it changed while the call ran in the background"
        if self._may_be_over(call, row):
            return "it changed again while the call may have been running in the background"
        return ""


def outside_entry(database: Database) -> int:
    """The entry for what no call has changed. The caller ends it."""
    newest = next(database.calls(), None)
    if newest and newest.kind == "outside" and 0 <= time.time() - newest.started < _ONE_OUTSIDE_ENTRY:
        # Joining moves it to the end of the order, so it must be there already. An earlier call may have ended since.
        later = "SELECT 1 FROM entries WHERE seq > ? AND position > ?"
        if not database.number(later, newest.seq - _MOST_CONCURRENT, newest.order):
            return newest.seq
    return database.add_entry("outside", calls.new_id(), Author(), "", {})


def drop_empty_outside_entries(database: Database, since: int) -> None:
    """Those that ended with the change `since` or later, and have lost all their changes to other entries."""
    recent = database.number("SELECT max(seq) FROM entries") - _MOST_CONCURRENT
    empty = "NOT EXISTS (SELECT 1 FROM changes WHERE entry = seq)"
    database.query(f"DELETE FROM entries WHERE seq > ? AND kind = 'outside' AND last >= ? AND {empty}", recent, since)

"""From version 1 of a project's database, where a call was a range of changes and a digest was part of a SHA-256."""

from __future__ import annotations

import contextlib
import json
import os
import time

from rtk.core.git_files import common_dir, git_dir
from rtk.safety.change import Change
from rtk.safety.save.checkpoint import coverage, schema
from rtk.safety.save.checkpoint.coverage import Coverage
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.save.checkpoint.files import HELD, QUEUED, Row
from rtk.safety.save.checkpoint.owners import Owners
from rtk.safety.save.checkpoint.scanner import OBJECTS_DUE, RULES
from rtk.safety.save.checkpoint.state import EMPTY, ENTERED, FOREIGN, WAITING, State, digest_of, packed, unpacked

_OLD_TABLES = ("files", "changes", "calls")
_FOR_ALL_FILES = 2  # seconds; see `_move_files`


def from_version_1(database: Database) -> None:
    """Inside a transaction."""
    latest = database.latest
    for table in _OLD_TABLES:
        database.query(f"ALTER TABLE {table} RENAME TO old_{table}")
    for statement in schema.STATEMENTS:
        database.query(statement)
    states = _States(database)
    _move_files(database, states)
    _move_calls(database)
    _move_changes(database, states, latest)
    for table in _OLD_TABLES:
        database.query(f"DROP TABLE old_{table}")
    database.set(RULES, "changed")  # more folders are entered now
    root = database.setting("root")
    if own := root and git_dir(root):
        database.set(OBJECTS_DUE, common_dir(own).removeprefix(f"{root}/"))


class _States:
    """Gives states their new digests. The old names of the contents go with the next pruning."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._digests: dict[bytes, bytes] = {}

    def converted(self, path: str, data: bytes | None) -> State | None:
        if data is None:
            return None
        state = unpacked(data)
        if state.is_closed and not coverage.is_regenerable(path, is_folder=True):
            return state._replace(size=FOREIGN)
        if not state.is_stored:
            return state
        if state.content not in self._digests:
            self._digests[state.content] = self._renamed(state.content) if state.size else EMPTY
        return state._replace(content=self._digests[state.content])

    def _renamed(self, old: bytes) -> bytes:
        contents = self._database.contents
        try:
            new = digest_of(contents.read(old))
        except OSError:  # it has been pruned
            return old
        self._database.query(
            "INSERT OR IGNORE INTO contents SELECT ?, chunked, data FROM contents WHERE digest = ?", new, old
        )
        if self._database.writable:
            with contextlib.suppress(FileNotFoundError, FileExistsError):
                os.link(contents.sealed_file(old), contents.sealed_file(new))
        return new


def _move_files(database: Database, states: _States) -> None:
    """The copy of a large project is stored anew, from git's objects, unless a call that is open may need it."""
    is_needed = bool(database.number("SELECT 1 FROM old_calls WHERE last IS NULL"))
    deadline = time.monotonic() + _FOR_ALL_FILES
    rows = []
    for raw, data in database.query("SELECT path, state FROM old_files").fetchall():
        path, state = os.fsdecode(raw), unpacked(data)
        if is_needed or not state.is_stored or coverage.is_in_git_dir(path) or time.monotonic() < deadline:
            state = states.converted(path, data) or state
        else:
            state = state._replace(content=WAITING)
        if not (state.is_held or state.is_folder):  # the limits are higher now
            state = state._replace(content=WAITING)
        rows.append(Row(path, state, state.size * state.is_stored, QUEUED + 1 if state.content == WAITING else HELD))
        if state.content == ENTERED:
            database.current.set_listing(path, [])
    database.current.update(rows)
    if rows:
        database.current.set_listing("", [])


def _move_calls(database: Database) -> None:
    rows = []
    for key, session, text, started, first, ended, last, outcome in database.query(
        "SELECT * FROM old_calls ORDER BY rowid"
    ):
        details = json.loads(text)
        command = details.pop("command").encode(errors="replace").decode()
        position = ended if outcome == "finished" and ended else started
        rows.append((key, session, command, json.dumps(details), started, ended, position, first, last, outcome))
    insert = "INSERT INTO entries VALUES (NULL, ?, 'shell', '', ?, '', 0, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, '')"
    database.query_each(insert, rows)


def _move_changes(database: Database, states: _States, latest: int) -> None:
    """Their IDs stay, since undo records name them. What was no call's is not listed, as it was not before."""
    changes = []
    for number, raw, old, new, when, by_rtk in database.query("SELECT * FROM old_changes ORDER BY id").fetchall():
        path = os.fsdecode(raw)
        change = Change(path, states.converted(path, old), states.converted(path, new), when, number)
        row = (number, raw, packed(change.before), packed(change.after), when, schema.NOBODY)
        database.query("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)", *row)
        if not by_rtk:
            changes.append(change)
    database.query("DELETE FROM sqlite_sequence WHERE name = 'changes'")
    database.query("INSERT INTO sqlite_sequence VALUES ('changes', ?)", latest)
    Owners(database, Coverage(database.setting("root"), database.env)).adopt(changes)

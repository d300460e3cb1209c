"""A project's history: one SQLite file in `undo/checkpoints-v1`. `schema.py` describes its tables.

A scan is one transaction, so a kill or a full disk leaves the earlier state whole.
"""

from __future__ import annotations

import json
import os
import re
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, cast

from rtk.core.files import Locked
from rtk.core.paths import inside, private_dir, resolved
from rtk.safety import sealed, sequence, stores
from rtk.safety.change import Change
from rtk.safety.save.checkpoint import schema
from rtk.safety.save.checkpoint.connection import Connection
from rtk.safety.save.checkpoint.contents import Contents
from rtk.safety.save.checkpoint.files import Files
from rtk.safety.save.checkpoint.objects import HeldObjects
from rtk.safety.save.checkpoint.schema import Author, Kind, Outcome
from rtk.safety.save.checkpoint.schema import CallRow as CallRow
from rtk.safety.save.checkpoint.state import State, packed, unpacked
from rtk.safety.writes import Writes

_NETWORK_FILE_SYSTEMS = re.compile(r"nfs\d?|cifs|smb.*|afp.*|afs|ceph|lustre|gpfs|9p|fuse\.(sshfs|glusterfs|rclone)")


class Database(Connection):
    def __init__(self, name: str, env: Mapping[str, str], create: bool = False, patience: float = 10) -> None:
        self.name, self.env = name, env
        self.file = f"{stores.checkpoints(env)}/{name}.db"
        if create:
            private_dir(stores.CHECKPOINTS, env)
        self.writable = os.access(stores.checkpoints(env), os.W_OK)
        self._sql = self._connect(create, patience)
        self.inode = os.stat(self.file).st_ino
        self.objects = HeldObjects(stores.held_objects(name, env))
        self.contents = Contents(self.query, f"{sealed.folder(env)}/{name}", self.objects)
        self.current = Files(self)
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    def _connect(self, create: bool, patience: float) -> sqlite3.Connection:
        mode = "rwc" if create else "rw" if self.writable else "ro"
        if not (self.writable or os.path.exists(f"{self.file}-wal")):
            mode += "&immutable=1"  # or SQLite would have to make its log
        address = re.sub("[%?#]", lambda found: f"%{ord(found[0]):02x}", self.file)
        return sqlite3.connect(
            f"file:{address}?mode={mode}", patience, isolation_level=None, check_same_thread=False, uri=True
        )

    def _prepare(self, create: bool) -> None:
        version = self.number("PRAGMA user_version")
        if version > schema.VERSION:
            raise sqlite3.OperationalError("it was written by a newer rtk")
        if version == 0 and create:
            self._create()
        self._sql.executescript(
            "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 256; PRAGMA journal_size_limit = 600000"
        )
        if version == 1:
            self._migrate()

    def _create(self) -> None:
        folder = stores.checkpoints(self.env)
        journal = "TRUNCATE" if _is_on_the_network(folder) else "WAL"  # a WAL needs all its users on one machine
        with Locked(folder):  # SQLite does not wait for another that sets the journal's mode
            self._sql.executescript(f"PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = {journal}")
            with self.transaction():
                if not self.number("PRAGMA user_version"):
                    for statement in schema.STATEMENTS:
                        self.query(statement)

    def _migrate(self) -> None:
        from rtk.safety.save.checkpoint.migration import from_version_1  # seldom needed

        if not self.writable:  # in a sandbox, a copy has to do
            copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            self._sql.backup(copy)
            self._sql.close()
            self._sql = copy
        with self.transaction():
            if self.number("PRAGMA user_version") == 1:
                from_version_1(cast("Any", self))

    def close(self) -> None:
        self.objects.close()
        self._sql.close()

    # Files and their contents

    def state(self, path: str) -> State | None:
        """As last seen."""
        return self.current.get(path)

    def files(self) -> dict[str, State]:
        return self.current.under("")

    def state_at(self, path: str, change: int) -> State | None:
        """Just after that change."""
        later = self._changes("path = ? AND id > ? ORDER BY id LIMIT 1", os.fsencode(path), change)
        if later:
            return later[0].before
        return self.state(path) or next((row.after for row in reversed(self.changes_of(path))), None)

    def files_at(self, change: int, under: str = "") -> dict[str, State]:
        """A folder just after that change. After pruning, only folders and git's files are sure to be right."""
        files = self.current.under(under)
        top = os.fsencode(under)
        within = "(? = x'' OR path = ? OR (path > ? AND path < ?))"
        for row in self._changes(f"id > ? AND {within} ORDER BY id DESC", change, top, top, top + b"/", top + b"0"):
            if row.before:
                files[row.path] = row.before
            else:
                files.pop(row.path, None)
        return files

    def content(self, digest: bytes) -> bytes:
        return self.contents.read(digest)

    def bytes_of(self, state: State) -> bytes:
        """Its size shows whether git had converted the file in a way that the checkpoint did not know of."""
        data = self.content(state.content)
        if len(data) != state.size and not state.is_link:
            raise OSError(5, "only git's converted form of it is held")
        return data

    def object_stores(self, git_dir: str) -> list[str]:
        """Folders laid out like `.git/objects`, with all that is held of this repository's objects."""
        folder = self.objects.folder_for(git_dir)
        return [folder] if os.path.isdir(folder) else []

    # Changes

    @property
    def latest(self) -> int:
        return self.number("SELECT seq FROM sqlite_sequence WHERE name = 'changes'")

    def log(self, changes: list[Change], owners: Iterable[int]) -> None:
        """The changes get their IDs."""
        for number, change in enumerate(changes, self.latest + 1):
            change.id = number
        rows = (
            (each.id, os.fsencode(each.path), packed(each.before), packed(each.after), each.time, owner)
            for each, owner in zip(changes, owners, strict=False)
        )
        self.query_each("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)", rows)

    def _changes(self, condition: str, *values: object) -> list[Change]:
        rows = self.query(f"SELECT path, before, after, time, id FROM changes WHERE {condition}", *values)
        return [
            Change(os.fsdecode(path), before and unpacked(before), after and unpacked(after), when, number)
            for path, before, after, when, number in rows
        ]

    def changes(self, first: int, last: int | None = None) -> list[Change]:
        """Those after `first`, without rtk's bookkeeping."""
        return self._changes("id > ? AND id <= ? AND +entry > 0 ORDER BY id", first, 2**62 if last is None else last)

    def changes_by(self, seq: int) -> list[Change]:
        return self._changes("entry = ? ORDER BY id", seq)

    def changes_of(self, path: str) -> list[Change]:
        return self._changes("path = ? AND +entry > 0 ORDER BY id", os.fsencode(path))

    def changes_around(self, change: Change, most: int) -> list[Change]:
        """The closest changes to its path, on either side."""
        values = (os.fsencode(change.path), change.id, most)
        earlier = self._changes("path = ? AND id < ? AND +entry > 0 ORDER BY id DESC LIMIT ?", *values)
        return earlier + self._changes("path = ? AND id > ? AND +entry > 0 ORDER BY id LIMIT ?", *values)

    def changes_of_others(self, seq: int, first: int, last: int) -> list[Change]:
        return self._changes("id > ? AND id <= ? AND +entry NOT IN (0, ?) ORDER BY id", first, last, seq)

    def changes_by_shells_or_outside(self, first: int, last: int) -> list[Change]:
        """Those whose owner was inferred, as opposed to named."""
        inferred = "(SELECT kind IN ('shell', 'outside') FROM entries WHERE seq = entry)"
        return self._changes(f"id > ? AND id <= ? AND {inferred} ORDER BY id", first, last)

    def changes_maybe_by(self, seq: int) -> list[Change]:
        return self._changes("id IN (SELECT change FROM doubts WHERE entry = ?) ORDER BY id", seq)

    def owner_of(self, change: int) -> int:
        return self.number("SELECT entry FROM changes WHERE id = ?", change)

    # Entries

    def calls(self, condition: str = "1", *values: object) -> Iterator[CallRow]:
        """Entries of all kinds, newest first."""
        for row in self.query(f"SELECT * FROM entries WHERE {condition} ORDER BY seq DESC", *values):
            details, tests = json.loads(row[8]), json.loads(row[16] or "[]")
            yield CallRow._make((*row[:8], details, *row[9:16], tests, row[17], Writes(*details.get("writes", ()))))

    def call(self, key: str) -> CallRow | None:
        return next(self.calls("key = ?", key), None)

    def add_entry(self, kind: Kind, key: str, author: Author, command: str, details: Mapping[str, object]) -> int:
        """It is open, and begins now. Returns its `seq`."""
        prompt = 0
        if author.session and kind != "prompt":
            newest = "FROM entries WHERE session = ? AND client = ? ORDER BY seq DESC LIMIT 1"
            prompt = self.number(
                f"SELECT CASE kind WHEN 'prompt' THEN seq ELSE prompt END {newest}", author.session, author.client
            )
        text = command.encode(errors="replace").decode()  # SQLite takes no half of a surrogate pair
        row = (key, kind, *author, prompt, text, _json(details), time.time(), sequence.next_stamp(self.env))
        insert = (
            "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?, NULL, 'open', NULL, NULL, '')"
        )
        return self.query(insert, *row, self.latest).lastrowid or 0

    def end_entry(self, seq: int, outcome: Outcome = "finished") -> None:
        last = None if outcome == "background" else self.latest
        self.update_entry(seq, outcome=outcome, ended=time.time(), last=last, position=sequence.next_stamp(self.env))

    def update_entry(self, seq: int, **columns: object) -> None:
        values = [_json(value) if isinstance(value, dict | list) else value for value in columns.values()]
        self.query(f"UPDATE entries SET {', '.join(f'{name} = ?' for name in columns)} WHERE seq = ?", *values, seq)

    def forget(self, keys: Iterable[str]) -> None:
        """Delete these entries, and all that only they needed."""
        from rtk.safety.save.checkpoint.retention import forget  # no hook needs it before it answers

        forget(cast("Any", self), keys)


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _is_on_the_network(folder: str) -> bool:
    if os.stat(folder).st_dev == os.stat("/usr").st_dev:
        return False
    import psutil  # slow to import

    place = resolved(folder)
    mounts = [mount for mount in psutil.disk_partitions(all=True) if inside(place, mount.mountpoint)]
    closest = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    return bool(closest and _NETWORK_FILE_SYSTEMS.fullmatch(closest.fstype))

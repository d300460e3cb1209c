"""A project's checkpoints: one SQLite file in `undo/checkpoints-v1`.

`files` is the project as last seen, `changes` how it got there, and a call is a range of `changes`. A scan is one
transaction, so a kill or a full disk leaves the earlier state whole.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from rtk.core.files import Locked, write_atomically
from rtk.core.paths import private_dir
from rtk.safety import sealed, stores
from rtk.safety.change import Change
from rtk.safety.save.checkpoint.state import EMPTY, WAITING, State, digest_of, packed, unpacked
from rtk.safety.writes import Writes

_SCHEMA = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, state BLOB) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS contents (digest BLOB UNIQUE, chunked INTEGER, data BLOB);
CREATE TABLE IF NOT EXISTS changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB, before BLOB, after BLOB, time REAL, by_rtk INTEGER
);
CREATE TABLE IF NOT EXISTS calls (
    key TEXT UNIQUE, session TEXT, details TEXT, started REAL, first INTEGER, ended REAL, last INTEGER, outcome TEXT
);
CREATE INDEX IF NOT EXISTS calls_by_start ON calls (started);
PRAGMA user_version = 1;
COMMIT;
"""
_SMALLEST_CHUNK, _LARGEST_CHUNK = 2 << 10, 64 << 10
_BOUNDARY = re.compile(rb"\xa5[\x00-\x1f]")  # occurs by chance in the object IDs of git's index
_DIGEST = 20
LONGEST_CALL = 600  # seconds; no client waits longer

Outcome = Literal["open", "finished", "background", "unreported", "denied"]


class CallRow(NamedTuple):
    """The call owns the changes after `first`, up to `last` once that is known. `outcome` is one of:

    open        nothing has been heard since it began
    finished    its after-hook has run
    background  its after-hook has run, and it goes on
    unreported  its session has begun another call
    denied      the same, and no shell had started by then
    """

    key: str
    session: str
    command: str
    writes: Writes
    names: list[str]  # of all the checkpoints that the call has
    started: float
    first: int
    ended: float | None
    last: int | None
    outcome: Outcome


class Database:
    def __init__(self, name: str, env: Mapping[str, str], create: bool = False, patience: float = 10) -> None:
        self.name = name
        self.file = f"{stores.checkpoints(env)}/{name}.db"
        self._sealed = f"{sealed.folder(env)}/{name}"
        if create:
            private_dir(stores.CHECKPOINTS, env)
        self.writable = os.access(stores.checkpoints(env), os.W_OK)
        mode = "rwc" if create else "rw" if self.writable else "ro"
        if not (self.writable or os.path.exists(f"{self.file}-wal")):
            mode += "&immutable=1"  # or SQLite would have to make its log
        address = re.sub("[%?#]", lambda found: f"%{ord(found[0]):02x}", self.file)
        self._sql = sqlite3.connect(
            f"file:{address}?mode={mode}", patience, isolation_level=None, check_same_thread=False, uri=True
        )
        if create and not self._one("PRAGMA user_version"):
            with Locked(stores.checkpoints(env)):  # SQLite does not wait for another that sets the journal's mode
                self._sql.executescript(f"PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; {_SCHEMA}")
        self._sql.executescript(
            "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 128; PRAGMA journal_size_limit = 600000"
        )
        self.inode = os.stat(self.file).st_ino

    def close(self) -> None:
        self._sql.close()

    def empty_log(self) -> None:
        """Both steps wait for the disk: the second begins the next log."""
        self._sql.execute("PRAGMA wal_checkpoint(PASSIVE)")
        self.set("emptied", str(time.time()))

    def _one(self, query: str, *values: object) -> int:
        row = self._sql.execute(query, values).fetchone()
        return int(row[0]) if row else 0

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        self._sql.execute("BEGIN IMMEDIATE")
        try:
            yield
            self._sql.execute("COMMIT")
        finally:
            if self._sql.in_transaction:
                self._sql.execute("ROLLBACK")

    @property
    def version(self) -> int:
        """It changes when another connection has written."""
        return self._one("PRAGMA data_version")

    def setting(self, name: str) -> str:
        row = self._sql.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
        return os.fsdecode(row[0]) if row else ""

    def set(self, name: str, value: str) -> None:
        self._sql.execute("REPLACE INTO settings VALUES (?, ?)", (name, os.fsencode(value)))

    def files(self) -> dict[str, State]:
        return {os.fsdecode(path): unpacked(state) for path, state in self._sql.execute("SELECT * FROM files")}

    def files_at(self, change: int) -> dict[str, State]:
        """The project just after that change. After pruning, only its folders and git's files are sure to be right."""
        files = self.files()
        for row in reversed(self.changes(change, by_rtk=True)):
            if row.before:
                files[row.path] = row.before
            else:
                files.pop(row.path, None)
        return files

    def update(self, states: Mapping[str, State | None]) -> None:
        rows = sorted((os.fsencode(path), packed(state)) for path, state in states.items())
        self._sql.executemany("REPLACE INTO files VALUES (?, ?)", (row for row in rows if row[1]))
        self._sql.executemany("DELETE FROM files WHERE path = ?", (row[:1] for row in rows if not row[1]))

    def log(self, changes: Iterable[Change], by_rtk: bool) -> None:
        rows = ((os.fsencode(c.path), packed(c.before), packed(c.after), c.time, by_rtk) for c in changes)
        self._sql.executemany("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?)", rows)

    @property
    def latest(self) -> int:
        return self._one("SELECT seq FROM sqlite_sequence WHERE name = 'changes'")

    def changes(self, first: int, last: int | None = None, by_rtk: bool = False) -> list[Change]:
        query = "SELECT path, before, after, time, id FROM changes WHERE id > ? AND id <= ? AND by_rtk <= ? ORDER BY id"
        return [
            Change(os.fsdecode(path), before and unpacked(before), after and unpacked(after), when, number)
            for path, before, after, when, number in self._sql.execute(
                query, (first, 2**62 if last is None else last, by_rtk)
            )
        ]

    def changed_before(self, row: Change, first: int) -> bool:
        """Whether the path had changed already, after the change `first`."""
        query = "SELECT 1 FROM changes WHERE id > ? AND id < ? AND path = ?"
        return bool(self._one(query, first, row.id, os.fsencode(row.path)))

    def begin_call(self, key: str, session: str, details: Mapping[str, object], now: float) -> None:
        row = (key, session, json.dumps(details, separators=(",", ":")), now, self.latest)
        self._sql.execute("INSERT INTO calls VALUES (?, ?, ?, ?, ?, NULL, NULL, 'open')", row)

    def end_call(self, key: str, outcome: Outcome, ended: float, last: int | None) -> None:
        self._sql.execute(
            "UPDATE calls SET ended = ?, last = ?, outcome = ? WHERE key = ?", (ended, last, outcome, key)
        )

    def release_files(self) -> None:
        """Give up the copy of the project as it is now. The next call there stores it again."""
        with self.transaction():
            held = {path: state for path, state in self.files().items() if state.is_stored and ".git/" not in path}
            self.update({path: state._replace(content=WAITING) for path, state in held.items()})

    def calls(self, condition: str = "1", *values: object) -> Iterator[CallRow]:
        """Newest first."""
        query = f"SELECT * FROM calls WHERE {condition} ORDER BY started DESC"
        for key, session, details, *rest in self._sql.execute(query, values):
            known = json.loads(details)
            writes = Writes(*known["writes"])
            yield CallRow(key, session, known["command"], writes, known["names"], *rest)

    def call(self, key: str) -> CallRow | None:
        return next(self.calls("key = ?", key), None)

    def store(self, data: bytes) -> bytes:
        """Returns the digest. A large file goes in chunks, so that an append or a new index entry costs one chunk."""
        if not data:
            return EMPTY
        if len(data) <= _LARGEST_CHUNK:
            return self._put(data)
        digests, view, at = [], memoryview(data), 0
        while at < len(data):
            found = _BOUNDARY.search(data, at + _SMALLEST_CHUNK, at + _LARGEST_CHUNK)
            end = found.end() if found else at + _LARGEST_CHUNK
            digests.append(self._put(view[at:end]))
            at = end
        digest = digest_of(data)
        self._sql.execute("INSERT OR IGNORE INTO contents VALUES (?, 1, ?)", (digest, b"".join(digests)))
        return digest

    def store_sealed(self, data: bytes) -> bytes:
        """For a file that a client denies to the model."""
        digest = digest_of(data)
        if data and not os.path.exists(path := f"{self._sealed}/{digest.hex()}"):
            os.makedirs(self._sealed, 0o700, exist_ok=True)
            write_atomically(path, data, 0o600, durable=False)
        return digest

    def seal(self, is_denied: Callable[[str], bool]) -> None:
        """Move all that was stored of these paths before a rule denied them."""
        states = list(self.files().items())
        for row in self.changes(0, by_rtk=True):
            states += [(row.path, state) for state in (row.before, row.after) if state]
        denied = {path for path in {path for path, _ in states} if is_denied(path)}
        self._sql.execute("PRAGMA secure_delete = ON")
        for digest in {state.content for path, state in states if path in denied and state.is_stored}:
            row = self._sql.execute("SELECT chunked, data FROM contents WHERE digest = ?", (digest,)).fetchone()
            if row is None:
                continue
            for each in [digest, *(_split(row[1]) if row[0] else ())]:  # another file may share a chunk
                self.store_sealed(self.content(each))
                self._sql.execute("DELETE FROM contents WHERE digest = ?", (each,))

    def wipe_log(self) -> None:
        self._sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _put(self, data: bytes | memoryview) -> bytes:
        digest = digest_of(data)
        if not self._one("SELECT 1 FROM contents WHERE digest = ?", digest):
            self._sql.execute("INSERT INTO contents VALUES (?, 0, ?)", (digest, zlib.compress(data, 1)))
        return digest

    def content(self, digest: bytes) -> bytes:
        if digest == EMPTY:
            return b""
        row = self._sql.execute("SELECT chunked, data FROM contents WHERE digest = ?", (digest,)).fetchone()
        if row is None:
            try:
                with open(f"{self._sealed}/{digest.hex()}", "rb") as file:
                    return file.read()
            except OSError:
                raise FileNotFoundError(
                    2, "its saved content has been pruned, or is hidden from this sandbox"
                ) from None
        try:
            return b"".join(map(self.content, _split(row[1]))) if row[0] else zlib.decompress(row[1])
        except zlib.error:
            raise OSError(5, "its saved content is damaged") from None

    def size_of(self, call: CallRow) -> int:
        """Bytes of what it replaced, as stored. Others may share some of them."""
        replaced = {row.before.content for row in self.changes(call.first, call.last) if row.before}
        replaced -= {row.after.content for row in self.changes(call.first, call.last) if row.after}
        return sum(map(self._stored_size, replaced))

    def _stored_size(self, digest: bytes) -> int:
        query = "SELECT length(data), CASE WHEN chunked THEN data END FROM contents WHERE digest = ?"
        size, listing = self._sql.execute(query, (digest,)).fetchone() or (0, None)
        return int(size) + sum(map(self._stored_size, _split(listing or b"")))

    def forget(self, keys: Iterable[str]) -> None:
        """Delete these calls, and all that only they needed."""
        with self.transaction():
            self._sql.executemany("DELETE FROM calls WHERE key = ?", ((key,) for key in keys))
            latest = self.latest
            recent = time.time() - LONGEST_CALL  # such a call may still report its end
            ranges = [
                (row.first, None if row.outcome != "finished" and row.started > recent else row.last)
                for row in self.calls()
            ]
            oldest = min((first for first, _ in ranges), default=latest)
            owned = bytearray(latest + 1 - oldest)
            for first, last in ranges:
                end = latest if last is None else last
                owned[first + 1 - oldest : end + 1 - oldest] = b"\1" * (end - first)
            self._sql.execute("DELETE FROM changes WHERE id <= ?", (oldest,))
            needed = {state.content for state in self.files().values()}
            for row in self.changes(oldest, by_rtk=True):
                states = [state for state in (row.before, row.after) if state]
                if owned[row.id - oldest] or ".git/" in row.path or any(state.is_folder for state in states):
                    needed.update(state.content for state in states)
                else:
                    self._sql.execute("DELETE FROM changes WHERE id = ?", (row.id,))
            for digest, listing in self._sql.execute("SELECT digest, data FROM contents WHERE chunked").fetchall():
                needed.update(_split(listing) if digest in needed else ())
            unused = [row for row in self._sql.execute("SELECT digest FROM contents") if row[0] not in needed]
            self._sql.executemany("DELETE FROM contents WHERE digest = ?", unused)
            for name in os.listdir(self._sealed) if os.path.isdir(self._sealed) else ():
                if name.isalnum() and bytes.fromhex(name) not in needed:
                    os.unlink(f"{self._sealed}/{name}")
        self.wipe_log()


def _split(listing: bytes) -> list[bytes]:
    return [listing[at : at + _DIGEST] for at in range(0, len(listing), _DIGEST)]

"""SQLite databases. One is a unit with its log and its journal, and a server may have it open."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import sqlite3
import time
from collections.abc import Iterator, Mapping
from urllib.parse import quote

from rtk.safety.save.checkpoint.sqlite_units import unit_of

MAGIC = b"SQLite format 3\0"
SUFFIXES = ("", "-wal", "-journal")  # the files that hold its content
INDEX = "-shm"  # SQLite makes this one again from the log

_PATIENCE = 5.0  # seconds to wait for another program's transaction
_HEADER = 100
_MEANINGFUL = (slice(56, 64), slice(68, 72))  # of the header: encoding, user version, application ID
_LOCKS = {"": (0x40000000, 512), INDEX: (120, 9)}  # the bytes that a connection locks, as start and length


def main_file(path: str) -> str:
    """The database that this path would belong to, going by its name."""
    return unit_of(path)[0]


def is_database(path: str) -> bool:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        return os.pread(descriptor, len(MAGIC), 0) == MAGIC
    except OSError:
        return False
    finally:
        os.close(descriptor)


def is_locked(path: str) -> bool:
    """Whether a connection has a lock on it. That shows even where its process is hidden, as in a sandbox."""
    for suffix, (start, length) in _LOCKS.items():
        try:
            with open(path + suffix, "r+b") as file:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, length, start)
        except BlockingIOError:
            return True
        except OSError:
            continue
    return False


def assemble(files: Mapping[str, bytes], path: str) -> bool:
    """Write a database from its files, by suffix, and fold its log and journal into it. False if it is damaged."""
    for suffix, data in files.items():
        with open(path + suffix, "wb") as file:
            file.write(data)
    try:
        with _connected(path) as connection:
            connection.execute("PRAGMA schema_version").fetchall()  # the first read rolls a journal back
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    except sqlite3.Error:
        return False
    return True


def fingerprint(assembled: str) -> bytes:
    """The same for two databases with the same pages. The header's counters change with no change of content."""
    with open(assembled, "rb") as file:
        header = file.read(_HEADER)
        digest = hashlib.sha256(b"".join(header[part] for part in _MEANINGFUL))
        return hashlib.file_digest(file, lambda: digest).digest()


def row_counts(assembled: str) -> dict[str, int]:
    """By table, as far as it can be read. A virtual table keeps its rows in ordinary ones."""
    counts = {}
    with contextlib.suppress(sqlite3.Error), _connected(assembled) as connection:
        for (name,) in connection.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage"
        ).fetchall():
            quoted = name.replace('"', '""')
            counts[name] = connection.execute(f'SELECT count(*) FROM "{quoted}"').fetchone()[0]
    return counts


def copy(source: str, target: str) -> None:
    """One transaction on the target, under SQLite's own locks, so that all who have it open see the result."""
    deadline = time.monotonic() + _PATIENCE

    def give_up_if_late(status: int, remaining: int, total: int) -> None:
        if status != sqlite3.SQLITE_DONE and time.monotonic() > deadline:
            raise OSError(0, "another program keeps the database locked", target)

    try:
        with _connected(source) as reader, _connected(target) as writer:
            reader.backup(writer, progress=give_up_if_late, sleep=0.05)
    except sqlite3.Error as error:
        raise OSError(0, f"SQLite cannot copy the database ({error})", target) from None


@contextlib.contextmanager
def _connected(path: str) -> Iterator[sqlite3.Connection]:
    address = f"file:{quote(os.fsencode(path))}"
    with contextlib.closing(sqlite3.connect(address, _PATIENCE, isolation_level=None, uri=True)) as connection:
        yield connection

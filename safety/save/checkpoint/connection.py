"""The plain use of one SQLite connection, and the table `settings`."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator


class Connection:
    _sql: sqlite3.Connection

    def empty_log(self) -> None:
        """Both steps wait for the disk: the second begins the next log."""
        self.query("PRAGMA wal_checkpoint(PASSIVE)")
        self.set("emptied", str(time.time()))

    def wipe_log(self) -> None:
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def query(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self._sql.execute(sql, values)

    def query_each(self, sql: str, rows: Iterable[tuple[object, ...]]) -> None:
        self._sql.executemany(sql, rows)

    def number(self, sql: str, *values: object) -> int:
        row = self.query(sql, *values).fetchone()
        return int(row[0] or 0) if row else 0

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        self.query("BEGIN IMMEDIATE")
        try:
            yield
            self.query("COMMIT")
        finally:
            if self._sql.in_transaction:
                self.query("ROLLBACK")

    @property
    def version(self) -> int:
        """It changes when another connection has written."""
        return self.number("PRAGMA data_version")

    def setting(self, name: str) -> str:
        row = self.query("SELECT value FROM settings WHERE name = ?", name).fetchone()
        return os.fsdecode(row[0]) if row else ""

    def set(self, name: str, value: str) -> None:
        if value != self.setting(name):
            self.query("REPLACE INTO settings VALUES (?, ?)", name, os.fsencode(value))

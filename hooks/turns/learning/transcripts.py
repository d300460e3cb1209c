"""The shell calls in the clients' transcripts. Each adapter reads its own rows; cut and unknown ones are skipped."""

from __future__ import annotations

import contextlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from rtk.core.clients import CLIENTS, Profile
from rtk.core.files import FileProblem
from rtk.hooks.clients.base import Client, client_named
from rtk.hooks.turns.learning.calls import CallLog, PastCall

Report = Callable[[int], None]  # told how many bytes of a file are behind

LONGEST_ROW = 8 << 20
_REPORT_EVERY = 4 << 20
_ABANDONED_AFTER = 4 << 20  # bytes; an interrupted call never gets a result
UNREADABLE = (ValueError, TypeError, KeyError, AttributeError, IndexError, RecursionError)


def find(clients: Iterable[Profile] = CLIENTS.values()) -> dict[Path, int]:
    """The size of each, oldest first."""
    facts = {}
    for client in clients:
        for path in Path(client.transcripts_folder()).glob(client.transcripts):
            with contextlib.suppress(OSError):  # the clients delete old ones
                if path.is_file():
                    facts[path] = path.stat()
    return {path: facts[path].st_size for path in sorted(facts, key=lambda path: (facts[path].st_mtime, path))}


class Transcript(CallLog):
    @property
    def resume(self) -> int:
        """Where to read on next time, so that no call is cut in two."""
        starts = (call.offset for call in self.waiting.values())
        return min((start for start in starts if self.offset - start < _ABANDONED_AFTER), default=self.offset)

    def calls(self, report: Report = lambda offset: None) -> Iterator[PastCall]:
        clients = [client_named(name) for name in CLIENTS]
        query = next((each.database_query for each in clients if each.database_query), "")
        for line in self.rows(query, report):
            for client in clients:
                if any(mark in line for mark in client.row_marks):
                    with contextlib.suppress(*UNREADABLE):
                        self.read_as(client)
                        yield from list(client.calls_in(json.loads(line.decode("utf-8-sig", "replace")), self))

    def rows(self, query: str, report: Report) -> Iterator[bytes]:
        """`query` is for a database. A line longer than LONGEST_ROW comes in pieces."""
        return self._database_rows(query) if self.path.suffix == ".db" else self._lines(report)

    def read_as(self, client: Client) -> None:
        if client.name != self.client:
            self.client, self.reading_tools = client.name, client.reading_tools
            with contextlib.suppress(OSError, FileProblem, *UNREADABLE):
                self.project = client.project_of(self.path) or self.project

    def _lines(self, report: Report) -> Iterator[bytes]:
        reported = self.offset
        with open(self.path, "rb") as file:
            file.seek(self.offset)
            while line := file.readline(LONGEST_ROW):
                yield line
                if line.endswith(b"\n") or len(line) == LONGEST_ROW:  # the last row may still be being written
                    self.offset += len(line)
                if self.offset - reported > _REPORT_EVERY:
                    report(reported := self.offset)

    def _database_rows(self, query: str) -> Iterator[bytes]:
        """Here an offset is a row's number."""
        uri = f"{self.path.absolute().as_uri()}?mode=ro"
        with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(uri, uri=True)) as connection:
            for number, row in connection.execute(query, (self.offset,)):
                self.offset = number
                yield row.encode()
                self.offset += 1


def first_row(path: Path) -> Any:
    with open(path, "rb") as file:
        return json.loads(file.readline(LONGEST_ROW))

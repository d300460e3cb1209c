"""The shell calls in the clients' transcripts. Each adapter reads its own rows; cut and unknown ones are skipped."""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rtk.core.clients import CLIENTS
from rtk.hooks.client import client_named

Report = Callable[[int], None]  # told how many bytes of a file are behind

_LONGEST_ROW = 8 << 20
_REPORT_EVERY = 4 << 20
_MOST_WAITING = 200
_ABANDONED_AFTER = 4 << 20  # bytes; an interrupted call never gets a result
_UNREADABLE = (ValueError, TypeError, KeyError, AttributeError, IndexError, RecursionError)


@dataclass
class Call:
    """A shell call, or with no `command` anything that may have edited files. `offset` is where its first row starts.

    `status` is None if it did not run. `executed` is the command after the hooks.
    """

    id: str
    offset: int
    command: str = ""
    cwd: str = ""
    executed: str = ""
    output: str = ""
    status: int | None = None
    client: str = ""
    condensed: bool = False  # a hook replaced the output, and `output` is the replacement

    @property
    def ran_as_typed(self) -> bool:
        """Whether the hook changed nothing but the wrapping."""
        return self.command in (self.executed, re.sub(r"\brtk (?:(?:gdb|run) -- )?", "", self.executed))


def find() -> dict[Path, int]:
    """The size of each, oldest first."""
    facts = {}
    for client in CLIENTS.values():
        for path in Path(client.transcripts_folder()).glob(client.transcripts):
            with contextlib.suppress(OSError):  # the clients delete old ones
                if path.is_file():
                    facts[path] = path.stat()
    return {path: facts[path].st_size for path in sorted(facts, key=lambda path: (facts[path].st_mtime, path))}


class Transcript:
    """`offset` is the start of the row being read, and afterwards the end of the last whole one."""

    def __init__(self, path: Path, offset: int = 0) -> None:
        self.path, self.offset = path, offset
        self.waiting: dict[str, Call] = {}
        self.finished: set[str] = set()
        self._clients = [client_named(name) for name in CLIENTS]
        self._client = self._clients[0]
        self._project: str | None = None

    @property
    def resume(self) -> int:
        """Where to read on next time, so that no call is cut in two."""
        starts = (call.offset for call in self.waiting.values())
        return min((start for start in starts if self.offset - start < _ABANDONED_AFTER), default=self.offset)

    @property
    def project(self) -> str:
        if self._project is None:
            self._project = ""
            with contextlib.suppress(OSError, *_UNREADABLE):
                self._project = self._client.project_of(self.path)
        return self._project

    def calls(self, report: Report = lambda offset: None) -> Iterator[Call]:
        database = next((each for each in self._clients if each.database_query and self.path.suffix == ".db"), None)
        for line in self._database_rows(database.database_query) if database else self._lines(report):
            for client in self._clients:
                if any(mark in line for mark in client.row_marks):
                    self._client = client
                    with contextlib.suppress(*_UNREADABLE):
                        yield from list(self._client.calls_in(json.loads(line.decode("utf-8-sig", "replace")), self))

    def _lines(self, report: Report) -> Iterator[bytes]:
        reported = self.offset
        with open(self.path, "rb") as file:
            file.seek(self.offset)
            while line := file.readline(_LONGEST_ROW):
                yield line
                if line.endswith(b"\n") or len(line) == _LONGEST_ROW:  # the last row may still be being written
                    self.offset += len(line)
                if self.offset - reported > _REPORT_EVERY:
                    report(reported := self.offset)

    def _database_rows(self, query: str) -> Iterator[bytes]:
        """Here an offset is a row's number."""
        import sqlite3

        uri = f"{self.path.absolute().as_uri()}?mode=ro"
        with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(uri, uri=True)) as connection:
            for number, row in connection.execute(query, (self.offset,)):
                self.offset = number
                yield row.encode()
                self.offset += 1

    @staticmethod
    def text(value: object) -> str:
        """Transcripts may hold half of a surrogate pair, which neither SQLite nor a terminal takes."""
        if isinstance(value, list):
            value = "\n".join(part["text"] for part in value if isinstance(part, dict) and "text" in part)
        return value.encode(errors="replace").decode() if isinstance(value, str) else ""

    def begin(self, key: str, tool: str, command: object, cwd: object, row: Any) -> Iterator[Call]:
        """`command` is None for anything but a shell call in the foreground."""
        key, typed, folder = self.text(key), self.text(command), self.text(cwd)
        if command is None and tool not in self._client.reading_tools:
            yield Call(key, self.offset)
        if key in self.waiting or not typed or "\0" in typed + folder:
            return
        if len(self.waiting) >= _MOST_WAITING:
            del self.waiting[next(iter(self.waiting))]
        identity = key + self.text(row.get("uuid")) + self.text(row.get("timestamp"))  # some gateways number from 1
        self.waiting[key] = Call(
            identity, self.offset, typed, os.path.normpath(folder), typed, client=self._client.name
        )

    def end(self, key: str, status: int | None, output: str) -> Iterator[Call]:
        if call := self.waiting.pop(key, None):
            call.status, call.output = status, "" if status is None else output
            yield call


def first_row(path: Path) -> Any:
    with open(path, "rb") as file:
        return json.loads(file.readline(_LONGEST_ROW))

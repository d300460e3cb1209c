"""The calls of a transcript, which a client's adapter puts together from its rows."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_MOST_WAITING = 200


@dataclass
class PastCall:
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
        return self.command in (self.executed, re.sub(r"\brtk (?:(?:gdb|run)(?: --\w+)? -- )?", "", self.executed))


class CallLog:
    """`offset` is the start of the row being read, and afterwards the end of the last whole one."""

    def __init__(self, path: Path, offset: int = 0) -> None:
        self.path, self.offset = path, offset
        self.waiting: dict[str, PastCall] = {}
        self.finished: set[str] = set()
        self.client = ""  # whose row is being read
        self.reading_tools: frozenset[str] = frozenset()
        self.project = ""  # where the rows do not say

    @staticmethod
    def text(value: object) -> str:
        """Transcripts may hold half of a surrogate pair, which neither SQLite nor a terminal takes."""
        if isinstance(value, list):
            value = "\n".join(part["text"] for part in value if isinstance(part, dict) and "text" in part)
        return value.encode(errors="replace").decode() if isinstance(value, str) else ""

    def begin(self, key: str, tool: str, command: object, cwd: object, row: Any) -> Iterator[PastCall]:
        """`command` is None for anything but a shell call in the foreground."""
        key, typed, folder = self.text(key), self.text(command), self.text(cwd)
        if command is None and tool not in self.reading_tools:
            yield PastCall(key, self.offset)
        if key in self.waiting or not typed or "\0" in typed + folder:
            return
        if len(self.waiting) >= _MOST_WAITING:
            del self.waiting[next(iter(self.waiting))]
        identity = key + self.text(row.get("uuid")) + self.text(row.get("timestamp"))  # some gateways number from 1
        self.waiting[key] = PastCall(identity, self.offset, typed, os.path.normpath(folder), typed, client=self.client)

    def end(self, key: str, status: int | None, output: str) -> Iterator[PastCall]:
        if call := self.waiting.pop(key, None):
            call.status, call.output = status, "" if status is None else output
            yield call

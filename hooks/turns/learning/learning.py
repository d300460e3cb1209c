"""From transcripts to learned skills."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shlex
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from rtk.core.shell.words import join
from rtk.hooks.turns.learning.calls import PastCall
from rtk.hooks.turns.learning.repairs import Line, Repair, SimpleCommand, common_start, parse_line, repair
from rtk.hooks.turns.learning.retiring import Retirement
from rtk.hooks.turns.learning.transcripts import Report, Transcript

SIGHTINGS = 3
_MOST_OPEN = 3  # failures that wait for a repair
_MOST_BETWEEN = 5  # commands that only look, between a failure and its repair
_INTERRUPTED = (124, 130, 137, 143)


class Learner:
    def __init__(self, connection: sqlite3.Connection, sightings: int = SIGHTINGS) -> None:
        """A repair becomes a skill at this many `sightings`."""
        self._enough = sightings
        self.learned: list[str] = []
        self.retirement = Retirement(connection)
        self.calls = 0
        self._db = connection
        self._open: list[tuple[PastCall, SimpleCommand]] = []
        self._between = 0

    def read(self, path: Path, report: Report) -> None:
        """What has been added since the last time."""
        key, size = os.fsencode(path), path.stat().st_size
        row = self._db.execute("SELECT done, resume FROM transcripts WHERE path = ?", (key,)).fetchone()
        done, resume = row if row and row["done"] <= size else (0, 0)
        if done == size:
            return
        transcript = Transcript(path, resume)
        self._open = []
        with self._db:
            for call in transcript.calls(report):
                self._take(call, new=transcript.offset >= done)
            resume = min([transcript.resume, *(call.offset for call, _ in self._open)])
            self._db.execute("REPLACE INTO transcripts VALUES (?, ?, ?)", (key, transcript.offset, resume))

    def _take(self, call: PastCall, new: bool) -> None:
        if call.command and new:
            self.calls += 1
        if call.command and call.status is None:
            return
        if call.status == 0 and not self._open and self.retirement.idle:
            return  # nothing to learn from it, and parsing is the dear part
        line = parse_line(call.command, call.cwd)
        if line.command and new:
            self.retirement.see(call, line.command)
        if line.command and _is_failure(call, line):
            self._open = [*self._open, (call, line.command)][-_MOST_OPEN:]
            self._between = 0
            return
        repaired = line.command is not None and call.status == 0 and self._is_repair(line.command)
        self._between += 1
        if repaired or not line.only_looks or self._between > _MOST_BETWEEN:
            self._open = []

    def _is_repair(self, worked: SimpleCommand) -> bool:
        """The same failure twice in a row is one sighting."""
        attempts = {failed: call for call, failed in self._open}
        found = [(call, failed, repair(failed, call.output, worked)) for failed, call in attempts.items()]
        for call, failed, pair in found:
            if pair:
                self._sighted(call, failed, pair)
        return any(pair for _, _, pair in found)

    def _sighted(self, call: PastCall, failed: SimpleCommand, found: Repair) -> None:
        name = _name(found)
        sighting = (call.id, name, json.dumps(failed.argv))
        if not self._db.execute("INSERT OR IGNORE INTO sightings VALUES (?, ?, ?)", sighting).rowcount:
            return
        if known := self._skill(name):
            trigger = shlex.split(known["trigger"])
            exact = known["exact"] and trigger == list(failed.argv)
            self._set_trigger(name, found, [trigger, failed.argv], exact, known["seen"] + 1)
            return
        rows = self._db.execute("SELECT failed FROM sightings WHERE name = ?", (name,))
        failures = [tuple(json.loads(row["failed"])) for row in rows]
        if len(failures) >= self._enough:
            insert = "INSERT INTO skills (name, project, cwd, folder, automatic) VALUES (?, ?, ?, ?, ?)"
            self._db.execute(insert, (name, found.project, found.cwd, found.folder, found.automatic))
            self._set_trigger(name, found, failures, len(set(failures)) == 1, len(failures))
            self.learned.append(name)

    def _set_trigger(self, name: str, found: Repair, failures: Sequence[Sequence[str]], exact: bool, seen: int) -> None:
        trigger = common_start(failures)  # no wider than the evidence
        replacement = [*found.replacement, *trigger[len(found.head) :]]
        self._db.execute(
            "UPDATE skills SET trigger = ?, exact = ?, replacement = ?, seen = ? WHERE name = ?",
            (join(trigger), exact, "" if replacement == trigger else join(replacement), seen, name),
        )
        if row := self._skill(name):
            self.retirement.add(row)

    def _skill(self, name: str) -> sqlite3.Row | None:
        row: sqlite3.Row | None = self._db.execute("SELECT * FROM skills WHERE name = ?", (name,)).fetchone()
        return row


def _is_failure(call: PastCall, line: Line) -> bool:
    """The status of `grep` or `ls` is an answer, and that of a corrected command says nothing about the typed one."""
    if not call.status or call.status in _INTERRUPTED or not call.ran_as_typed:
        return False
    return not line.only_looks or call.status == 127 or call.command.startswith("git ")


def _name(found: Repair) -> str:
    """A folder or a launcher is right for one working directory; other repairs hold for the project."""
    place = found.cwd if found.automatic else found.project
    digest = hashlib.sha256(json.dumps([place, found.head, found.replacement, found.folder]).encode()).hexdigest()
    program = re.sub(r"[^A-Za-z0-9]", "", os.path.basename(found.head[0]))[:16]
    return f"learned-{program}-{digest[:8]}"

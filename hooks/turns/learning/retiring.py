"""A learned skill retires when its repair fails three times in a row, or when its command works as typed."""

from __future__ import annotations

import sqlite3
from collections import defaultdict

from rtk.core.shell.words import join
from rtk.hooks.turns.learning.calls import PastCall
from rtk.hooks.turns.learning.repairs import SimpleCommand
from rtk.hooks.turns.skills.database import starts

FAILURES = 3

Index = dict[tuple[str, str], set[str]]  # the names of skills, by a command's start and its folder


class Retirement:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.retired: list[str] = []
        self._db = connection
        self._exact: dict[str, bool] = {}  # for each skill in service
        self._by_trigger: Index = defaultdict(set)
        self._by_repair: Index = defaultdict(set)
        for row in connection.execute("SELECT * FROM skills"):
            self.add(row)

    @property
    def idle(self) -> bool:
        return not self._exact

    def add(self, row: sqlite3.Row) -> None:
        if not row["retired"]:
            self._exact[row["name"]] = bool(row["exact"])
            self._by_trigger[row["trigger"], row["cwd"]].add(row["name"])
            self._by_repair[row["replacement"] or row["trigger"], row["folder"] or row["cwd"]].add(row["name"])

    def see(self, call: PastCall, command: SimpleCommand) -> None:
        repaired = self._matching(self._by_repair, command)
        triggered = self._matching(self._by_trigger, command) - repaired
        if triggered and not call.ran_as_typed:  # the hook applied the repair
            repaired, triggered = repaired | triggered, set()
        for name in sorted(repaired):
            if self._is_first_seen(call, name) and self._failures_after(call, name) >= FAILURES:
                self._retire(name)
        for name in sorted(triggered):
            if self._is_first_seen(call, name) and call.status == 0:
                self._retire(name)

    def _matching(self, index: Index, command: SimpleCommand) -> set[str]:
        names = set()
        for text in starts(command.argv):
            for name in index.get((text, command.cwd), ()):
                if name in self._exact and (not self._exact[name] or text == join(list(command.argv))):
                    names.add(name)
        return names

    def _is_first_seen(self, call: PastCall, name: str) -> bool:
        """A resumed session repeats the calls of the one before."""
        return bool(self._db.execute("INSERT OR IGNORE INTO outcomes VALUES (?)", (call.id + name,)).rowcount)

    def _failures_after(self, call: PastCall, name: str) -> int:
        count = "failures + 1" if call.status else "0"
        self._db.execute(f"UPDATE skills SET failures = {count} WHERE name = ?", (name,))
        return int(self._db.execute("SELECT failures FROM skills WHERE name = ?", (name,)).fetchone()[0])

    def _retire(self, name: str) -> None:
        self._db.execute("UPDATE skills SET retired = 1 WHERE name = ?", (name,))
        del self._exact[name]
        self.retired.append(name)

"""Sums over the ledger. What rtk added, and what was recalled or run again raw, is taken off the saving."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

NO_CLIENT = "(none)"
"""For a command that a person typed, and for rows of the first release."""
NOTES = "(rtk's notes)"
"""Stands in the place of a tool for what rtk has added to results, and for recalls made from that."""
_RERUN_WINDOW = 600
_LAST_TIME = 1 << 33
_SUMMED = ("runs", "bare", "shown", "refetched", "recalls", "stored", "fallbacks")


@dataclass
class Line:
    """One condensed run, or a sum of them, in tokens.

    stored: runs whose bare output was kept for `rtk recall`. fallbacks: runs in which a filter failed.
    """

    name: str
    time: int = 0
    runs: int = 0
    bare: int = 0
    shown: int = 0
    refetched: int = 0
    recalls: int = 0
    stored: int = 0
    fallbacks: int = 0
    client: str = NO_CLIENT

    @property
    def saved(self) -> int:
        return self.bare - self.shown - self.refetched

    def date(self, form: str) -> str:
        return time.strftime(form, time.localtime(self.time))


class Accounts:
    """`events` counts the other rows by kind and name, and `events_by_client` by client and kind."""

    def __init__(self, rows: Iterable[dict[str, Any]], project: str | None = None, client: str | None = None) -> None:
        self.runs: list[Line] = []
        self.added: list[Line] = []
        self.events: dict[str, Counter[str]] = defaultdict(Counter)
        self.events_by_client: dict[str, Counter[str]] = defaultdict(Counter)
        by_key: dict[str, Line] = {}
        keys_of_others: set[str] = set()
        latest: dict[tuple[str, str], Line] = {}
        calls: set[tuple[str, str]] = set()
        for row in rows:
            try:
                kind, name, when, where = str(row["kind"]), str(row["name"]), int(row["time"]), str(row["project"])
                bare, shown, key = int(row.get("bare", 0)), int(row.get("shown", 0)), str(row.get("key", ""))
            except (ValueError, TypeError, OverflowError):
                continue
            who, call = str(row.get("client") or NO_CLIENT), (name, str(row.get("call")))
            if kind == "recalled" and (line := by_key.get(key)):
                line.refetched += shown
                line.recalls += 1
            elif project not in (None, where) or client not in (None, who) or not 0 <= when < _LAST_TIME:
                keys_of_others.add(key)
            elif kind == "note":
                self.added.append(Line(NOTES, when, shown=shown, client=who))
            elif kind == "recalled":
                if key not in keys_of_others:
                    self.added.append(Line(NOTES, when, refetched=shown, recalls=1, client=who))
            elif kind == "run":
                line = Line(name, when, 1, bare, shown, stored=int(bool(key)), client=who)
                line.fallbacks = int(bool(row.get("fallback")))
                self.runs.append(line)
                by_key[key] = latest[name, where] = line
            elif kind == "raw":
                if (line := latest.pop((name, where), None)) and when - line.time <= _RERUN_WINDOW:
                    line.refetched += line.bare
                    line.recalls += 1
            elif "call" not in row or call not in calls:  # a loop of deletes is one save
                calls.add(call)
                self.events[kind][name] += 1
                self.events_by_client[who][kind] += 1

    def summed(self, key: Callable[[Line], str]) -> list[Line]:
        sums: dict[str, Line] = {}
        for line in self.runs + self.added:
            name = key(line)
            total = sums.setdefault(name, Line(name))
            for field in _SUMMED:
                setattr(total, field, getattr(total, field) + getattr(line, field))
        return list(sums.values())

    @property
    def total(self) -> Line:
        return next(iter(self.summed(lambda line: "total")), Line("total"))

    @property
    def rules(self) -> Counter[str]:
        return self.events["rule"] + self.events["saved"]

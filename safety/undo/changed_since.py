"""Whether a path has changed since a call, by its dates, for what no checkpoint holds."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator

from rtk.safety.change import Place
from rtk.safety.records import Record
from rtk.safety.undo.planned import PlannedProject

AFTER_A_KILL = 5.0  # seconds for which a step may have gone on after the last entry of its record


def everything_in(top: str) -> Iterator[tuple[str, os.stat_result]]:
    todo = [top]
    while todo:
        with contextlib.suppress(OSError):
            facts = os.lstat(path := todo.pop())
            yield path, facts
            if stat.S_ISDIR(facts.st_mode):
                todo += [f"{path}/{name}" for name in os.listdir(path)]


class ChangedSince:
    """An undo of a later call also changes dates, and is no later work."""

    def __init__(self, since: float, undos: Iterable[Record], project: PlannedProject) -> None:
        self.since, self._project = since, project
        self._spans: list[tuple[float, float]] = []
        self._rewritten: dict[str, list[tuple[float, float]]] = {}
        for record in undos:
            start, end = record.span
            killed = record.was_cut_short
            self._spans.append(span := (start - 0.02, end + AFTER_A_KILL * killed))
            for change in record.all_changes:
                if killed or change.by_git or change.place == Place.COPY:
                    self._rewritten.setdefault(change.paths[0], []).append(span)

    def has_changed(self, top: str) -> bool:
        """The path, or anything in it. A folder's own date counts for nothing: only files are work."""
        return any(
            not stat.S_ISDIR(facts.st_mode) and self._is_later(path, facts) for path, facts in everything_in(top)
        )

    def _is_later(self, path: str, facts: os.stat_result) -> bool:
        if self._project.is_planned(path):  # a later call is taken back first
            planned = self._project.at(path)
            return planned is not None and planned.state.mtime > self.since * 1e9
        if facts.st_ctime <= self.since:
            return False
        if facts.st_mtime > self.since:
            return not any(start <= facts.st_mtime <= end for start, end in self._rewritten.get(path, ()))
        return facts.st_nlink == 1 and not any(start <= facts.st_ctime <= end for start, end in self._spans)

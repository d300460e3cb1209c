"""Files that a running program would not see restored, or would damage afterwards."""

from __future__ import annotations

import os
from collections.abc import Iterable

from rtk.safety.save.checkpoint.coverage import is_by_product
from rtk.safety.undo import sqlite_files
from rtk.safety.undo.open_files import Holder
from rtk.safety.undo.step import Conflict, Effect, Scope


class InUse:
    """`unaware` has, by path, the programs that go on writing to a deleted file. Bringing that back harms nothing."""

    def __init__(self, effects: Iterable[Effect], scope: Scope) -> None:
        self._scope = scope
        self.conflicts: list[Conflict] = []
        self.unaware: dict[str, Holder] = {}
        for verb, subject, _ in effects:
            if verb not in ("lack", "leave") and subject.startswith("/"):
                for path in (subject, *scope.open_files.inside(subject)):
                    self._check(path, subject, verb)

    def _check(self, path: str, subject: str, verb: str) -> None:
        holders = [each for each in self._scope.open_files.holders(path) if _is_in_the_way(each, path, verb)]
        if not holders or is_by_product(path):
            return
        if verb == "remove" or (path == subject and os.path.lexists(path)) or self._will_be_a_database(path):
            self.conflicts.append(Conflict(subject, f"is in use by {holders[0]}; stop that first"))
        elif not os.path.lexists(path) and self._scope.project.at(path):
            self.unaware[path] = holders[0]

    def _will_be_a_database(self, path: str) -> bool:
        """When its server stops, that deletes the log by name, and so would damage the restored one."""
        file = None if os.path.lexists(path) else self._scope.project.at(path)
        return file is not None and file.is_regular and file.read().startswith(sqlite_files.MAGIC)


def _is_in_the_way(holder: Holder, path: str, verb: str) -> bool:
    """A file that is only read or appended to is restored in place, and an open database through SQLite."""
    if holder.use == "reads":
        return False
    if holder.is_stale or verb == "remove":
        return True
    return holder.use != "appends" and not sqlite_files.is_database(path)

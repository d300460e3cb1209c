"""Files that a running program would not see restored, or would damage afterwards."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.safety.save.checkpoint.coverage import is_by_product
from rtk.safety.undo import sqlite_files
from rtk.safety.undo.open_files import Holder
from rtk.safety.undo.step import Conflict, Effect, Scope


def conflicts(effects: Iterable[Effect], scope: Scope) -> list[Conflict]:
    found = []
    for verb, subject, _ in effects:
        if verb in ("lack", "leave") or not subject.startswith("/"):
            continue
        beneath = scope.open_files.inside(subject) if verb == "remove" else []
        for path in (subject, *beneath):
            holders = [each for each in scope.open_files.holders(path) if _is_in_the_way(each, path, verb)]
            if holders and not is_by_product(path):
                found.append(Conflict(subject, f"is in use by {holders[0]}; stop that first"))
    return found


def _is_in_the_way(holder: Holder, path: str, verb: str) -> bool:
    """A file that is only read or appended to is restored in place, and an open database through SQLite."""
    if holder.use == "reads":
        return False
    if holder.is_stale or verb == "remove":
        return True
    return holder.use != "appends" and not sqlite_files.is_database(path)

"""Ignored files that a server or an editor keeps rewriting. A rewrite during a call is not the call's.

To take a call's damage for such a rewrite would make undo pass over it, so the evidence has to be strong.
"""

from __future__ import annotations

import os
from math import inf

from rtk.safety.change import Change
from rtk.safety.save.checkpoint.coverage import Coverage, is_in_git_dir
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.save.checkpoint.sqlite_units import DATABASE_ENDINGS

_WITHIN = 60  # seconds
_FEWEST_REWRITES = 2
_LARGEST_COMPARED = 1 << 20
_EDITORS_FOLDERS = frozenset({".idea", ".history", ".ipynb_checkpoints"})
_CLIENTS_FILES = (".claude/settings.local.json", ".claude/scheduled_tasks.lock")


def is_restless(database: Database, coverage: Coverage, row: Change, unlogged: int = 0) -> bool:
    """A database, `.env` and a file that has lost most of its size never count: those are what people want back.

    `unlogged` are rewrites that the caller has seen on disk since.
    """
    before, after = row.before, row.after
    if after is None or after.is_folder or is_in_git_dir(row.path) or (before and after.size < before.size / 2):
        return False
    if row.path.endswith(_CLIENTS_FILES) or not _EDITORS_FOLDERS.isdisjoint(row.path.split("/")[:-1]):
        return not coverage.is_source(row.path)
    if before is None or row.path.endswith(DATABASE_ENDINGS) or os.path.basename(row.path).startswith(".env"):
        return False
    rewrites = _rewrites_around(database, row)
    if len(rewrites) + unlogged < _FEWEST_REWRITES or coverage.is_source(row.path):
        return False
    own = _lines_changed(database, row)
    alike = [each for each in rewrites if _meet(own, _lines_changed(database, each))]
    return len(alike) + unlogged >= _FEWEST_REWRITES and any(_is_next_to(database, each, row) for each in alike)


def _rewrites_around(database: Database, row: Change) -> list[Change]:
    """Of the path's two changes on either side, those that no call has made."""
    near = database.changes_around(row, _FEWEST_REWRITES)
    recent = [each for each in near if each.before and each.after and abs(each.time - row.time) < _WITHIN]
    is_outside = "SELECT kind = 'outside' FROM entries WHERE seq = ?"
    return [each for each in recent if database.number(is_outside, database.owner_of(each.id))]


def _is_next_to(database: Database, rewrite: Change, row: Change) -> bool:
    """Whether no other call has run between them. A server writes in every pause, and a person does not."""
    start, end = sorted((rewrite.time, row.time))
    newest = "(SELECT * FROM entries ORDER BY seq DESC LIMIT 500)"
    return not database.number(f"SELECT 1 FROM {newest} WHERE kind = 'shell' AND started > ? AND ended < ?", start, end)


def _lines_changed(database: Database, change: Change) -> tuple[float, float]:
    """The first and the last line that differ. An append has no end, so that any two appends meet."""
    states = [state for state in (change.before, change.after) if state and state.is_stored]
    if len(states) < 2 or any(state.size > _LARGEST_COMPARED for state in states):
        return 0, inf
    try:
        old, new = (database.content(state.content).splitlines() for state in states)
    except OSError:
        return 0, inf
    first = _common_length(old, new)
    if first == len(old):
        return inf, inf
    same_at_end = _common_length(old[first:][::-1], new[first:][::-1])
    return first, max(len(old), len(new)) - same_at_end - 1


def _common_length(one: list[bytes], other: list[bytes]) -> int:
    differing = (at for at, (left, right) in enumerate(zip(one, other, strict=False)) if left != right)
    return next(differing, min(len(one), len(other)))


def _meet(one: tuple[float, float], other: tuple[float, float]) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]

"""What taking back a saver's change would do, and what stands in its way."""

from __future__ import annotations

import os
from collections.abc import Sequence

from rtk.core.paths import is_real_folder
from rtk.safety.change import Change, Place
from rtk.safety.save.trash import is_present
from rtk.safety.undo.changed_since import ChangedSince
from rtk.safety.undo.restorer import Restorer, saved_pairs
from rtk.safety.undo.step import CHANGED_SINCE, Conflict, Effect


class SavedFile:
    """`later` is None where a checkpoint judges what has changed. `parts` and `merges` are as for `saved_pairs`."""

    def __init__(self, change: Change, later: ChangedSince | None, parts: Sequence[str], merges: bool) -> None:
        self._change, self._later = change, later
        self._parts, self._merges = parts, merges

    def effects(self) -> list[Effect]:
        change = self._change
        if change.place == Place.NOWHERE:
            return [Effect("remove", change.path)] if os.path.lexists(change.path) else []
        if not change.is_saved:
            return [Effect("restore", change.path)]
        if not is_present(change):
            return [] if self._is_in_place() else [Effect("lack", change.path, "no longer in the trash")]
        paths = self._parts or [change.path]
        return [Effect("restore", path) for path in paths if os.path.lexists(change.kept + path[len(change.path) :])]

    def _is_in_place(self) -> bool:
        """As after a kill before the step, or during an undo of it."""
        change = self._change
        try:
            written = os.lstat(change.path).st_mtime_ns
        except OSError:
            return False
        if change.mtime is not None:
            return written == change.mtime
        return written <= change.time * 1e9 or is_real_folder(change.path)

    def conflicts(self) -> list[Conflict]:
        change = self._change
        if self._later is None or change.place == Place.SAME:
            return []
        at_risk = change.paths
        if change.is_saved:
            at_risk = [path for _, path in saved_pairs(change, self._parts, self._merges)]
        return [Conflict(path, CHANGED_SINCE) for path in at_risk if self._later.has_changed(path)]

    def carry_out(self, restorer: Restorer) -> None:
        restorer.restore(self._change, parts=self._parts, merges=self._merges)

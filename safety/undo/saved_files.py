"""What taking back a saver's change would do, and what stands in its way."""

from __future__ import annotations

import os
import stat

from rtk.core.paths import inside, is_real_folder
from rtk.safety.change import Change, Place
from rtk.safety.save.trash import is_present
from rtk.safety.undo import sqlite_files
from rtk.safety.undo.changed_since import ChangedSince, everything_in
from rtk.safety.undo.planned import PlannedProject
from rtk.safety.undo.restorer import Restorer, saved_pairs
from rtk.safety.undo.step import CHANGED_SINCE, Conflict, Effect, Scope, UndoStep


class SavedFile(UndoStep):
    """With `is_judged` a checkpoint tells whether a file has changed since. It cannot tell that of a whole folder.

    With `merges` a saved folder joins the one that is there, as it does if that has later work.
    """

    def __init__(self, change: Change, scope: Scope, later: ChangedSince, is_judged: bool, merges: bool) -> None:
        self._change, self._later, self._is_judged = change, later, is_judged
        self._merges = merges or (is_real_folder(change.path) and later.has_changed(change.path))
        self._parts: list[str] = []  # of a saved folder, if not all of it
        self.is_whole = self._is_whole(scope)
        if change.is_saved and not self.is_whole and is_real_folder(change.kept):
            self._parts, self._merges = self._chosen_parts(scope), True
        self.is_chosen = self.is_whole or bool(self._parts)

    def _is_whole(self, scope: Scope) -> bool:
        change = self._change
        if any(inside(spared, path) for spared in scope.spared for path in change.paths):
            return False
        if change.is_saved and is_real_folder(change.kept):
            return scope.only.matches_whole(change.path)
        return any(map(scope.only.matches, change.paths))

    def _chosen_parts(self, scope: Scope) -> list[str]:
        change = self._change
        ends = (saved for saved, facts in everything_in(change.kept) if not _has_entries(saved, facts))
        return sorted(filter(scope.has, (change.path + saved[len(change.kept) :] for saved in ends)))

    def effects(self) -> list[Effect]:
        change = self._change
        if change.place == Place.NOWHERE:
            return [Effect("remove", change.path)]
        if change.is_saved and not is_present(change):
            return [] if self._is_in_place() else [Effect("lack", change.path, "no longer in the trash")]
        return [Effect("restore", path) for path in self._parts or [change.path]]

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

    def conflicts(self, project: PlannedProject) -> list[Conflict]:
        change = self._change
        if change.place == Place.SAME:
            return []
        at_risk = change.paths
        if change.is_saved:
            pairs = saved_pairs(change, self._parts, self._merges)
            databases = [path for saved, path in pairs if sqlite_files.is_database(saved)]
            at_risk = [path for _, path in pairs] + [f"{path}-wal" for path in databases]
        if self._is_judged:
            at_risk = [path for path in at_risk if self._would_clear_a_folder(path)]
        return [Conflict(path, CHANGED_SINCE) for path in at_risk if self._later.has_changed(path)]

    def _would_clear_a_folder(self, path: str) -> bool:
        is_only_moved = self._change.place == Place.MOVED and path == self._change.kept
        return is_real_folder(path) and not is_only_moved

    def foresee(self, project: PlannedProject) -> None:
        change = self._change
        if change.place == Place.NOWHERE:
            project.remove_whole(change.path)
        elif change.place == Place.MOVED:
            project.move(change.kept, change.path)
        elif change.is_saved and is_present(change):
            for path in self._parts or [change.path]:
                saved = os.path.realpath(os.path.dirname(change.kept)) + f"/{os.path.basename(change.kept)}"
                project.copy(saved + path[len(change.path) :], path, self._merges or change.place == Place.COPY)

    def paths(self) -> list[str]:
        return self._parts or self._change.paths

    def carry_out(self, restorer: Restorer) -> None:
        restorer.restore(self._change, parts=self._parts, merges=self._merges)


def _has_entries(path: str, facts: os.stat_result) -> bool:
    return stat.S_ISDIR(facts.st_mode) and os.access(path, os.R_OK) and bool(os.listdir(path))

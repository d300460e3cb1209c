"""Taking back a change to a SQLite database: whole, consistent, and so that a server that has it open sees it."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Mapping
from functools import cached_property

from rtk.safety.change import Change
from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.save.copies import delete
from rtk.safety.undo import not_the_calls, sqlite_files
from rtk.safety.undo.checkpoint_files import REWRITTEN
from rtk.safety.undo.file_step import FileStep
from rtk.safety.undo.planned import File, PlannedProject, equal, stored
from rtk.safety.undo.restorer import Restorer
from rtk.safety.undo.step import CHANGED_SINCE, Conflict, Effect, Scope, UndoStep

Unit = Mapping[str, File | None]
"""A database's files by their suffixes."""


def databases_among(checkpoint: Checkpoint, changes: Iterable[Change]) -> set[str]:
    """The main files of the databases that these changes touch, and that were there before the call."""
    found = set()
    for change in changes:
        main = sqlite_files.main_file(change.path)
        is_on_disk = sqlite_files.is_database(checkpoint.place(main))
        if main in found or not (is_on_disk or main != change.path):
            continue
        before = _state(checkpoint, main, after=False)
        if not (before and before.state.size and not before.state.is_folder):
            continue
        if before.read().startswith(sqlite_files.MAGIC) if before.state.is_stored else is_on_disk:
            found.add(main)
    return found


def _state(checkpoint: Checkpoint, path: str, after: bool) -> File | None:
    database = checkpoint.database
    if change := checkpoint.own.get(path):
        return stored(database, change.after if after else change.before)
    return stored(database, database.state_at(path, checkpoint.last if after else checkpoint.first))


class DatabaseChange:
    """What a call did to the database whose main file is `path`."""

    def __init__(self, checkpoint: Checkpoint, path: str, scratch: str) -> None:
        self._scratch = scratch
        self.before: Unit = {suffix: _state(checkpoint, path + suffix, False) for suffix in sqlite_files.SUFFIXES}
        self.after: Unit = {suffix: _state(checkpoint, path + suffix, True) for suffix in sqlite_files.SUFFIXES}
        self.is_held = _is_held(self.before)

    @cached_property
    def assembled(self) -> str:
        """One file with the database as it was, or "" if it was damaged."""
        return self._assemble(self.before)

    def _assemble(self, unit: Unit) -> str:
        path = f"{tempfile.mkdtemp(dir=self._scratch)}/database"
        files = {suffix: file.read() for suffix, file in unit.items() if file}
        return path if sqlite_files.assemble(files, path) else ""

    def are_alike(self, one: Unit, other: Unit) -> bool:
        """Closing a database moves its log into it, which changes the files and not the content."""
        if all(equal(one[suffix], other[suffix]) for suffix in sqlite_files.SUFFIXES):
            return True
        if not (one[""] and other[""] and _is_held(one) and _is_held(other)):
            return False
        paths = [self.assembled if unit is self.before else self._assemble(unit) for unit in (one, other)]
        return all(paths) and len(set(map(sqlite_files.fingerprint, paths))) == 1

    def has_lost_rows(self) -> bool:
        """A server's own writes seldom make a table shorter. True as well where it cannot be told."""
        if not (self.after[""] and self.is_held and _is_held(self.after)):
            return True
        before, after = map(sqlite_files.row_counts, (self.assembled, self._assemble(self.after)))
        return any(after.get(table, -1) < count for table, count in before.items())


def _is_held(unit: Unit) -> bool:
    return all(file.state.is_held for file in unit.values() if file)


class DatabaseStep(UndoStep):
    def __init__(self, checkpoint: Checkpoint, path: str, scope: Scope) -> None:
        self._place = checkpoint.place(path)
        self._change = change = DatabaseChange(checkpoint, path, scope.scratch)
        self._conflicts: list[Conflict] = []
        self._effect = Effect("restore", self._place)
        if not change.is_held:
            self._effect = Effect("lack", self._place, "the checkpoint does not have all of this database")
            return
        now = {suffix: scope.project.at(self._place + suffix) for suffix in sqlite_files.SUFFIXES}
        if change.are_alike(change.after, now) or change.are_alike(change.before, now):
            return
        before, after = change.before[""], change.after[""]
        whole = Change(path, before.state if before else None, after.state if after else None)
        is_asked = scope.force or scope.only.names(self._place)
        if not (is_asked or change.has_lost_rows()) and not_the_calls.kept_rewritten(checkpoint, [whole]):
            self._effect = Effect("leave", self._place, REWRITTEN)
        else:
            self._conflicts.append(Conflict(self._place, CHANGED_SINCE))

    @cached_property
    def _files(self) -> FileStep:
        """For a database that is not open: the same bytes as before, and no later log beside them."""
        step = FileStep()
        if self._effect.verb == "restore":
            step.wanted = {self._place + suffix: file for suffix, file in self._change.before.items()}
        return step

    def effects(self) -> list[Effect]:
        return [self._effect]

    def conflicts(self, project: PlannedProject) -> list[Conflict]:
        return self._conflicts

    def foresee(self, project: PlannedProject) -> None:
        self._files.foresee(project)

    def paths(self) -> list[str]:
        return self._files.paths()

    def carry_out(self, restorer: Restorer) -> None:
        if self._effect.verb != "restore":
            return
        if not restorer.is_open_database(self._place):
            delete(self._place + sqlite_files.INDEX)
            self._files.carry_out(restorer)
        elif os.path.exists(self._change.assembled):
            restorer.fill_database(self._change.assembled, self._place)
        else:
            raise OSError(0, "it is open, and its saved copy cannot be read as a database", self._place)

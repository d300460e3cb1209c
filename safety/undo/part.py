"""The steps that take back one call."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from rtk.core.paths import upward
from rtk.safety.change import Change, Place
from rtk.safety.records import GitSave, Record, Save, is_kind
from rtk.safety.save.checkpoint import coverage
from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.save.journal import CannotSave
from rtk.safety.undo import overlap, place, sqlite_files, unsaved
from rtk.safety.undo.changed_since import AFTER_A_KILL, ChangedSince
from rtk.safety.undo.checkpoint_files import CheckpointFiles
from rtk.safety.undo.checkpoint_git import GitFolders
from rtk.safety.undo.database_step import DatabaseStep, databases_among
from rtk.safety.undo.git_objects import AllObjects
from rtk.safety.undo.git_steps import Index
from rtk.safety.undo.held import HeldChanges, is_replaced
from rtk.safety.undo.pathspec import Pathspecs, with_parents
from rtk.safety.undo.restorer import Restorer
from rtk.safety.undo.saved_call import SavedCall
from rtk.safety.undo.saved_files import SavedFile
from rtk.safety.undo.saved_git import SavedGit, unpack
from rtk.safety.undo.stack import CHECKPOINT
from rtk.safety.undo.step import Conflict, Effect, Scope, UndoStep

_MOST_NOTED = 20
_GIT_KINDS = ("git", "refs", "index", "stashes", "backup")


class Choice(NamedTuple):
    """A call to take back. One that `is_named` by its ID also loses the changes that were not expected of it.

    Of an undo, the saves for the calls in `not_for` stay as they are. So do the subjects in `spared`.
    """

    call: SavedCall
    only: Pathspecs
    is_named: bool = False
    not_for: Collection[str] = ()
    spared: Collection[str] = ()


class _Planned(NamedTuple):
    """`save` is the saver's entry that the step is for. It `finishes` that entry, or leaves some of it."""

    step: UndoStep
    save: Save | None = None
    finishes: bool = False


class Part:
    """`undos` are the records of all undos. Nothing is worked out until it is asked for."""

    def __init__(self, choice: Choice, scope: Scope, undos: Sequence[Record]) -> None:
        self.call, self._choice = choice.call, choice
        self.scope = scope._replace(only=choice.only, spared=choice.spared)
        self._undos = [record for record in undos if record.order > self.call.order and record.key != self.call.key]
        self.saves = [save for save in self.call.saves if save.undoes not in choice.not_for]
        self._saved_git = SavedGit(self.scope)

    def _changes(self, checkpoint: Checkpoint) -> dict[str, Change]:
        """To name a path is to claim it, whoever changed it."""
        scope, place_of = self.scope, checkpoint.place
        changes = checkpoint.own | (checkpoint.unexpected if self._choice.is_named or scope.only else {})
        changes |= {path: change for path, change in checkpoint.others.items() if scope.only.names(place_of(path))}
        if scope.only or scope.spared:
            changes = {path: change for path, change in changes.items() if self._is_chosen(path, place_of(path))}
        elif not (checkpoint.unexpected or checkpoint.others):
            return changes
        above = with_parents(path for path, change in changes.items() if change.before)
        for path, change in (checkpoint.others | checkpoint.unexpected | checkpoint.own).items():
            if path in above and change.before and change.before.is_folder and is_replaced(change):
                changes[path] = change  # what comes back needs its folder
        return changes

    def _is_chosen(self, path: str, location: str) -> bool:
        if coverage.is_in_git_dir(path) and path.endswith("/index"):
            return True  # its entries are chosen one by one
        if coverage.is_in_git_dir(path) and not self.scope.only.matches_whole(location):
            return False
        return self.scope.has(sqlite_files.main_file(location)) or (self.scope.has(location) and bool(self.scope.only))

    @cached_property
    def git(self) -> dict[Checkpoint, GitFolders]:
        return {each: GitFolders(each, self._changes(each), self.scope) for each in self.call.checkpoints}

    @cached_property
    def _open_saves(self) -> dict[str, str]:
        """The paths, by key, of removed files that a program still has open in the trash."""
        files = self.scope.open_files
        taken = (change for change in self.call.changes if change.place == Place.TAKEN)
        return {each.key: each.path for each in taken if files.holders(each.kept) or files.inside(each.kept)}

    @cached_property
    def needed(self) -> dict[str, overlap.Need]:
        overlaps = [overlap.Overlap(each, self.call.changes) for each in self.call.checkpoints if self.saves]
        return overlap.needed(self.saves, overlaps, self._open_saves)

    @cached_property
    def _planned(self) -> list[_Planned]:
        """The savers' steps come first, newest first; the checkpoint then puts right whatever is left."""
        replayed = [save for save in reversed(self.saves) if save.key in self.needed]
        found = [planned for save in replayed for planned in self._for_save(save)]
        for checkpoint, folders in self.git.items():
            found += map(
                _Planned, self._for_files(checkpoint, folders.plain, folders.damaged if self._is_whole else [])
            )
            found += [_Planned(step) for each in folders.each for step in each.steps()]
        return found

    @property
    def steps(self) -> list[UndoStep]:
        return [planned.step for planned in self._planned]

    @cached_property
    def _later(self) -> ChangedSince:
        call = self.call
        killed = any(record.was_cut_short for record in call.records)
        ends = [row.ended or time.time() for _, _, row in call.rows if row.outcome != "denied"]
        ends += [record.span[1] for record, _ in call.redone]
        return ChangedSince(max([call.time + AFTER_A_KILL * killed, *ends]), self._undos, self.scope.project)

    def _for_save(self, save: Save) -> list[_Planned]:
        is_judged = self.needed[save.key] != "alone"
        if isinstance(save, Change) and save.place in Place.ALL:
            is_partly_undone = any("paths" in mark for mark in self.call.marks)
            step = SavedFile(save, self.scope, self._later, is_judged, merges=is_partly_undone)
            return [_Planned(step, save, step.is_whole)] if step.is_chosen else []
        if isinstance(save, GitSave) and save.kind in _GIT_KINDS:
            steps = self._saved_git.steps(save.entry, None if is_judged else self._later)
            return [_Planned(step, save, step is steps[-1] and self._is_whole) for step in steps]
        raise CannotSave(
            f"an entry of the kind {save.kind if isinstance(save, GitSave) else save.place} needs a newer rtk"
        )

    def _for_files(self, checkpoint: Checkpoint, changes: dict[str, Change], damaged: list[str]) -> Iterator[UndoStep]:
        moved_back = {path for key, path in self._open_saves.items() if self.needed.get(key) == "better"}
        if moved_back:  # what the program has written since is not the call's
            changes = {p: c for p, c in changes.items() if moved_back.isdisjoint(upward(checkpoint.place(p)))}
        made = (change for record in self.call.records for change in record.made_changes)
        elsewhere = {path for change in made if change.place != Place.CHECKPOINT for path in change.paths}
        sorted_changes = HeldChanges(checkpoint, changes, elsewhere)
        databases = databases_among(checkpoint, [*sorted_changes.held.values(), *sorted_changes.lacking])
        sorted_changes.leave_out(lambda path: sqlite_files.main_file(path) in databases)
        yield CheckpointFiles(checkpoint, sorted_changes, self.scope, self._was_interrupted).step
        yield from (DatabaseStep(checkpoint, path, self.scope) for path in sorted(databases))
        yield from (AllObjects(checkpoint, folder) for folder in [*sorted_changes.repositories, *damaged])

    @property
    def _was_interrupted(self) -> bool:
        marks = self.call.record.of_kind("undoing", "undone")
        begun = [at for at, entry in enumerate(marks) if is_kind(entry, "undoing")]
        return bool(begun) and not any(entry["of"] == CHECKPOINT for entry in marks[begun[-1] + 1 :])

    @property
    def _is_whole(self) -> bool:
        return not (self.scope.only or self.scope.spared)

    def unpack(self) -> None:
        for record in self.call.records + [record for record, _ in self.call.redone]:
            for entry in record.of_kind("objects"):
                unpack(entry)

    def effects(self) -> list[Effect]:
        planned = [effect for step in self.steps for effect in step.effects()]
        return [*self._left_to_others(), *planned, *unsaved.effects(self.call, self.scope.only)]

    def _left_to_others(self) -> Iterator[Effect]:
        for checkpoint, folders in self.git.items() if not self.scope.only else ():
            reasons = dict.fromkeys(checkpoint.others, "changed by something else during the call")
            reasons |= dict.fromkeys(checkpoint.unexpected, "changed during a test run, maybe by someone else")
            for path, reason in reasons.items():
                if not (path in folders.plain or coverage.is_in_git_dir(path) or coverage.is_by_product(path)):
                    yield Effect("leave", checkpoint.place(path), reason)

    def chosen_paths(self) -> list[str]:
        """All that it has an effect on, staged files included. Where it could not see, any path may be among them."""
        paths = [effect.subject for effect in self.effects()]
        paths += [
            f"{step.repository.root}/{path}" for step in self.steps if isinstance(step, Index) for path in step.staged
        ]
        if unsaved.effects(self.call, self.scope.only):
            paths += [spec.path for spec in self.scope.only.wanted]
        return paths

    def conflicts(self, together: Collection[str]) -> list[Conflict]:
        """`together` are the keys of all calls that are being taken back."""
        if found := place.misplaced(self.call, self._undos):
            return found
        project = self.scope.project
        left = {effect.subject for step in self.steps for effect in step.effects() if effect.verb == "leave"}
        found = [conflict for step in self.steps for conflict in step.conflicts(project)] + self._saved_git.conflicts
        for checkpoint, folders in self.git.items():
            if folders.main and self.call.kind not in ("edit", "outside") and (checkpoint.own or self.saves):
                found += folders.main.branch_conflicts()
            if not self.scope.only:
                found += [conflict for conflict in folders.contested(together) if conflict.subject not in left]
        if not (self.call.rows or any(isinstance(save, GitSave) for save in self.saves)):
            found += place.on_another_branch(self.call, project)
        return found

    def carry_out(self, restorer: Restorer, lacking: Sequence[Effect]) -> None:
        """What is `lacking` is noted, so that a bare undo goes on stopping at this call."""
        journal, record = restorer.journal, self.call.record
        owners = {save.key: owner for owner, save in self.call.pending}
        record.mark("undoing", journal.store, of=journal.key)
        for step, save, finishes in self._planned:
            journal.tags = self._tags(save) if save else {}
            step.carry_out(restorer)
            journal.tags = {}
            if save and finishes:
                owners[save.key].mark("undone", journal.store, of=save.key)
        lacked = [(effect.subject, effect.reason) for effect in lacking[:_MOST_NOTED]]
        record.mark("undone", journal.store, of=CHECKPOINT, by=journal.key, lacked=lacked, **self._done())

    def _tags(self, save: Save) -> dict[str, str]:
        """Restoring a save uses it up. These lead a redo to make another for the same call."""
        if save.undoes:
            return {"redoes": save.undoes}
        if self.needed[save.key] == "better":
            return {}
        return {"undoes": save.redoes or self.call.key}

    def _done(self) -> dict[str, object]:
        if self._is_whole:
            return {"upto": {each.database.name: each.database.latest for each in self.git}}
        return {"paths": {each.database.name: list(folders.plain) for each, folders in self.git.items()}}

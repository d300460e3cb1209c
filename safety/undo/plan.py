"""What taking a call back would do, and doing it."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from rtk.core.calls import new_id
from rtk.core.files import Locked
from rtk.core.paths import inside, upward
from rtk.safety.change import Change, Place
from rtk.safety.records import OF_AN_UNDO, GitSave, Record, Save, is_kind
from rtk.safety.save.checkpoint import coverage, manual
from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.save.journal import CannotSave, Journal
from rtk.safety.undo import overlap, place, saved_files, saved_git, target
from rtk.safety.undo.changed_since import AFTER_A_KILL, ChangedSince
from rtk.safety.undo.checkpoint_files import CheckpointFiles, is_replaced
from rtk.safety.undo.checkpoint_git import GitFolders
from rtk.safety.undo.history import CHECKPOINT, SavedCall
from rtk.safety.undo.restorer import Restorer
from rtk.safety.undo.step import Conflict, Effect, UndoStep, is_chosen

if TYPE_CHECKING:
    from rtk.safety.save.checkpoint.database import Database

_GIT_KINDS = ("git", "refs", "index", "stashes", "backup")


def bring_up_to_date(databases: Mapping[Database, str], by_rtk: bool) -> None:
    """A call that never reported its end is known only by what the project is now. A sandbox must do without."""
    for database, root in databases.items():
        manual.bring_up_to_date(database, root)


class UndoPlan:
    """`only` are the paths to take back, if not all. `undos` are the records of earlier undos."""

    def __init__(self, call: SavedCall, undos: Iterable[Record], scratch: str, only: Sequence[str] = ()) -> None:
        self.call, self._only, self._scratch = call, only, scratch
        self._undos = [record for record in undos if record.span[1] > call.time and record.key != call.key]
        self._saves = call.saves
        self._conflicts: list[Conflict] = []
        marks = call.record.of_kind("undoing", "undone")
        self._partly_undone = any("paths" in mark for mark in marks)
        begun = [at for at, entry in enumerate(marks) if is_kind(entry, "undoing")]
        self._interrupted = bool(begun) and not any(entry["of"] == CHECKPOINT for entry in marks[begun[-1] + 1 :])

    def _changes(self, checkpoint: Checkpoint) -> dict[str, Change]:
        """To name a path is to claim it, whoever changed it."""
        if not self._only:
            return checkpoint.own
        above = {folder for path in self._only for folder in upward(path)}
        named = {path: change for path, change in checkpoint.others.items() if checkpoint.place(path) in self._only}
        return named | {
            path: change
            for path, change in checkpoint.own.items()
            if is_chosen(checkpoint.place(path), self._only)
            or (coverage.is_in_git_dir(path) and path.endswith("/index"))
            or (checkpoint.place(path) in above and change.before and change.before.is_folder and is_replaced(change))
        }

    @cached_property
    def _git(self) -> dict[Checkpoint, GitFolders]:
        return {
            checkpoint: GitFolders(checkpoint, self._changes(checkpoint), self._scratch)
            for checkpoint in self.call.checkpoints
        }

    @cached_property
    def _replayed(self) -> dict[str, bool]:
        return overlap.needed(self._saves, [overlap.Overlap(each, self.call.changes) for each in self.call.checkpoints])

    def destroys(self) -> bool:
        """Whether the call overwrote or deleted something, as opposed to creating, committing or switching branches."""
        if self.call.record.is_of_an_undo:  # so that repeating `rtk undo` goes further back
            return bool(self._saves and self.call.record.of_kind("overwrote"))
        if not all(target.is_own_scratch(save, self.call) for save in self._saves if self._may_destroy(save)):
            return True
        return any(
            target.destroys(checkpoint, self._git[checkpoint]) for checkpoint in self.call.checkpoints if checkpoint.own
        )

    def _may_destroy(self, save: Save) -> bool:
        if isinstance(save, GitSave):
            return save.kind == "git" or (save.kind != "backup" and save.key in self._replayed)
        return save.place not in (Place.NOWHERE, Place.MOVED) and save.key in self._replayed

    @cached_property
    def _steps(self) -> list[tuple[UndoStep, Save | None]]:
        """The savers' steps come first, newest first; the checkpoint then puts right whatever is left."""
        killed = any(record.was_cut_short for record in self.call.records)
        ends = [row.ended or time.time() for _, _, row in self.call.rows if row.outcome != "denied"]
        later = ChangedSince(max([self.call.time + AFTER_A_KILL * killed, *ends]), self._undos)
        git = saved_git.SavedGit(self._only)
        steps: list[tuple[UndoStep, Save | None]] = []
        replayed = [save for save in self._saves if save.key in self._replayed]
        for save in reversed(replayed):
            judge = None if self._replayed[save.key] else later
            if isinstance(save, Change) and save.place in Place.ALL:
                found = self._for_file(save, judge)
            elif isinstance(save, GitSave) and save.kind in _GIT_KINDS:
                found = git.steps(save.entry, judge)
            else:
                kind = save.kind if isinstance(save, GitSave) else save.place
                raise CannotSave(f"an entry of the kind {kind} needs a newer rtk")
            steps += [(step, save if step is found[-1] else None) for step in found]
        self._conflicts += git.conflicts
        elsewhere = {path for save in replayed for path in save.paths}
        for checkpoint, folders in self._git.items():
            steps.append((CheckpointFiles(checkpoint, folders.plain, elsewhere, self._interrupted), None))
            steps += [(step, None) for each in folders.each for step in each.steps(self._only)]
        return steps

    def _for_file(self, change: Change, later: ChangedSince | None) -> list[UndoStep]:
        is_whole = self._is_chosen(change)
        parts = [path for path in self._only if inside(path, change.path)] if change.is_saved and not is_whole else []
        return [saved_files.SavedFile(change, later, parts, self._partly_undone)] if is_whole or parts else []

    def _is_chosen(self, save: Save) -> bool:
        """Whether all of it is to be taken back."""
        return not self._only or (isinstance(save, Change) and any(is_chosen(path, self._only) for path in save.paths))

    def unpack(self) -> None:
        for entry in (entry for record in self.call.records for entry in record.of_kind("objects")):
            saved_git.unpack(entry)

    def effects(self) -> list[Effect]:
        """One for each subject. The last step has the last word, but for a file that a checkpoint makes up for."""
        found: dict[str, Effect] = {}
        for step, _ in self._steps:
            for effect in step.effects():
                found[effect.subject] = effect
        return [effect for effect in found.values() if "/.git/" not in effect.subject or effect.verb == "lack"]

    def left_alone(self) -> list[str]:
        others = (
            (checkpoint, path) for checkpoint in self.call.checkpoints for path in checkpoint.others if not self._only
        )
        return [
            each.place(path)
            for each, path in others
            if not (coverage.is_in_git_dir(path) or coverage.is_by_product(path))
        ]

    def conflicts(self) -> list[Conflict]:
        found = place.misplaced(self.call, self._undos)
        if not found:
            found = [conflict for step, _ in self._steps for conflict in step.conflicts()] + self._conflicts
        for checkpoint, folders in self._git.items():
            if folders.main and (checkpoint.own or self._saves):
                found += folders.main.branch_conflicts()
            found += [] if self._only else _contested(checkpoint, folders)
        if not (self.call.rows or any(isinstance(save, GitSave) for save in self._saves)):
            found += place.on_another_branch(self.call)
        return list(dict.fromkeys(found))

    def carry_out(self, forced: bool) -> tuple[Journal, list[str]]:
        """The undo's own record, and what went wrong. It stops at the first failure, and can then be repeated."""
        files = self.call.record.files
        with Locked(files[0]) if files else contextlib.nullcontext():  # against pruning
            return self._carry_out(forced)

    def _carry_out(self, forced: bool) -> tuple[Journal, list[str]]:
        journal = Journal(f"{OF_AN_UNDO} {self.call.key}", key=new_id())
        journal.open()
        record, restorer = self.call.record, Restorer(journal)
        owners = {save.key: owner for owner, save in self.call.pending}
        if forced:
            journal.add("overwrote")
        try:
            record.mark("undoing", journal.store, of=journal.key)
            for step, save in self._steps:
                step.carry_out(restorer)
                if save and self._is_chosen(save):
                    owners[save.key].mark("undone", journal.store, of=save.key)
            record.mark("undone", journal.store, of=CHECKPOINT, **self._done())
        except (OSError, CannotSave) as error:
            path = f"{error.filename}: " if isinstance(error, OSError) and error.filename else ""
            return journal, [f"{path}{getattr(error, 'strerror', None) or error}"]
        finally:
            journal.finish()
        return journal, []

    def _done(self) -> dict[str, object]:
        if self._only:
            return {"paths": {each.database.name: list(folders.plain) for each, folders in self._git.items()}}
        return {"upto": {each.database.name: each.database.latest for each in self._git}}


def _contested(checkpoint: Checkpoint, folders: GitFolders) -> list[Conflict]:
    subjects = {path: checkpoint.place(path) for path in checkpoint.unsure if path in folders.plain}
    for each in folders.each:
        subjects |= {path: "a branch or tag" for path in each.ref_files if path in checkpoint.unsure and each.refs}
        subjects |= {path: "the stash list" for path in each.ref_files if path in checkpoint.unsure and each.stashes}
        if each.index and each.index.path in checkpoint.unsure and each.index_step(()):
            subjects[each.index.path] = "the index"
    return [
        Conflict(subject, f"may be another's work: {checkpoint.unsure[path]}") for path, subject in subjects.items()
    ]

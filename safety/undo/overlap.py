"""Which of a call's saves its checkpoint makes needless. The checkpoint knows the call's net effect."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from functools import cache
from typing import Literal

from rtk.core.paths import inside, upward
from rtk.safety.change import Change, Place
from rtk.safety.records import GitSave, Save
from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.save.checkpoint.coverage import is_in_git_dir
from rtk.safety.save.checkpoint.state import State
from rtk.safety.save.trash import is_present
from rtk.safety.undo.changed_since import everything_in
from rtk.safety.undo.held import is_whole
from rtk.safety.undo.pathspec import with_parents

_CLOCK_TICK = 0.02

Need = Literal["alone", "judged", "better"]
"""Why a save is taken back: it alone knows the path; a checkpoint knows it in part, and tells whether it has changed
since; or the checkpoint has all of it, and moving it back only keeps more."""


class Overlap:
    def __init__(self, checkpoint: Checkpoint, changes: Sequence[Change]) -> None:
        self._checkpoint = checkpoint
        self._moved_to = {change.kept for change in changes if change.place == Place.MOVED}
        self._before = cache(self._state_before)
        self._gaps = {path for path, change in checkpoint.own.items() if _is_a_gap(change)}
        self._above_gaps = with_parents(self._gaps)

    def _state_before(self, path: str) -> State | None:
        return self._checkpoint.database.state_at(path, self._checkpoint.first)

    def _name(self, place: str) -> str:
        return place.removeprefix(f"{self._checkpoint.root}/")

    def _holds(self, path: str) -> bool:
        if path in self._above_gaps:
            return False
        return not any(folder in self._gaps or _is_closed(self._before(folder)) for folder in upward(path))

    def judges(self, save: Save) -> bool:
        """Whether the checkpoint can tell that this repository has changed since."""
        if not (isinstance(save, GitSave) and "git_dir" in save.entry):
            return False
        return self._before(f"{self._name(save.entry['git_dir'])}/HEAD") is not None

    def covers(self, save: Save) -> bool:
        call = self._checkpoint.call
        is_late = call.last is not None and save.time > (call.ended or 0)
        was_killed = call.kind == "undo" and call.outcome != "finished"
        if call.outcome == "denied" or was_killed or self._checkpoint.unsaved or is_late or save.redoes:
            return False
        if isinstance(save, Change):
            return all(self._covers_path(path, save) for path in save.paths)
        has_files = all(self._holds(self._name(path)) for path in save.paths)
        return save.kind in ("git", "stashes") and self.judges(save) and has_files

    def _covers_path(self, place: str, change: Change) -> bool:
        checkpoint, path = self._checkpoint, self._name(place)
        if path in checkpoint.own:
            return self._holds(path)
        if not inside(place, checkpoint.root) or place == checkpoint.root or is_in_git_dir(f"{path}/"):
            return False
        if not self._holds(path) or path in checkpoint.others or path in checkpoint.unexpected:
            return False
        if before := self._before(path):
            return not before.is_folder or self._has_no_closed_folder(path)
        if not change.is_saved or place in self._moved_to or checkpoint.call.kind == "undo":
            return True
        return not self._has_older_files(change.kept)  # made in this call, unless it was moved in from elsewhere

    def _has_no_closed_folder(self, folder: str) -> bool:
        return not any(map(_is_closed, self._checkpoint.database.files_at(self._checkpoint.first, folder).values()))

    def _has_older_files(self, saved: str) -> bool:
        started = self._checkpoint.call.started - _CLOCK_TICK
        return any(facts.st_mtime < started for _, facts in everything_in(saved))

    def is_better(self, save: Save, is_open: bool) -> bool:
        """A file that went whole is best moved back: it keeps its owner, links and attributes, and who has it open."""
        if not (isinstance(save, Change) and save.place == Place.TAKEN and is_present(save)):
            return False
        net = self._checkpoint.own.get(self._name(save.path))
        if not (net and net.before and not net.after) or os.path.lexists(save.path):
            return False
        started = self._checkpoint.call.started
        unchanged = is_open or all(facts.st_mtime < started for _, facts in everything_in(save.kept))
        return unchanged and os.lstat(save.kept).st_ino == net.before.inode


def _is_closed(state: State | None) -> bool:
    return state is not None and state.is_closed


def _is_a_gap(change: Change) -> bool:
    return _is_closed(change.after) or not is_whole(change.path, change.before)


def needed(saves: Sequence[Save], overlaps: Sequence[Overlap], open_saves: Collection[str]) -> dict[str, Need]:
    """The saves to take back, by key. A program has the files of `open_saves` open."""
    saves = [save for save in saves if not (isinstance(save, Change) and save.place == Place.CHECKPOINT)]
    covered = {save.key: next((each for each in overlaps if each.covers(save)), None) for save in saves}
    chosen: dict[str, Need] = {}
    for save in saves:
        if not covered[save.key]:
            chosen[save.key] = "judged" if any(each.judges(save) for each in overlaps) else "alone"
        elif save.undoes:  # the next undo of that call needs a save again
            chosen[save.key] = "judged"
    changes = [save for save in saves if isinstance(save, Change)]
    chosen |= dict.fromkeys(_related(changes, chosen), "judged")
    for change in changes:
        overlap = covered[change.key]
        if change.key not in chosen and overlap and overlap.is_better(change, change.key in open_saves):
            chosen[change.key] = "better"
    return chosen


def _related(changes: Sequence[Change], chosen: Collection[str]) -> set[str]:
    """A change to a path above or beneath a chosen one has to be taken back in its turn too."""
    found: set[str] = set()
    tops: set[str] = set()
    above: set[str] = set()
    fresh = [change for change in changes if change.key in chosen]
    while fresh:
        paths = [path for change in fresh for path in change.paths]
        tops.update(paths)
        above |= with_parents(paths)
        others = (change for change in changes if change.key not in chosen and change.key not in found)
        fresh = [each for each in others if any(p in above or not tops.isdisjoint(upward(p)) for p in each.paths)]
        found.update(change.key for change in fresh)
    return found

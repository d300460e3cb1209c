"""Which of a call's saves its checkpoint makes needless. The checkpoint knows the call's net effect."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property

from rtk.core.paths import inside, upward
from rtk.safety.change import Change, Place
from rtk.safety.records import GitSave, Save
from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.save.checkpoint.coverage import is_in_git_dir
from rtk.safety.save.trash import is_present
from rtk.safety.undo.changed_since import everything_in
from rtk.safety.undo.checkpoint_files import is_whole

_CLOCK_TICK = 0.02


class Overlap:
    def __init__(self, checkpoint: Checkpoint, changes: Sequence[Change]) -> None:
        self._checkpoint = checkpoint
        self._moved_to = {change.kept for change in changes if change.place == Place.MOVED}

    @cached_property
    def _gaps(self) -> tuple[set[str], set[str]]:
        """The paths that the checkpoint did not hold, and the folders above them."""
        checkpoint = self._checkpoint
        gaps = {path for path, state in checkpoint.files_before.items() if state.is_folder and not state.is_held}
        for path, change in checkpoint.own.items():
            is_closed_now = change.after is not None and change.after.is_folder and not change.after.is_held
            if is_closed_now or not is_whole(path, change.before):
                gaps.add(path)
        return gaps, {folder for path in gaps for folder in upward(path)}

    def _name(self, place: str) -> str:
        return place.removeprefix(f"{self._checkpoint.root}/")

    def _holds(self, path: str) -> bool:
        gaps, above = self._gaps
        return path not in above and not (gaps and any(folder in gaps for folder in upward(path)))

    def judges(self, save: Save) -> bool:
        """Whether the checkpoint can tell that this repository has changed since."""
        if not (isinstance(save, GitSave) and "git_dir" in save.entry):
            return False
        return f"{self._name(save.entry['git_dir'])}/HEAD" in self._checkpoint.files_before

    def covers(self, save: Save) -> bool:
        call = self._checkpoint.call
        if call.outcome == "denied" or (call.last is not None and save.time > (call.ended or 0)):
            return False
        if isinstance(save, Change):
            return all(self._covers_path(path, save) for path in save.paths)
        has_files = all(self._holds(self._name(path)) for path in save.paths)
        return save.kind in ("git", "stashes") and self.judges(save) and has_files

    def _covers_path(self, place: str, change: Change) -> bool:
        path = self._name(place)
        if path in self._checkpoint.own:
            return self._holds(path)
        if not inside(place, self._checkpoint.root) or place == self._checkpoint.root or is_in_git_dir(f"{path}/"):
            return False
        if not self._holds(path) or path in self._checkpoint.others:
            return False
        if path in self._checkpoint.files_before or not change.is_saved or place in self._moved_to:
            return True
        return not self._has_older_files(change.kept)  # made in this call, unless it was moved in from elsewhere

    def _has_older_files(self, saved: str) -> bool:
        started = self._checkpoint.call.started - _CLOCK_TICK
        return any(facts.st_mtime < started for _, facts in everything_in(saved))

    def is_better(self, save: Save) -> bool:
        """A file that went whole and unchanged is best moved back: it keeps its owner, links and attributes."""
        if not (isinstance(save, Change) and save.place == Place.TAKEN and is_present(save)):
            return False
        net = self._checkpoint.own.get(self._name(save.path))
        if not (net and net.before and not net.after):
            return False
        started = self._checkpoint.call.started
        unchanged = all(facts.st_mtime < started for _, facts in everything_in(save.kept))
        return unchanged and os.lstat(save.kept).st_ino == net.before.inode


def needed(saves: Sequence[Save], overlaps: Sequence[Overlap]) -> dict[str, bool]:
    """The saves to take back, by key. True for one whose conflicts a checkpoint judges."""
    saves = [save for save in saves if not (isinstance(save, Change) and save.place == Place.CHECKPOINT)]
    covered = {save.key: next((each for each in overlaps if each.covers(save)), None) for save in saves}
    chosen = {save.key: any(each.judges(save) for each in overlaps) for save in saves if not covered[save.key]}
    changes = [save for save in saves if isinstance(save, Change)]
    tops: set[str] = set()
    above: set[str] = set()
    fresh = [change for change in changes if change.key in chosen]
    while fresh:  # a change to a related path has to be taken back in its turn too
        tops.update(path for change in fresh for path in change.paths)
        above.update(folder for change in fresh for path in change.paths for folder in upward(path))
        fresh = [
            change
            for change in changes
            if change.key not in chosen
            and any(path in above or not tops.isdisjoint(upward(path)) for path in change.paths)
        ]
        chosen |= dict.fromkeys((change.key for change in fresh), True)
    for change in changes:
        if change.key not in chosen and (overlap := covered[change.key]) and overlap.is_better(change):
            chosen[change.key] = True
    return chosen

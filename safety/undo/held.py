"""Which of a checkpoint's changes it can take back from its own copies, by moving back, or not at all."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping

from rtk.core.paths import upward
from rtk.safety import project
from rtk.safety.change import Change
from rtk.safety.save.checkpoint import coverage
from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.save.checkpoint.state import WAITING, State
from rtk.safety.undo.file_step import is_git_dir


def is_whole(path: str, state: State | None) -> bool:
    """Whether the checkpoint's copies are all there is to it. A git folder also has objects and reflogs."""
    return state is None or (state.is_held and not (state.is_folder and is_git_dir(path)))


def is_replaced(change: Change) -> bool:
    """As opposed to a folder that is still there."""
    before, after = change.before, change.after
    if before and after and before.is_folder and after.is_folder:
        return before.mtime != after.mtime or (not before.is_held and before.inode != after.inode)
    return before is not None


def is_missed(change: Change) -> bool:
    """Not what a tool makes again."""
    before = change.before
    if before and before.is_folder:
        return not before.is_regenerable
    return not coverage.is_by_product(change.path) or (not change.after and change.path.endswith(coverage.MAY_BE_WORK))


def why_not_held(change: Change) -> str:
    before = change.before
    if before and before.is_folder:
        return "the checkpoint has none of its objects" if before.is_held else "the checkpoint did not look into it"
    if before and before.content == WAITING:
        return "the checkpoint had no time to store it"
    if before and before.size > coverage.largest(change.path):
        return f"a checkpoint holds no file over {coverage.largest(change.path) >> 20} MB"
    return "the checkpoint had no room for it, or could not read it"


def _beneath(path: str, tops: Collection[str]) -> bool:
    return bool(tops) and any(folder in tops for folder in upward(os.path.dirname(path)))


class HeldChanges:
    """`held` come back from the checkpoint, and so do the objects of `repositories`.

    `moves` has the new path of each one that is not held and was only moved. `lacking` are lost, and `unlisted` are
    folders that the call made and the checkpoint did not look into.
    """

    def __init__(self, checkpoint: Checkpoint, changes: Mapping[str, Change], elsewhere: Collection[str]) -> None:
        self._checkpoint = checkpoint
        self.all = changes
        self.elsewhere = elsewhere  # the absolute paths that savers bring back or move
        self._arrived = {
            change.after.inode: change
            for change in changes.values()
            if change.after and not (change.before and change.before.inode == change.after.inode)
        }
        self._taken_whole: set[str] = set()  # nothing in these is restored file by file
        self.held: dict[str, Change] = {}
        self.moves: dict[str, str] = {}
        self.repositories: list[str] = []
        self.lacking: list[Change] = []
        self.unlisted: list[Change] = []
        for path in sorted(changes):
            if not (_beneath(path, self._taken_whole) or _beneath(path, self.moves.values())):
                self._sort(changes[path])
        targets = set(self.moves.values())
        for path, change in list(self.held.items()):
            if change.before is None and (path in targets or _beneath(path, targets)):
                del self.held[path]
        self.unlisted = [change for change in self.unlisted if change.path not in targets]

    def leave_out(self, is_left_out: Callable[[str], bool]) -> None:
        self.held = {path: change for path, change in self.held.items() if not is_left_out(path)}
        self.lacking = [change for change in self.lacking if not is_left_out(change.path)]

    def _sort(self, change: Change) -> None:
        path, before, after = change.path, change.before, change.after
        if before and is_replaced(change) and not is_whole(path, before):
            self._sort_unheld(change, before)
        elif not before and after and after.is_folder and not is_whole(path, after):
            self._taken_whole.add(path)
            if after.is_held:
                self.held[path] = change
            else:
                self.unlisted.append(change)
        elif not (before and after and before.is_folder and before.mode == after.mode):
            self.held[path] = change

    def _sort_unheld(self, change: Change, before: State) -> None:
        path = change.path
        found = self._arrived.get(before.inode)
        if found and self._is_the_same(change, before, found):
            self.moves[path] = found.path
        elif any(folder in self.elsewhere for folder in upward(self._checkpoint.place(path))):
            pass
        elif before.is_held and self._checkpoint.database.object_stores(path):
            self.repositories.append(path)
            self.held[path] = change
            return
        else:
            self.lacking.append(change)
        self._taken_whole.add(path)

    def _is_the_same(self, gone: Change, before: State, found: Change) -> bool:
        """A deleted inode is soon given to something else."""
        after = found.after
        if after is None:
            return False
        if not before.is_folder:
            return (before.size, before.mtime) == (after.size, after.mtime)
        if before.mtime:
            return before.mtime in (after.mtime, project.birth(self._checkpoint.place(found.path)))
        return after.is_folder and os.path.basename(found.path).startswith(os.path.basename(gone.path))

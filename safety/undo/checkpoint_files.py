"""What each file that a call changed is to become, and what stands in the way."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Mapping

from rtk.core.paths import is_real_folder
from rtk.safety.change import Change
from rtk.safety.save.checkpoint import coverage
from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.spelling import as_stored, folded
from rtk.safety.undo import merge, not_the_calls, renames
from rtk.safety.undo.changed_since import everything_in
from rtk.safety.undo.file_step import FileStep, is_git_dir, is_git_setting
from rtk.safety.undo.held import HeldChanges, is_missed, why_not_held
from rtk.safety.undo.planned import File, equal, stored
from rtk.safety.undo.step import CHANGED_SINCE, Conflict, Effect, Scope, Verb

REWRITTEN = "something else keeps writing there"


class CheckpointFiles:
    """Works out `step`. An `interrupted` undo of the same call may have left a gap."""

    def __init__(self, checkpoint: Checkpoint, changes: HeldChanges, scope: Scope, interrupted: bool) -> None:
        self._checkpoint, self._changes, self._scope = checkpoint, changes.all, scope
        self._held, self._interrupted = changes.held, interrupted
        self._moved_by_savers = changes.elsewhere
        self._place = checkpoint.place
        self._parents = {os.path.dirname(path) for path in self._held}
        self._later_names = renames.LaterNames(checkpoint.database)
        self.step = FileStep()
        spellings = Counter(map(folded, self._held))
        self.step.twins = {self._place(path) for path in self._held if spellings[folded(path)] > 1}
        self._plan_held()
        self._check_parents()
        for old, new in changes.moves.items():
            self._plan_move(old, new)
        for change in filter(is_missed, changes.lacking):
            self._tell("lack", change.path, why_not_held(change))
        for change in changes.unlisted:
            if change.after and not change.after.is_regenerable:
                self._tell("leave", change.path, "not covered by the checkpoint")

    def _tell(self, verb: Verb, path: str, reason: str = "") -> None:
        self.step.told.append(Effect(verb, self._place(path), reason))

    def _object(self, path: str, reason: str) -> None:
        self.step.in_the_way.append(Conflict(self._place(path), reason))

    def _now(self, path: str) -> File | None:
        place, project = self._place(path), self._scope.project
        if place in self.step.twins and not project.is_planned(place) and as_stored(place) != place:
            return None
        return project.at(place)

    def _states(self, change: Change) -> tuple[File | None, File | None]:
        database = self._checkpoint.database
        return stored(database, change.before), stored(database, change.after)

    def _plan_held(self) -> None:
        changed = {path: change for path, change in self._held.items() if self._has_changed(change)}
        rewritten = self._rewritten_by_others(changed)
        moved_in = set() if self._scope.force else not_the_calls.moved_in(self._checkpoint)
        followed = set() if self._scope.force else self._follow_renames(changed)
        for path, change in self._held.items():
            if path in followed:
                continue
            if path in rewritten or (coverage.is_by_product(path) and self._is_being_written(path)):
                self._tell("leave", path, REWRITTEN)
            elif path in moved_in and self._is_left_to_us(change):
                self._spare_moved_in(change)
            elif path in changed:
                self._merge(change)
            else:
                self._restore(change)

    def _rewritten_by_others(self, changed: Collection[str]) -> set[str]:
        """`changed` are the paths that have changed since. One that the user has named is never left."""
        checkpoint = self._checkpoint
        by_products, suspects = set(), []
        for path, change in self._held.items():
            if self._scope.only.names(self._place(path)):
                continue
            if path in changed and coverage.is_by_product(path):
                by_products.add(path)
            elif path in changed or path in checkpoint.unsure or not_the_calls.is_in_a_busy_folder(checkpoint, change):
                suspects.append(change)
        return by_products | not_the_calls.kept_rewritten(checkpoint, suspects)

    def _is_being_written(self, path: str) -> bool:
        return any(holder.use != "reads" for holder in self._scope.open_files.holders(self._place(path)))

    def _is_left_to_us(self, change: Change) -> bool:
        """As opposed to a file that is gone, or that a saver moves back to where it came from."""
        return self._now(change.path) is not None and self._place(change.path) not in self._moved_by_savers

    def _spare_moved_in(self, change: Change) -> None:
        if change.before:
            self._object(change.path, "is older than the call, and may be the only copy")
            self._restore(change)
        else:
            self._tell("leave", change.path, "older than the call, and maybe the only copy")

    def _restore(self, change: Change) -> None:
        path, place = change.path, self._place(change.path)
        self.step.wanted[place] = self._states(change)[0]
        is_gits_own = coverage.is_in_git_dir(path) and not is_git_setting(path)
        if is_gits_own or (path in self._parents and not is_git_dir(path)):
            return
        if change.before:
            self._tell("restore", path)
        elif is_git_dir(path) or not (is_real_folder(place) and self._has_other_files(path)):
            self._tell("remove", path)

    def _merge(self, change: Change) -> None:
        path, merged = change.path, None
        if not (self._scope.force or coverage.is_in_git_dir(path)):
            if change.before and change.after and self._now(path) is None:
                path = self._later_names.of(change)
            if path == change.path or (path and path not in self._changes):
                merged = self._merged(self._now(path), *self._states(change))
        if merged:
            self.step.wanted[self._place(path)] = merged
            self._tell("merge", path)
        else:
            self._object(change.path, CHANGED_SINCE)
            self._restore(change)

    def _merged(self, now: File | None, before: File | None, after: File | None) -> File | None:
        if not (now and before and after):
            return None
        if not all(file.is_regular and file.state.size <= merge.LARGEST for file in (now, before, after)):
            return None
        data = merge.without_change(now.read(), before.read(), after.read(), self._scope.scratch)
        mode = before.state.mode if now.state.mode == after.state.mode else now.state.mode
        return None if data is None else now.with_content(data, mode)

    def _follow_renames(self, changed: Mapping[str, Change]) -> set[str]:
        """A file that the call renamed goes back with its later edits. Returns the old and new paths of those."""
        if all(change.before for change in changed.values()):
            return set()
        followed = set()
        for old, new in renames.among(self._checkpoint.database, self._held.values()).items():
            now, before, after = self._now(new), self._states(self._held[old])[0], self._states(self._held[new])[1]
            if new in changed and self._now(old) is None and (merged := self._merged(now, before, after)):
                self.step.wanted[self._place(old)] = merged
                self._tell("merge", old)
                self._restore(self._held[new])
                followed |= {old, new}
        return followed

    def _has_changed(self, change: Change) -> bool:
        """Whether it is neither as the call left it nor as it found it."""
        path, now = change.path, self._now(change.path)
        before, after = self._states(change)
        if now and after and now.state.is_folder and after.state.is_folder:
            if before is None:
                return is_git_dir(path) and self._repository_has_changed(path)
            return not before.state.is_folder and self._has_other_files(path)
        if now and before and now.state.is_folder and before.state.is_folder:
            return False  # a new folder of the same name keeps what it has
        if self._interrupted and (now is None or any(_are_files_alike(now, file) for file in (before, after))):
            return False  # it may not have its mode yet
        is_index = coverage.is_in_git_dir(path) and path.endswith("/index")  # `git status` rewrites it
        return not (is_index or equal(now, after) or equal(now, before))

    def _has_other_files(self, folder: str) -> bool:
        """Whether the folder will hold something that the call did not put there."""
        start = len(self._checkpoint.root) + 1
        places = (place for place, _ in everything_in(self._place(folder)))
        return any(place[start:] not in self._changes and self._scope.project.at(place) for place in places)

    def _repository_has_changed(self, folder: str) -> bool:
        """By HEAD and the refs, since a new commit always shows there."""
        database, project, top = self._checkpoint.database, self._scope.project, self._place(folder)
        if top in project.refs:
            return False  # the steps for later calls have checked them
        then = {self._place(path): state for path, state in database.files_at(self._checkpoint.last, folder).items()}
        refs = [
            place for kind in ("refs/heads", "refs/stash", "reftable") for place, _ in everything_in(f"{top}/{kind}")
        ]
        for place in (f"{top}/HEAD", f"{top}/packed-refs", *refs):
            now = project.at(place)
            if now and not now.state.is_folder and not equal(now, stored(database, then.get(place))):
                return True
        return False

    def _check_parents(self) -> None:
        needed = {os.path.dirname(path) for path in self._held if self.step.wanted.get(self._place(path))}
        for folder in needed - self._changes.keys() - {""}:
            now = self._now(folder)
            if not (now and now.state.is_folder):
                self.step.in_the_way.append(Conflict(self._place(folder), "is no longer a folder"))

    def _plan_move(self, old: str, new: str) -> None:
        change, now = self._changes[old], self._now(old)
        self._tell("restore", old)
        if now and change.before and now.state.inode == change.before.inode:
            return  # it is back already
        self.step.moves[self._place(old)] = self._place(new)
        if self._now(new) is None:
            self._object(new, "is gone")
        elif now and (not change.after or self._has_changed(change) or self._has_other_files(old)):
            self._object(old, CHANGED_SINCE)


def _are_files_alike(now: File, other: File | None) -> bool:
    return other is not None and now.is_regular and other.is_regular and now.has_content_of(other)

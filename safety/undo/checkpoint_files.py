"""What taking back a checkpoint's changes would do, what stands in their way, and their order."""

from __future__ import annotations

import os
import stat
from collections.abc import Collection, Iterable, Iterator, Mapping

from rtk.core.paths import inside, is_real_folder, resolved, upward
from rtk.safety import project
from rtk.safety.change import Change, Place, noted
from rtk.safety.save.checkpoint import coverage
from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.save.checkpoint.state import ENTERED, NOT_HELD, WAITING, State, digest_of, read, same, state_of
from rtk.safety.undo.changed_since import everything_in
from rtk.safety.undo.restorer import Restorer
from rtk.safety.undo.step import CHANGED_SINCE, Conflict, Effect


def is_whole(path: str, state: State | None) -> bool:
    """Whether the checkpoint has all of it. Of a git folder it has no objects."""
    return state is None or (state.is_held and not (state.is_folder and _is_git_dir(path)))


def _is_git_dir(path: str) -> bool:
    return f"/{path}".endswith("/.git") or (coverage.is_in_git_dir(path) and path.split("/")[-2:-1] == ["modules"])


def is_replaced(change: Change) -> bool:
    """As opposed to a folder that is still there."""
    before, after = change.before, change.after
    if before and after and before.is_folder and after.is_folder:
        return before.mtime != after.mtime or (not before.is_held and before.inode != after.inode)
    return before is not None


def _beneath(path: str, tops: Collection[str]) -> bool:
    return bool(tops) and any(folder in tops for folder in upward(os.path.dirname(path)))


class CheckpointFiles:
    """`elsewhere` are paths that a saver's entry brings back. An `interrupted` undo may have left a gap."""

    def __init__(
        self, checkpoint: Checkpoint, changes: Mapping[str, Change], elsewhere: Collection[str], interrupted: bool
    ) -> None:
        self._checkpoint, self._changes, self._interrupted = checkpoint, changes, interrupted
        self._moves: dict[str, str] = {}  # what is not held can still be moved back: its old path to its new one
        self._lacking: list[Change] = []
        self._wanted: dict[str, Change] = {}
        self._elsewhere = elsewhere
        self._sort(changes)
        self._parents = {os.path.dirname(path) for path in self._wanted}
        self._left: set[str] = set()  # logs and object files that have been written again stay as they are

    def _sort(self, changes: Mapping[str, Change]) -> None:
        arrived = {
            c.after.inode: c for c in changes.values() if c.after and c.after.inode != (c.before and c.before.inode)
        }
        left_whole: set[str] = set()  # nothing in these is restored file by file
        for path in sorted(changes):
            change = changes[path]
            if _beneath(path, left_whole) or _beneath(path, self._moves.values()):
                continue
            if change.before and is_replaced(change) and not is_whole(path, change.before):
                left_whole.add(path)
                found = arrived.get(change.before.inode)
                if found and found.after and self._is_the_same(change, change.before, found, found.after):
                    self._moves[path] = found.path
                elif not self._is_elsewhere(path):
                    self._lacking.append(change)
            elif change.before is None and change.after and not is_whole(path, change.after) and change.after.is_folder:
                left_whole.add(path)
                self._wanted |= {path: change} if change.after.is_held else {}
            elif not (
                change.before and change.before.is_folder and change.after and change.before.mode == change.after.mode
            ):
                self._wanted[path] = change
        targets = set(self._moves.values())
        for path, change in list(self._wanted.items()):
            if change.before is None and (path in targets or _beneath(path, targets)):
                del self._wanted[path]

    def _is_the_same(self, gone: Change, before: State, found: Change, after: State) -> bool:
        """A deleted inode is soon given to something else."""
        if not before.is_folder:
            return (before.size, before.mtime) == (after.size, after.mtime)
        if before.mtime:
            return before.mtime in (after.mtime, project.birth(self._checkpoint.place(found.path)))
        return after.is_folder and os.path.basename(found.path).startswith(os.path.basename(gone.path))

    def _is_elsewhere(self, path: str) -> bool:
        return any(folder in self._elsewhere for folder in upward(self._checkpoint.place(path)))

    def _now(self, path: str, like: Iterable[State | None]) -> State | None:
        """The file is read only if a stored state could match it."""
        place = self._checkpoint.place(path)
        if _is_behind_a_link(place):
            return None
        try:
            facts = os.lstat(place)
            if stat.S_ISDIR(facts.st_mode):
                return state_of(facts, next((s.content for s in like if s and s.is_folder), ENTERED))
            if any(state and state.is_stored and state.size == facts.st_size for state in like):
                facts, data = read(place)
                return state_of(facts, digest_of(data))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except PermissionError:
            facts = os.lstat(place)
        return state_of(facts, NOT_HELD)

    def effects(self) -> list[Effect]:
        place = self._checkpoint.place
        found = [Effect("restore", place(path)) for path in self._moves]
        for path, change in self._wanted.items():
            if not (coverage.is_in_git_dir(path) or path in self._left or self._has_changes_in(path)):
                found.append(Effect("restore" if change.before else "remove", place(path)))
        return found + [Effect("lack", place(c.path), _why_not_held(c)) for c in self._lacking if is_missed(c)]

    def _has_changes_in(self, folder: str) -> bool:
        return folder in self._parents and not _is_git_dir(folder)

    def conflicts(self) -> list[Conflict]:
        found = []
        for path, change in self._wanted.items():
            if not self._has_changed(path, change):
                continue
            if coverage.is_by_product(path):
                self._left.add(path)
            else:
                found.append(Conflict(self._checkpoint.place(path), CHANGED_SINCE))
        for folder in self._parents - self._changes.keys() - {""}:
            place = self._checkpoint.place(folder)
            if not is_real_folder(place) or os.path.realpath(place) != place:
                found.append(Conflict(place, "is no longer a folder"))
        for old, new in self._moves.items():
            if not os.path.lexists(self._checkpoint.place(new)) and not self._is_back(old):
                found.append(Conflict(self._checkpoint.place(new), "is gone"))
            elif self._has_changed(old, self._changes[old]) and not self._is_back(old):
                found.append(Conflict(self._checkpoint.place(old), CHANGED_SINCE))
        return found

    def _is_back(self, path: str) -> bool:
        now, before = self._now(path, ()), self._changes[path].before
        return now is not None and before is not None and now.inode == before.inode

    def _has_changed(self, path: str, change: Change) -> bool:
        now = self._now(path, (change.before, change.after))
        half_done = now is None or (now.is_folder and change.before is not None and change.before.is_folder)
        if same(now, change.before) or (half_done and self._interrupted):
            return False
        if now and change.after and now.is_folder and change.after.is_folder:
            if change.before is None and _is_git_dir(path):
                return self._repository_has_changed(path)
            in_the_way = change.before is not None and not change.before.is_folder
            names = (
                place[len(self._checkpoint.root) + 1 :] for place, _ in everything_in(self._checkpoint.place(path))
            )
            return in_the_way and now.is_held and any(name not in self._changes for name in names)
        if now and change.after and not change.after.is_held:  # an undo in between may have given it another inode
            return (now.size, now.mtime) != (change.after.size, change.after.mtime)
        return not same(now, change.after)

    def _repository_has_changed(self, folder: str) -> bool:
        then, now = (
            {path: state.content for path, state in files.items() if inside(path, folder) and state.is_stored}
            for files in (self._checkpoint.files_after, self._checkpoint.database.files())
        )
        return any(not path.endswith("/index") for path, _ in then.items() ^ now.items())

    def carry_out(self, restorer: Restorer) -> None:
        wanted = {path: change.before for path, change in self._wanted.items() if path not in self._left}
        for change in self._in_order(wanted):
            restorer.restore(change, self._checkpoint.database.content)
        self._check(wanted)

    def _in_order(self, wanted: Mapping[str, State | None]) -> Iterator[Change]:
        """What is left to do. Each is worked out once the one before it has been restored."""
        place = self._checkpoint.place
        folders = {path: state for path, state in wanted.items() if state and state.is_folder}
        for path in wanted:  # the call may have made a folder read-only
            if is_real_folder(place(path)) and not os.access(place(path), os.R_OK | os.W_OK | os.X_OK):
                yield noted(place(path), Place.SAME, mode=os.lstat(place(path)).st_mode | 0o700)
        for old, new in self._moves.items():
            if os.path.lexists(place(new)) and not self._is_back(old):
                yield noted(place(old), Place.MOVED, place(new), inode=os.lstat(place(new)).st_ino)
        for path in reversed([path for path, state in wanted.items() if state is None]):  # first: `A` may also be `a`
            if _is_git_dir(path) or not self._is_in_use(place(path)):
                yield Change(place(path))
        for path, folder in folders.items():
            yield Change(place(path), folder)
        for path, state in wanted.items():
            if state and not state.is_folder:
                yield from self._for_file(path, state)
        for path in reversed(folders):
            if os.lstat(place(path)).st_mode != folders[path].mode:
                yield noted(place(path), Place.SAME, mode=folders[path].mode)

    def _for_file(self, path: str, wanted: State) -> Iterator[Change]:
        place, now = self._checkpoint.place(path), self._now(path, [wanted])
        if same(now, wanted):
            return
        if now and now.content == wanted.content and stat.S_ISREG(now.mode) and stat.S_ISREG(wanted.mode):
            yield noted(place, Place.SAME, mode=wanted.mode)
        else:
            yield Change(place, wanted)

    @staticmethod
    def _is_in_use(place: str) -> bool:
        """A folder that the call made may hold later or ignored files."""
        return _is_behind_a_link(place) or (is_real_folder(place) and bool(os.listdir(place)))

    def _check(self, wanted: Mapping[str, State | None]) -> None:
        for path, state in wanted.items():
            now = self._now(path, [state])
            if state and not (same(now, state) or (now and now.is_folder and now.mode == state.mode)):
                raise OSError(0, f"{path} is not as it was; something else may be writing to it")


def _is_behind_a_link(place: str) -> bool:
    """What is found there is then some other path's."""
    parent = os.path.dirname(place)
    return resolved(parent).lower() != parent.lower()


def is_missed(change: Change) -> bool:
    """Not what a tool makes again."""
    folder = change.before is not None and change.before.is_folder
    return not (coverage.is_rebuilt(change.path) if folder else coverage.is_by_product(change.path))


def _why_not_held(change: Change) -> str:
    before = change.before
    if before and before.is_folder:
        return "a checkpoint holds no " + (
            "objects of a repository" if before.is_held else "ignored folder that is large or a tool's"
        )
    if before and before.content == WAITING:
        return "the checkpoint had no time to store it"
    if before and before.size > coverage.largest(change.path):
        return f"a checkpoint holds no file over {coverage.largest(change.path) >> 20} MB"
    return "the checkpoint could not read it, or had no room for it"

"""What a checkpoint's copies of git's own files mean. Git reads them from a scratch folder, whatever their format."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping
from functools import cache, cached_property

from rtk.core import git_files
from rtk.core.paths import inside
from rtk.safety.change import Change
from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.save.checkpoint.coverage import is_in_git_dir
from rtk.safety.save.checkpoint.state import State, same
from rtk.safety.save.git import index, stashes
from rtk.safety.save.git.repository import Repository
from rtk.safety.undo.git_objects import PrunedObjects
from rtk.safety.undo.git_steps import Index, Refs, Stashes, positions, spoken
from rtk.safety.undo.saved_git import branch_in, branch_of, on_another_branch, opened
from rtk.safety.undo.step import Conflict, Scope, UndoStep

_REF_FILES = re.compile(r"HEAD|packed-refs|(refs|reftable|logs)(/.*)?")
_NEVER_EMPTY = re.compile(r"HEAD|index|refs/.*")
_SHARED_FILES = re.compile(r"config|packed-refs|(refs|reftable|logs|info|hooks)(/.*)?")


class GitFolder:
    """One repository of the project. `own` and `common` are its git folders, as the checkpoint names them."""

    def __init__(self, checkpoint: Checkpoint, own: str, common: str, root: str, scope: Scope) -> None:
        self._checkpoint, self._own, self._common, self._root = checkpoint, own, common, root
        self._scope = scope
        self._scratch = f"{scope.scratch}/{os.urandom(4).hex()}"
        self.ref_files: list[str] = []
        self.index: Change | None = None

    @cached_property
    def _repository(self) -> Repository:
        return opened(self._root, self._checkpoint.place(self._own)).borrowing(self._held_objects)

    def take(self, change: Change) -> bool:
        """Whether this is a file of refs or the index, and no plain file to be restored as it is."""
        shared = not change.path.startswith(f"{self._own}/")
        name = change.path.removeprefix(f"{self._common if shared else self._own}/")
        if shared and not _SHARED_FILES.fullmatch(name):
            return True  # the main worktree's
        if name == "index":
            self.index = change
        elif _REF_FILES.fullmatch(name):
            self.ref_files.append(change.path)
        return name == "index" or bool(_REF_FILES.fullmatch(name))

    def _write(self, state: State, place: str) -> None:
        os.makedirs(os.path.dirname(place), exist_ok=True)
        with open(place, "wb") as file:
            file.write(self._checkpoint.database.bytes_of(state))
        os.utime(place, ns=(state.mtime, state.mtime))

    def _as_it_was(self, moment: int, name: str) -> Repository:
        """`moment` is the number of a change."""
        common = f"{self._scratch}/{name}"
        own = common if self._own == self._common else f"{common}/worktrees/own"
        for folder, copy in {self._common: common, self._own: own}.items():
            os.makedirs(f"{copy}/refs", exist_ok=True)
            for path, state in self._checkpoint.database.files_at(moment, folder).items():
                name = path[len(folder) + 1 :]
                if (
                    path.startswith(f"{folder}/")
                    and state.is_stored
                    and (name == "config" or _REF_FILES.fullmatch(name))
                ):
                    self._write(state, f"{copy}/{name}")
        if own != common:
            with open(f"{own}/commondir", "w") as pointer:
                pointer.write("../..\n")
        os.symlink(f"{self._checkpoint.place(self._common)}/objects", f"{common}/objects")
        return Repository(common, own).borrowing(self._held_objects)

    @cached_property
    def _held_objects(self) -> list[str]:
        return self._checkpoint.database.object_stores(self._common)

    @cached_property
    def _before(self) -> Repository:
        return self._as_it_was(self._checkpoint.first, "before")

    @cached_property
    def _after(self) -> Repository:
        return self._as_it_was(self._checkpoint.last, "after")

    @cached_property
    def refs(self) -> Refs | None:
        """Not the branches of other worktrees, which their own agents move."""
        if not self.ref_files:
            return None
        before, after = positions(self._before), positions(self._after)
        listed = self._repository.ask("worktree", "list", "--porcelain").split("\n")
        taken = {row.removeprefix("branch ") for row in listed if row.startswith("branch ")}
        taken -= {self._repository.head()[0]}
        changed = sorted(ref for ref in before.keys() | after.keys() if before.get(ref) != after.get(ref))
        changed = [ref for ref in changed if ref not in taken and spoken(ref) not in self._scope.spared]
        old, new = ({ref: side.get(ref, "") for ref in changed} for side in (before, after))
        return Refs(self._repository, old, new) if changed else None

    @cached_property
    def stashes(self) -> Stashes | None:
        if not any("stash" in path or "/reftable/" in path for path in self.ref_files):
            return None
        before, after = stashes.listed(self._before), stashes.listed(self._after)
        dropped, added = [s for s in before if s not in after], [s for s in after if s not in before]
        return Stashes(self._repository, before, dropped, added) if dropped or added else None

    @cached_property
    def index_step(self) -> Index | None:
        if not self.index or any(state and not state.is_stored for state in (self.index.before, self.index.after)):
            return None
        old, new = f"{self._scratch}/index-before", f"{self._scratch}/index-after"
        for state, place in ((self.index.before, old), (self.index.after, new)):
            if state:
                self._write(state, place)
        paths = index.changed_since(self._repository, old, new)
        paths = {path for path in paths if self._scope.has(f"{self._root}/{path}")}
        if not paths:
            return None
        after = index.rows(self._repository, new, paths)
        return Index(self._repository, old, paths, {path: after.get(path) for path in paths})

    def unstages(self) -> bool:
        """Whether the call took something out of the index, as opposed to adding or committing."""
        if self.refs or not (step := self.index_step):
            return False
        after = f"{self._scratch}/index-after"
        base = self._after.head()[1]
        staged = self._repository.names("diff-index", "--cached", "--name-only", base, index=after) if base else None
        kept = index.rows(self._repository, after, step.staged)
        if base and self._replaces_staged_work(step.staged, base):
            return True
        return any(
            (staged is not None and path not in staged)
            or (path not in kept and os.path.lexists(f"{self._root}/{path}"))
            for path in step.staged
        )

    def _replaces_staged_work(self, paths: set[str], base: str) -> bool:
        """As `git checkout BRANCH PATH` does, which writes the file too. `git add` does not."""
        root = self._checkpoint.root
        written = {path for path in paths if f"{self._root}/{path}".removeprefix(f"{root}/") in self._checkpoint.own}
        compare = ("diff-index", "--cached", "--name-only", base)
        return bool(written) and not written.isdisjoint(
            self._repository.names(*compare, index=f"{self._scratch}/index-before")
        )

    def steps(self) -> list[UndoStep]:
        found: list[Index | Refs | Stashes | None] = [self.index_step]
        if not self._scope.only:
            found += [self.refs, self.stashes]
        steps = [step for step in found if step]
        if not steps:
            return []
        return [PrunedObjects(self._repository, (name for step in steps for name in step.objects())), *steps]

    def branch_conflicts(self) -> list[Conflict]:
        heads = _states(self._checkpoint, f"{self._own}/HEAD")
        texts = [os.fsdecode(self._checkpoint.database.bytes_of(s)).strip() for s in heads if s and s.is_stored]
        if len(texts) < 2:
            return []
        if (now := branch_of(self._root, self._scope.project)) is None:  # reftable
            now = self._repository.head()[0].removeprefix("refs/heads/")
        if texts[0].endswith("/.invalid"):
            texts = [f"ref: {side.head()[0]}" for side in (self._before, self._after)]
        then = list(map(branch_in, texts))
        return [] if now in then else [on_another_branch(then[1], now)]


class GitFolders:
    """Parts a call's changes among the repositories that were there before and after it. `plain` has the rest."""

    def __init__(self, checkpoint: Checkpoint, changes: Mapping[str, Change], scope: Scope) -> None:
        self._checkpoint, self._scope = checkpoint, scope
        self._was_there = cache(self._is_the_same_throughout)
        self.found: dict[str, GitFolder] = {}
        self.damaged: list[str] = []  # git cannot read these any more, so their files are restored as plain ones
        self.main: GitFolder | None = None
        if own := git_files.git_dir(checkpoint.root):
            names = [folder.removeprefix(f"{checkpoint.root}/") for folder in (own, git_files.common_dir(own))]
            if self._was_there(names[0]):
                self.main = GitFolder(checkpoint, names[0], names[1], checkpoint.root, scope)
                self.found = dict.fromkeys(names, self.main)
        self.plain = {path: change for path, change in changes.items() if not self._take(change)}

    def _is_the_same_throughout(self, folder: str) -> bool:
        head_before, head_after = _states(self._checkpoint, f"{folder}/HEAD")
        if not (head_before and head_before.size and same(*_states(self._checkpoint, folder))):
            return False
        common = git_files.common_dir(self._checkpoint.place(folder))
        emptied = (path for path, change in self._checkpoint.own.items() if _is_emptied(change))
        is_damaged = any(
            _NEVER_EMPTY.fullmatch(path.removeprefix(f"{folder}/")) for path in emptied if inside(path, folder)
        )
        if is_damaged or not head_after or not all(os.path.isdir(f"{common}/{name}") for name in ("objects", "refs")):
            self.damaged.append(folder)
        return folder not in self.damaged

    def _take(self, change: Change) -> bool:
        folder = change.path
        while is_in_git_dir(folder) and (folder := folder.rpartition("/")[0]):
            if folder not in self.found and self._was_there(folder):
                place = self._checkpoint.place(folder)
                self.found[folder] = GitFolder(
                    self._checkpoint, folder, folder, place.removesuffix("/.git"), self._scope
                )
            if folder in self.found:
                return self.found[folder].take(change)
        return False

    @property
    def each(self) -> list[GitFolder]:
        return list(dict.fromkeys(self.found.values()))

    def contested(self, together: Collection[str]) -> list[Conflict]:
        """The changes that may be another's work, unless that is one of the calls in `together`."""
        checkpoint = self._checkpoint
        overlaps = checkpoint.overlaps.intersection(together)
        unsure = {path: why for path, why in checkpoint.unsure.items() if not any(key in why for key in overlaps)}
        doubts = {path: f"may be another's work: {why}" for path, why in unsure.items()}
        found = [Conflict(checkpoint.place(path), doubt) for path, doubt in doubts.items() if path in self.plain]
        for each in self.each:
            for path in filter(doubts.__contains__, each.ref_files):
                found += [Conflict(spoken(ref), doubts[path]) for ref in (each.refs.before if each.refs else ())]
                found += [Conflict("the stash list", doubts[path], stops_all=True)] if each.stashes else []
            if each.index and each.index.path in doubts and each.index_step:
                found.append(Conflict("the index", doubts[each.index.path], stops_all=True))
        return found


def _is_emptied(change: Change) -> bool:
    return bool(change.before and change.before.size and change.after and not change.after.size)


def _states(checkpoint: Checkpoint, path: str) -> list[State | None]:
    """Before and after the call."""
    return [checkpoint.database.state_at(path, moment) for moment in (checkpoint.first, checkpoint.last)]

"""What a checkpoint's copies of git's own files mean. Git reads them from a scratch folder, whatever their format."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from rtk.safety import project
from rtk.safety.change import Change
from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.save.checkpoint.coverage import is_in_git_dir
from rtk.safety.save.checkpoint.state import State, same
from rtk.safety.save.git import index, stashes
from rtk.safety.save.git.repository import Repository
from rtk.safety.undo.git_steps import Index, Refs, Stashes, positions
from rtk.safety.undo.saved_git import on_another_branch, opened
from rtk.safety.undo.step import Conflict, UndoStep, is_chosen

_REF_FILES = re.compile(r"HEAD|packed-refs|(refs|reftable|logs)(/.*)?")
_SHARED_FILES = re.compile(r"config|packed-refs|(refs|reftable|logs|info|hooks)(/.*)?")


class GitFolder:
    """One repository of the project. `own` and `common` are its git folders, as the checkpoint names them."""

    def __init__(self, checkpoint: Checkpoint, own: str, common: str, root: str, scratch: str) -> None:
        self._checkpoint, self._own, self._common, self._root = checkpoint, own, common, root
        self._scratch = f"{scratch}/{os.urandom(4).hex()}"
        self.ref_files: list[str] = []
        self.index: Change | None = None

    @cached_property
    def _repository(self) -> Repository:
        return opened(self._root, self._checkpoint.place(self._own))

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
            file.write(self._checkpoint.database.content(state.content))
        os.utime(place, ns=(state.mtime, state.mtime))

    def _as_it_was(self, files: Mapping[str, State], when: str) -> Repository:
        common = f"{self._scratch}/{when}"
        own = common if self._own == self._common else f"{common}/worktrees/own"
        for folder, copy in {self._common: common, self._own: own}.items():
            os.makedirs(f"{copy}/refs", exist_ok=True)
            for path, state in files.items():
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
        return Repository(common, own)

    @cached_property
    def _before(self) -> Repository:
        return self._as_it_was(self._checkpoint.files_before, "before")

    @cached_property
    def _after(self) -> Repository:
        return self._as_it_was(self._checkpoint.files_after, "after")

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
        if self._own != self._common or len(taken) > 0:
            changed = [ref for ref in changed if ref not in taken]
        old, new = ({ref: side.get(ref, "") for ref in changed} for side in (before, after))
        return Refs(self._repository, old, new) if changed else None

    @cached_property
    def stashes(self) -> Stashes | None:
        if not any("stash" in path or "/reftable/" in path for path in self.ref_files):
            return None
        before, after = stashes.listed(self._before), stashes.listed(self._after)
        dropped, added = [s for s in before if s not in after], [s for s in after if s not in before]
        return Stashes(self._repository, before, dropped, added) if dropped or added else None

    def index_step(self, only: Sequence[str]) -> Index | None:
        if not self.index or any(state and not state.is_stored for state in (self.index.before, self.index.after)):
            return None
        old, new = f"{self._scratch}/index-before", f"{self._scratch}/index-after"
        for state, place in ((self.index.before, old), (self.index.after, new)):
            if state:
                self._write(state, place)
        after = index.rows(self._repository, new)
        paths = index.differing(index.rows(self._repository, old), after)
        paths = {path for path in paths if is_chosen(f"{self._root}/{path}", only)}
        return Index(self._repository, old, paths, after) if paths else None

    def unstages(self) -> bool:
        """Whether the call took something out of the index, as opposed to adding or committing."""
        if self.refs or not (step := self.index_step(())):
            return False
        after = f"{self._scratch}/index-after"
        base = self._after.head()[1]
        staged = self._repository.names("diff-index", "--cached", "--name-only", base, index=after) if base else None
        kept = index.rows(self._repository, after)
        return any(
            (staged is not None and path not in staged)
            or (path not in kept and os.path.lexists(f"{self._root}/{path}"))
            for path in step.paths
        )

    def steps(self, only: Sequence[str]) -> list[UndoStep]:
        found: list[UndoStep | None] = (
            [self.index_step(only)] if only else [self.index_step(only), self.refs, self.stashes]
        )
        return [step for step in found if step]

    def branch_conflicts(self) -> list[Conflict]:
        heads = [
            files.get(f"{self._own}/HEAD") for files in (self._checkpoint.files_before, self._checkpoint.files_after)
        ]
        texts = [os.fsdecode(self._checkpoint.database.content(s.content)).strip() for s in heads if s and s.is_stored]
        if len(texts) < 2:
            return []
        if (now := project.branch(self._root)) is None:  # reftable
            now = self._repository.head()[0].removeprefix("refs/heads/")
            texts = [f"ref: {side.head()[0]}" for side in (self._before, self._after)]
        then = [text[5:].removeprefix("refs/heads/") if text.startswith("ref: ") else "" for text in texts]
        return [] if now in then else [on_another_branch(then[1], now)]


class GitFolders:
    """Parts a call's changes among the repositories that were there before and after it. `plain` has the rest."""

    def __init__(self, checkpoint: Checkpoint, changes: Mapping[str, Change], scratch: str) -> None:
        self._checkpoint, self._scratch = checkpoint, scratch
        self.found: dict[str, GitFolder] = {}
        self.main: GitFolder | None = None
        if own := project.git_dir(checkpoint.root):
            names = [folder.removeprefix(f"{checkpoint.root}/") for folder in (own, project.common_dir(own))]
            if self._was_there(names[0]):
                self.main = GitFolder(checkpoint, names[0], names[1], checkpoint.root, scratch)
                self.found = dict.fromkeys(names, self.main)
        self.plain = {path: change for path, change in changes.items() if not self._take(change)}

    def _was_there(self, folder: str) -> bool:
        head = f"{folder}/HEAD"
        there = head in self._checkpoint.files_before and head in self._checkpoint.files_after
        there = there and same(self._checkpoint.files_before.get(folder), self._checkpoint.files_after.get(folder))
        return there and os.path.isdir(f"{project.common_dir(self._checkpoint.place(folder))}/objects")

    def _take(self, change: Change) -> bool:
        folder = change.path
        while is_in_git_dir(folder) and (folder := folder.rpartition("/")[0]):
            if folder not in self.found and self._was_there(folder):
                place = self._checkpoint.place(folder)
                self.found[folder] = GitFolder(
                    self._checkpoint, folder, folder, place.removesuffix("/.git"), self._scratch
                )
            if folder in self.found:
                return self.found[folder].take(change)
        return False

    @property
    def each(self) -> list[GitFolder]:
        return list(dict.fromkeys(self.found.values()))

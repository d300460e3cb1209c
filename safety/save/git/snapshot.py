"""A save around a git command: first all that is at risk, and afterwards only what the command did change."""

from __future__ import annotations

import contextlib
import os
import re

from rtk.core.paths import is_real_folder, upward
from rtk.safety.change import Place, noted
from rtk.safety.save.copies import Copy, clone, delete
from rtk.safety.save.git import backup_commit, index, objects, stashes
from rtk.safety.save.journal import CannotSave
from rtk.safety.stores import closest_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from rtk.safety.save.git.repository import Repository
    from rtk.safety.save.journal import Entry, Journal

_MOST_STAGED_COPIES = 1000
IN_PROGRESS = ("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG", "sequencer")


def dirty_paths(repository: Repository, most_staged: int = 0) -> list[str]:
    """Tracked files that differ from the index, and those that git has been told not to look at.

    Also the staged ones, if they are few enough: the index has them only after line ends and filters were applied.
    """
    status = repository.names("status", "--porcelain", "-uno", "--no-renames", "--ignore-submodules")
    unwatched = re.findall(r"(?:^|\0)[a-zS] ([^\0]+)", repository.ask("ls-files", "-v", "-z"))
    present = [name for name in unwatched if os.path.lexists(f"{repository.root}/{name}")]
    staged = [row[3:] for row in status if row[:2] in ("A ", "M ")]
    present += staged if len(staged) <= most_staged else []
    return list(dict.fromkeys([row[3:] for row in status if row[1] != " " or row[0] == "U"] + present))


def occupant(root: str, name: str) -> str:
    """What git would replace to put a file here: this path, or a file or link where one of its folders should be."""
    for folder in reversed(list(upward(os.path.dirname(name)))):
        if not is_real_folder(f"{root}/{folder}"):
            return folder if os.path.lexists(f"{root}/{folder}") else ""
    return name if os.path.lexists(f"{root}/{name}") else ""


def branch_settings(repository: Repository) -> list[list[str]]:
    rows = repository.ask("config", "--local", "-z", "--get-regexp", r"^branch\.", check=False).split("\0")
    return [[key, value] for key, _, value in (row.partition("\n") for row in rows if row)]


class Snapshot:
    """`named` are the branches that the command may move. Without `files`, only refs are looked at.

    `untracked` are paths outside the index that are at risk. `in_place` says that the command may write into files.
    With `stash_entry`, work that is lost also joins the stash list.
    """

    def __init__(
        self,
        repository: Repository,
        journal: Journal,
        named: Sequence[str] = (),
        files: bool = True,
        untracked: Sequence[str] = (),
        in_place: bool = False,
        stash_entry: bool = False,
    ) -> None:
        self._repository, self._journal = repository, journal
        self._copies: list[Copy] = []
        self._missing: dict[str, str] = {}
        self._backup = ""
        self._merging: list[str] = []
        branch, head = repository.head()
        known = repository.refs()
        refs = {ref: known.get(ref, "") for ref in [branch, *(f"refs/heads/{name}" for name in named)] if ref}
        refs |= {name: commit for name, commit in known.items() if "/" not in name}
        self._entry: dict[str, Any] = {"root": repository.root, "git_dir": repository.git_dir}
        self._entry |= {"branch": branch, "head": head, "refs": refs}
        self._entry["settings"] = branch_settings(repository) if named and not files else []
        try:
            if files and repository.root:
                self._save_files(list(untracked), in_place, stash_entry)
            self._id = journal.add("git", **self._entry)
        except (OSError, CannotSave) as error:
            for copy in self._copies:
                copy.forget()
            raise CannotSave(str(getattr(error, "strerror", None) or error)) from None

    def _save_files(self, untracked: list[str], in_place: bool, stash_entry: bool) -> None:
        repository, journal = self._repository, self._journal
        dirty = dirty_paths(repository, _MOST_STAGED_COPIES)
        for name in dict.fromkeys(occupant(repository.root, name) or name for name in dirty + untracked):
            path = f"{repository.root}/{name}"
            if os.path.lexists(path):
                large = os.path.isdir(path) or os.lstat(path).st_size > backup_commit.LARGEST_FILE
                self._copies.append(Copy(path, journal, link=large and not in_place))
            else:
                self._missing[path] = journal.record(noted(path, Place.NOWHERE, within=closest_folder(path)))
        for name in IN_PROGRESS:
            if os.path.exists(path := f"{repository.git_dir}/{name}"):
                self._copies.append(Copy(path, journal, link=False))
                if name.endswith("_HEAD"):
                    with open(path) as commits:
                        self._merging += commits.read().split()
        self._entry["index"] = journal.slot()
        if os.path.exists(repository.index_file):  # git replaces the index, and never writes into it
            clone(repository.index_file, self._entry["index"], link=True)
        if stash_entry:
            self._backup = backup_commit.of_work(repository, dirty, untracked)
        self._entry["copied"] = dirty + untracked

    def keep_if_changed(self, verb: str = "", worktree_only_changes: bool = True) -> None:
        """Keep what the command changed. `verb` names the stash entry."""
        with contextlib.suppress(CannotSave, OSError):  # the command has run; all that was saved then stays
            self._keep_changes(verb, worktree_only_changes)

    def _keep_changes(self, verb: str, worktree_only_changes: bool) -> None:
        repository, journal = self._repository, self._journal
        lost = [copy for copy in self._copies if copy.keep_if_changed()]
        came_back = [path for path in self._missing if os.path.lexists(path)]
        for path, entry in self._missing.items():
            if path not in came_back:
                journal.cancel(entry)
        after = changes(repository, self._entry, worktree_only_changes)
        if not (lost or came_back or after["paths"] or after["refs"] or after["head_moved"]):
            journal.cancel(self._id)
            if "index" in self._entry:
                delete(self._entry["index"])
            return
        journal.add("amend", of=self._id, after=after)
        head, saved_index = self._entry["head"], self._entry.get("index", "")
        moved = [self._entry["refs"][ref] for ref in after["refs"]] + [head] * after["head_moved"]
        objects.keep(repository, journal, moved + self._merging, saved_index if after["paths"] else "", head)
        if self._backup and verb:
            work = any(not copy.path.startswith(repository.git_dir + "/") for copy in lost)
            if work or set(after["paths"]).intersection(self._staged()):
                stashes.offer(repository, journal, self._backup, verb)

    def _staged(self) -> list[str]:
        return self._repository.names("diff-tree", "-r", "--name-only", f"{self._backup}^", f"{self._backup}^2")


class BesideCheckpoint:
    """In place of a `Snapshot`, where the call's checkpoint has the refs, the index and the tracked files.

    It saves only the files that the checkpoint lacks, and the objects that git could prune.
    """

    def __init__(
        self, repository: Repository, journal: Journal, named: Sequence[str], untracked: Sequence[str]
    ) -> None:
        self._repository, self._journal = repository, journal
        self._copies: list[Copy] = []
        self._head = repository.resolve("HEAD")
        self._commits = [repository.resolve(f"refs/heads/{name}") for name in named]
        self._index = ""
        try:
            for name in dict.fromkeys([*dirty_paths(repository), *untracked]):
                path = f"{repository.root}/{occupant(repository.root, name) or name}"
                if os.path.lexists(path):
                    self._copies.append(Copy(path, journal, link=os.path.isdir(path), unless_held=True))
            if journal.can_write():
                self._index = journal.slot()
                clone(repository.index_file, self._index, link=True)
        except (OSError, CannotSave) as error:
            for copy in self._copies:
                copy.forget()
            raise CannotSave(str(getattr(error, "strerror", None) or error)) from None

    def keep_if_changed(self) -> None:
        with contextlib.suppress(CannotSave, OSError):  # the command has run; all that was saved then stays
            for copy in self._copies:
                copy.keep_if_changed()
            objects.keep(self._repository, self._journal, [self._head, *self._commits], self._index, self._head)
            delete(self._index)


def changes(repository: Repository, entry: Entry, worktree_too: bool = True) -> dict[str, Any]:
    """How the repository differs from the saved state."""
    branch, head = repository.head()
    known = repository.refs()
    paths: set[str] = set()
    if "index" in entry:
        paths = index.changed_since(repository, entry["index"])
        if worktree_too:
            paths |= set(dirty_paths(repository)) - set(entry["copied"])
    return {
        "branch": branch,
        "head": head,
        "head_moved": branch != entry["branch"] or (not branch and head != entry["head"]),
        "refs": {ref: known.get(ref, "") for ref, commit in entry["refs"].items() if known.get(ref, "") != commit},
        "paths": sorted(paths),
    }

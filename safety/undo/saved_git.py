"""The steps for the entries that savers have written for a repository."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING

from rtk.core import git_files
from rtk.safety import project
from rtk.safety.save.git import objects, stashes
from rtk.safety.save.git.repository import Repository
from rtk.safety.save.git.snapshot import changes
from rtk.safety.save.journal import CannotSave
from rtk.safety.undo.changed_since import ChangedSince
from rtk.safety.undo.git_steps import CleanFiles, Cleanup, Index, Refs, Stashes, spoken
from rtk.safety.undo.planned import PlannedProject
from rtk.safety.undo.step import Conflict, Scope, UndoStep

if TYPE_CHECKING:
    from rtk.safety.save.journal import Entry, GitKind

_LONGEST_COMMAND = 600


def opened(root: str, git_dir: str) -> Repository:
    if not os.path.isdir(git_dir):
        raise CannotSave(f"the repository {git_dir} is gone")
    if os.path.exists(f"{git_dir}/index.lock"):
        raise CannotSave(f"{git_dir}/index.lock exists, so another git process may be at work")
    return Repository(root if os.path.isdir(root) else "", git_dir)


def on_another_branch(then: str, now: str) -> Conflict:
    names = [branch.removeprefix("refs/heads/") or "a detached HEAD" for branch in (then, now)]
    return Conflict("the branch", f"was {names[0]}, and is now {names[1]}", stops_all=True)


def branch_of(root: str, planned: PlannedProject) -> str | None:
    """Like `project.branch`, once the steps planned so far are done."""
    head = planned.refs.get(git_files.git_dir(root), {}).get("HEAD")
    return project.branch(root) if head is None else branch_in(head)


def branch_in(head: str) -> str:
    """The branch that this text of a HEAD file names, or "" for a detached one."""
    return head.removeprefix("ref: ").removeprefix("refs/heads/") if head.startswith("ref: ") else ""


def unpack(entry: Entry) -> None:
    """It adds objects that nothing refers to, so it may come before the checks."""
    if os.path.isdir(entry["git_dir"]) and os.path.exists(entry["saved"]) and os.access(entry["git_dir"], os.W_OK):
        objects.bring_back(Repository("", entry["git_dir"]), entry["saved"])


class SavedGit:
    """Ask for the newest entry first. Only the newest that names a ref or a path tells where the call left it."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self._only = scope, scope.only
        self._seen: dict[str, set[str]] = {}  # by git folder: refs, and staged paths with a colon before them
        self.conflicts: list[Conflict] = []

    def steps(self, entry: Entry, later: ChangedSince | None) -> list[UndoStep]:
        kind: GitKind = entry["kind"]
        if kind == "backup" and not os.path.isdir(entry["git_dir"]):
            return []
        repository = opened(entry["root"], entry["git_dir"])
        if kind == "git":
            return self._snapshot(repository, entry, later)
        seen = self._seen.setdefault(repository.git_dir, set())
        if kind == "index":
            paths = self._chosen(entry, entry["paths"])
            checked = {path: entry["after"].get(path) for path in paths if later and f":{path}" not in seen}
            seen.update(f":{path}" for path in paths)
            return [Index(repository, entry["index"], paths, checked)]
        if self._only:
            return []
        if kind == "refs":
            unchecked = set(seen if later else entry["before"])
            seen.update(entry["before"])
            return [Refs(repository, self._unspared(entry["before"]), entry["after"], unchecked)]
        if kind == "stashes":
            after = entry.get("after", {"dropped": entry["before"]})
            return [Stashes(repository, entry["before"], after["dropped"], after.get("added", []))]
        return [Cleanup(lambda: stashes.withdraw(repository, entry["stash"]))]

    def _chosen(self, entry: Entry, paths: list[str]) -> set[str]:
        return {path for path in paths if self._scope.has(f"{entry['root']}/{path}")}

    def _unspared(self, refs: dict[str, str]) -> dict[str, str]:
        return {ref: commit for ref, commit in refs.items() if spoken(ref) not in self._scope.spared}

    def _snapshot(self, repository: Repository, entry: Entry, later: ChangedSince | None) -> list[UndoStep]:
        after = entry.get("after") or changes(repository, entry)  # no `after`: rtk was killed before it could look
        branch, head = repository.head()
        if planned := self._scope.project.refs.get(repository.git_dir, {}).get("HEAD"):
            branch = planned.removeprefix("ref: ") if planned.startswith("ref: ") else ""
        if "branch" not in after:  # the first release did not note where HEAD went
            after = after | {"branch": branch if after["head_moved"] else entry["branch"], "head": head}
        seen = self._seen.setdefault(repository.git_dir, set())
        if later and "after" not in entry and time.time() > entry["time"] + _LONGEST_COMMAND:
            self.conflicts.append(Conflict(repository.root, "may have changed since: the command never finished"))
        if later and "index" in entry and "HEAD" not in seen and branch not in (entry["branch"], after["branch"]):
            self.conflicts.append(on_another_branch(after["branch"], branch))
        before, left = {ref: entry["refs"][ref] for ref in after["refs"]}, dict(after["refs"])
        if after["head_moved"]:
            before["HEAD"], left["HEAD"] = (f"ref: {s['branch']}" if s["branch"] else s["head"] for s in (entry, after))
        steps: list[UndoStep] = []
        if paths := self._chosen(entry, after["paths"]):
            steps.append(index := Index(repository, entry["index"], paths, {}))
            steps.append(CleanFiles(repository, entry["index"], sorted(index.staged - set(entry["copied"])), later))
        if not self._only:
            steps.append(
                Refs(repository, self._unspared(before), left, set(seen if later else before), entry["settings"])
            )
        if "stash" in entry and not self._only:
            steps.append(Cleanup(lambda: stashes.withdraw(repository, entry["stash"])))
        seen.update(before, ["HEAD"])
        return steps

"""The steps for the entries that savers have written for a repository."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rtk.safety.save.git import objects, stashes
from rtk.safety.save.git.repository import Repository
from rtk.safety.save.git.snapshot import changes
from rtk.safety.save.journal import CannotSave
from rtk.safety.undo.changed_since import ChangedSince
from rtk.safety.undo.git_steps import CleanFiles, Cleanup, Index, Refs, Stashes
from rtk.safety.undo.step import Conflict, UndoStep, is_chosen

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
    return Conflict("the branch", f"was {names[0]}, and is now {names[1]}")


def unpack(entry: Entry) -> None:
    """It adds objects that nothing refers to, so it may come before the checks."""
    if os.path.isdir(entry["git_dir"]) and os.path.exists(entry["saved"]) and os.access(entry["git_dir"], os.W_OK):
        objects.bring_back(Repository("", entry["git_dir"]), entry["saved"])


class SavedGit:
    """Ask for the newest entry first. Only the newest that names a ref tells where the call left it."""

    def __init__(self, only: Sequence[str]) -> None:
        self._only = only
        self._seen: dict[str, set[str]] = {}
        self.conflicts: list[Conflict] = []

    def steps(self, entry: Entry, later: ChangedSince | None) -> list[UndoStep]:
        kind: GitKind = entry["kind"]
        if kind == "backup" and not os.path.isdir(entry["git_dir"]):
            return []
        repository = opened(entry["root"], entry["git_dir"])
        if kind == "git":
            return self._snapshot(repository, entry, later)
        if kind == "index":
            return [Index(repository, entry["index"], self._chosen(entry, entry["paths"]), entry["after"])]
        if self._only:
            return []
        if kind == "refs":
            return [Refs(repository, entry["before"], entry["after"])]
        if kind == "stashes":
            after = entry.get("after", {"dropped": entry["before"]})
            return [Stashes(repository, entry["before"], after["dropped"], after.get("added", []))]
        return [Cleanup(lambda: stashes.withdraw(repository, entry["stash"]))]

    def _chosen(self, entry: Entry, paths: list[str]) -> set[str]:
        return {path for path in paths if is_chosen(f"{entry['root']}/{path}", self._only)}

    def _snapshot(self, repository: Repository, entry: Entry, later: ChangedSince | None) -> list[UndoStep]:
        after = entry.get("after") or changes(repository, entry)  # no `after`: rtk was killed before it could look
        branch, head = repository.head()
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
            steps.append(index := Index(repository, entry["index"], paths, None))
            steps.append(CleanFiles(repository, entry["index"], sorted(index.paths - set(entry["copied"])), later))
        if not self._only:
            steps.append(Refs(repository, before, left, set(seen if later else before), entry["settings"]))
        if "stash" in entry and not self._only:
            steps.append(Cleanup(lambda: stashes.withdraw(repository, entry["stash"])))
        seen.update(before, ["HEAD"])
        return steps

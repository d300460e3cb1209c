"""Taking back what a call did to refs, the index and the stash list."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping
from functools import cached_property

from rtk.core.paths import is_real_folder
from rtk.safety.change import Place, noted
from rtk.safety.save.checkpoint.state import State
from rtk.safety.save.copies import clone
from rtk.safety.save.git import index, objects, stashes
from rtk.safety.save.git.repository import Repository, nul_joined
from rtk.safety.save.git.snapshot import branch_settings, occupant
from rtk.safety.save.journal import CannotSave
from rtk.safety.undo.changed_since import ChangedSince
from rtk.safety.undo.planned import NO_DIGEST, UNKNOWN_SIZE, File, PlannedProject
from rtk.safety.undo.restorer import Restorer
from rtk.safety.undo.step import CHANGED_SINCE, Conflict, Effect, UndoStep

_SYMBOLIC = "ref: "
_PRUNED = "git no longer has its objects"


def positions(repository: Repository) -> dict[str, str]:
    """Each ref's commit, and HEAD as its file spells it."""
    branch, head = repository.head()
    return repository.refs() | {"HEAD": _SYMBOLIC + branch if branch else head}


def _place(repository: Repository) -> dict[str, str]:
    return {"root": repository.root, "git_dir": repository.git_dir}


def spoken(ref: str) -> str:
    return ref.replace("refs/heads/", "branch ", 1).replace("refs/tags/", "tag ", 1)


class GitStep(UndoStep):
    repository: Repository


class Refs(GitStep):
    """`before` and `after` have the refs that changed, with "" for none. Those in `unchecked` cause no conflict."""

    def __init__(
        self,
        repository: Repository,
        before: Mapping[str, str],
        after: Mapping[str, str],
        unchecked: Collection[str] = (),
        settings: Collection[list[str]] = (),
    ) -> None:
        self.repository, self.before, self.after = repository, before, after
        self._unchecked, self._settings = unchecked, settings

    def objects(self) -> list[str]:
        return [commit for commit in self.before.values() if commit and not commit.startswith(_SYMBOLIC)]

    @cached_property
    def _gone(self) -> set[str]:
        return set(objects.missing(self.repository, self.objects()))

    def effects(self) -> list[Effect]:
        return [
            Effect("lack", spoken(ref), _PRUNED)
            if commit in self._gone
            else Effect("restore" if commit else "remove", spoken(ref))
            for ref, commit in self.before.items()
        ]

    def foresee(self, project: PlannedProject) -> None:
        project.refs.setdefault(self.repository.git_dir, {}).update(self.before)

    def conflicts(self, project: PlannedProject) -> list[Conflict]:
        now = positions(self.repository) | project.refs.get(self.repository.git_dir, {})
        checked = (ref for ref in self.before if ref not in self._unchecked)
        moved = [ref for ref in checked if now.get(ref, "") not in (self.before[ref], self.after[ref])]
        return [Conflict(spoken(ref), "has moved since") for ref in moved]

    def loses_commits(self) -> bool:
        def is_kept(old: str, new: str) -> bool:
            return bool(new) and self.repository.ask("merge-base", old, new, check=False) == old

        return any(
            old and ref.startswith("refs/") and not is_kept(old, self.after[ref]) for ref, old in self.before.items()
        )

    def carry_out(self, restorer: Restorer) -> None:
        repository, now = self.repository, positions(self.repository)
        wanted = {ref: old for ref, old in self.before.items() if now.get(ref, "") != old and old not in self._gone}
        if wanted:
            left = {ref: now.get(ref, "") for ref in wanted}
            restorer.journal.add("refs", **_place(repository), before=left, after=wanted)
        for ref in sorted(wanted, key=lambda ref: (bool(wanted[ref]), ref == "HEAD")):  # `a` has to go before `a/b`
            if wanted[ref].startswith(_SYMBOLIC):
                repository.ask("symbolic-ref", "-m", "rtk undo", ref, wanted[ref].removeprefix(_SYMBOLIC))
            else:
                change = (ref, wanted[ref]) if wanted[ref] else ("-d", ref)
                repository.ask("update-ref", "--no-deref", "-m", "rtk undo", *change)
        if wanted:
            objects.keep(repository, restorer.journal, (old for old in left.values() if not old.startswith(_SYMBOLIC)))
        present = branch_settings(repository) if self._settings else []
        for key, value in (row for row in self._settings if row not in present):
            if "refs/heads/" + key.removeprefix("branch.").rpartition(".")[0] in self.before:
                repository.ask("config", "--local", "--add", key, value)
        now = positions(repository)
        if any(now.get(ref, "") != commit for ref, commit in wanted.items()):
            raise CannotSave("git did not move the refs back")


class Index(GitStep):
    """`saved` is the earlier index file. `after` has the entries that the call left, for the paths to check."""

    def __init__(
        self, repository: Repository, saved: str, paths: set[str], after: Mapping[str, list[str] | None]
    ) -> None:
        self.repository, self._saved, self._after = repository, saved, after
        self._before = index.rows(repository, saved, paths)
        blobs = {path: index.blobs([self._before.get(path, [])]) for path in paths}
        gone = set(objects.missing(repository, (blob for each in blobs.values() for blob in each)))
        if gone and repository.ask("config", "--get-regexp", r"^remote\..*\.promisor$", check=False):
            gone = set()  # a partial clone fetches them when they are needed
        self._lacking = {path for path in paths if gone.intersection(blobs[path])}
        self.staged = paths - self._lacking

    def objects(self) -> list[str]:
        return index.blobs(self._before.values())

    def effects(self) -> list[Effect]:
        lacking = [Effect("lack", f"the staged {path}", _PRUNED) for path in sorted(self._lacking)]
        return lacking + [Effect("restore", "the index")] * bool(self.staged)

    def foresee(self, project: PlannedProject) -> None:
        planned = project.index.setdefault(self.repository.git_dir, {})
        planned.update({path: self._before.get(path) for path in self.staged})

    def conflicts(self, project: PlannedProject) -> list[Conflict]:
        checked = self.staged.intersection(self._after)
        now = {**index.rows(self.repository, "", checked), **project.index.get(self.repository.git_dir, {})}
        changed = (path for path in checked if now.get(path) not in (self._before.get(path), self._after.get(path)))
        return [Conflict(os.path.join(self.repository.root, path), "has been staged anew since") for path in changed]

    def _left(self) -> set[str]:
        return index.differing(self._before, index.rows(self.repository, "", self.staged)) & self.staged

    def carry_out(self, restorer: Restorer) -> None:
        repository, journal = self.repository, restorer.journal
        if paths := self._left():
            saved = journal.slot()
            if os.path.exists(repository.index_file):
                clone(repository.index_file, saved, link=True)
            after = {path: self._before[path] for path in paths if path in self._before}
            journal.add("index", **_place(repository), index=saved, paths=sorted(paths), after=after)
            index.restore(repository, self._saved, paths)
            if self._left():
                raise CannotSave("git did not restore the index")


class CleanFiles(GitStep):
    """Files that were as the index `saved` has them, so that no copy was made. It follows the step for the index."""

    def __init__(self, repository: Repository, saved: str, paths: Collection[str], later: ChangedSince | None) -> None:
        self.repository, self._later = repository, later
        self._rows = rows = index.rows(repository, saved, paths)
        self._written = [path for path in paths if path in rows and index.is_checked_out(rows[path])]
        self._removed = [path for path in paths if path not in rows]

    def effects(self) -> list[Effect]:
        root = self.repository.root
        removed = [Effect("remove", place) for path in self._removed if os.path.lexists(place := f"{root}/{path}")]
        return [Effect("restore", f"{root}/{path}") for path in self._written] + removed

    def paths(self) -> list[str]:
        return [f"{self.repository.root}/{path}" for path in self._written + self._removed]

    def foresee(self, project: PlannedProject) -> None:
        for path in self._removed:
            project.put(f"{self.repository.root}/{path}", None)
        for path in self._written:
            project.put(f"{self.repository.root}/{path}", self._checked_out(path))

    def _checked_out(self, path: str) -> File:
        """Git is asked only if an earlier call has changed the file too."""
        _, mode, blob, _ = self._rows[path][0].split()
        state = State(int(mode, 8) | (0o777 if mode == "120000" else 0), UNKNOWN_SIZE, 0, 0, 0, NO_DIGEST)
        return File(state, lambda: self.repository.output("cat-file", "--filters", f"--path={path}", blob))

    def conflicts(self, project: PlannedProject) -> list[Conflict]:
        root, later = self.repository.root, self._later
        places = {f"{root}/{occupant(root, path) or path}" for path in self._written + self._removed}
        return [Conflict(place, CHANGED_SINCE) for place in sorted(places) if later and later.has_changed(place)]

    def carry_out(self, restorer: Restorer) -> None:
        root = self.repository.root
        for path in self._removed:
            if occupant(root, path) == path and not is_real_folder(f"{root}/{path}"):
                restorer.clear(f"{root}/{path}")
                while (path := os.path.dirname(path)) and not os.listdir(f"{root}/{path}"):
                    os.rmdir(f"{root}/{path}")
        for path in filter(None, (occupant(root, path) for path in self._written)):
            restorer.clear(f"{root}/{path}")  # or git trusts the time stamps in the old index
        if self._written:
            created = [noted(f"{root}/{path}", Place.NOWHERE, by_git=True) for path in self._written]
            restorer.journal.record_all(created)
            self.repository.ask("checkout-index", "-f", "-u", "-z", "--stdin", feed=nul_joined(self._written))


class Stashes(GitStep):
    def __init__(
        self,
        repository: Repository,
        before: list[stashes.Stash],
        dropped: list[stashes.Stash],
        added: list[stashes.Stash],
    ) -> None:
        self.repository, self._before, self._added = repository, before, added
        gone = objects.missing(repository, (commit for commit, _ in dropped))
        self.dropped = [stash for stash in dropped if stash[0] not in gone]
        self._lacking = [
            Effect("lack", f"the stash {message}", _PRUNED) for commit, message in dropped if commit in gone
        ]

    def objects(self) -> list[str]:
        return [commit for commit, _ in self.dropped]

    def effects(self) -> list[Effect]:
        return self._lacking + [Effect("restore", "the stash list")] * bool(self.dropped or self._added)

    def carry_out(self, restorer: Restorer) -> None:
        stashes.restore(self.repository, self._before, self.dropped, self._added, restorer.journal)
        now = stashes.listed(self.repository)
        if any(stash not in now for stash in self.dropped):
            raise CannotSave("git did not restore the stash list")


class Cleanup(UndoStep):
    """A step that nobody needs to be told of."""

    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action

    def carry_out(self, restorer: Restorer) -> None:
        self._action()

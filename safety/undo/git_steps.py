"""Taking back what a call did to refs, the index and the stash list."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping
from functools import cached_property

from rtk.core.paths import is_real_folder
from rtk.safety.change import Place, noted
from rtk.safety.save.copies import clone
from rtk.safety.save.git import index, objects, stashes
from rtk.safety.save.git.repository import Repository, nul_joined
from rtk.safety.save.git.snapshot import branch_settings, occupant
from rtk.safety.save.journal import CannotSave
from rtk.safety.undo.changed_since import ChangedSince
from rtk.safety.undo.restorer import Restorer
from rtk.safety.undo.step import Conflict, Effect

_SYMBOLIC = "ref: "
_PRUNED = "git no longer has its objects"


def positions(repository: Repository) -> dict[str, str]:
    """Each ref's commit, and HEAD as its file spells it."""
    branch, head = repository.head()
    return repository.refs() | {"HEAD": _SYMBOLIC + branch if branch else head}


def _place(repository: Repository) -> dict[str, str]:
    return {"root": repository.root, "git_dir": repository.git_dir}


def _spoken(ref: str) -> str:
    return ref.replace("refs/heads/", "branch ", 1).replace("refs/tags/", "tag ", 1)


class Refs:
    """`before` and `after` have the refs that changed, with "" for none. Those in `unchecked` cause no conflict."""

    def __init__(
        self,
        repository: Repository,
        before: Mapping[str, str],
        after: Mapping[str, str],
        unchecked: Collection[str] = (),
        settings: Collection[list[str]] = (),
    ) -> None:
        self._repository, self.before, self.after = repository, before, after
        self._unchecked, self._settings = unchecked, settings

    @cached_property
    def _gone(self) -> set[str]:
        commits = (commit for commit in self.before.values() if commit and not commit.startswith(_SYMBOLIC))
        return set(objects.missing(self._repository, commits))

    def effects(self) -> list[Effect]:
        return [
            Effect("lack", _spoken(ref), _PRUNED)
            if commit in self._gone
            else Effect("restore" if commit else "remove", _spoken(ref))
            for ref, commit in self.before.items()
        ]

    def conflicts(self) -> list[Conflict]:
        now = positions(self._repository)
        checked = (ref for ref in self.before if ref not in self._unchecked)
        moved = [ref for ref in checked if now.get(ref, "") not in (self.before[ref], self.after[ref])]
        return [Conflict(_spoken(ref), "has moved since") for ref in moved]

    def loses_commits(self) -> bool:
        def is_kept(old: str, new: str) -> bool:
            return bool(new) and self._repository.ask("merge-base", old, new, check=False) == old

        return any(
            old and ref.startswith("refs/") and not is_kept(old, self.after[ref]) for ref, old in self.before.items()
        )

    def carry_out(self, restorer: Restorer) -> None:
        repository, now = self._repository, positions(self._repository)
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


class Index:
    """`saved` is the earlier index file. `after` has the entries that the call left for `paths`, if they are known."""

    def __init__(self, repository: Repository, saved: str, paths: set[str], after: index.Rows | None) -> None:
        self._repository, self._saved, self._after = repository, saved, after
        self._before = index.rows(repository, saved)
        blobs = {
            path: [row.split()[2] for row in self._before.get(path, ()) if " 160000 " not in row] for path in paths
        }
        gone = set(objects.missing(repository, (blob for each in blobs.values() for blob in each)))
        if gone and repository.ask("config", "--get-regexp", r"^remote\..*\.promisor$", check=False):
            gone = set()  # a partial clone fetches them when they are needed
        self._lacking = {path for path in paths if gone.intersection(blobs[path])}
        self.paths = paths - self._lacking

    def effects(self) -> list[Effect]:
        lacking = [Effect("lack", f"the staged {path}", _PRUNED) for path in sorted(self._lacking)]
        return lacking + [Effect("restore", "the index")] * bool(self.paths)

    def conflicts(self) -> list[Conflict]:
        if self._after is None:
            return []
        now = index.rows(self._repository)
        changed = (path for path in self.paths if now.get(path) not in (self._before.get(path), self._after.get(path)))
        return [Conflict(os.path.join(self._repository.root, path), "has been staged anew since") for path in changed]

    def _left(self) -> set[str]:
        return index.differing(self._before, index.rows(self._repository)) & self.paths

    def carry_out(self, restorer: Restorer) -> None:
        repository, journal = self._repository, restorer.journal
        if paths := self._left():
            saved = journal.slot()
            if os.path.exists(repository.index_file):
                clone(repository.index_file, saved, link=True)
            after = {path: self._before[path] for path in paths if path in self._before}
            journal.add("index", **_place(repository), index=saved, paths=sorted(paths), after=after)
            index.restore(repository, self._saved, paths)
            if self._left():
                raise CannotSave("git did not restore the index")


class CleanFiles:
    """Files that were as the index `saved` has them, so that no copy was made. It follows the step for the index."""

    def __init__(self, repository: Repository, saved: str, paths: Collection[str], later: ChangedSince | None) -> None:
        self._repository, self._later = repository, later
        rows = index.rows(repository, saved)
        self._written = [path for path in paths if path in rows and index.is_checked_out(rows[path])]
        self._removed = [path for path in paths if path not in rows]

    def effects(self) -> list[Effect]:
        root = self._repository.root
        removed = [Effect("remove", place) for path in self._removed if os.path.lexists(place := f"{root}/{path}")]
        return [Effect("restore", f"{root}/{path}") for path in self._written] + removed

    def conflicts(self) -> list[Conflict]:
        root, later = self._repository.root, self._later
        places = {f"{root}/{occupant(root, path) or path}" for path in self._written + self._removed}
        return [Conflict(place, "has changed since") for place in sorted(places) if later and later.has_changed(place)]

    def carry_out(self, restorer: Restorer) -> None:
        root = self._repository.root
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
            self._repository.ask("checkout-index", "-f", "-u", "-z", "--stdin", feed=nul_joined(self._written))


class Stashes:
    def __init__(
        self,
        repository: Repository,
        before: list[stashes.Stash],
        dropped: list[stashes.Stash],
        added: list[stashes.Stash],
    ) -> None:
        self._repository, self._before, self._added = repository, before, added
        gone = objects.missing(repository, (commit for commit, _ in dropped))
        self.dropped = [stash for stash in dropped if stash[0] not in gone]
        self._lacking = [
            Effect("lack", f"the stash {message}", _PRUNED) for commit, message in dropped if commit in gone
        ]

    def effects(self) -> list[Effect]:
        return self._lacking + [Effect("restore", "the stash list")] * bool(self.dropped or self._added)

    def conflicts(self) -> list[Conflict]:
        return []

    def carry_out(self, restorer: Restorer) -> None:
        stashes.restore(self._repository, self._before, self.dropped, self._added, restorer.journal)
        now = stashes.listed(self._repository)
        if any(stash not in now for stash in self.dropped):
            raise CannotSave("git did not restore the stash list")


class Cleanup:
    """A step that nobody needs to be told of."""

    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action

    def effects(self) -> list[Effect]:
        return []

    def conflicts(self) -> list[Conflict]:
        return []

    def carry_out(self, restorer: Restorer) -> None:
        self._action()

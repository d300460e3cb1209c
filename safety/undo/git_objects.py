"""Giving a repository back the objects that a call deleted or pruned. A checkpoint holds links to them."""

from __future__ import annotations

import os
from collections.abc import Iterable

from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.save.checkpoint.objects import object_files
from rtk.safety.save.copies import clone
from rtk.safety.save.git import objects
from rtk.safety.save.git.repository import Repository
from rtk.safety.save.journal import CannotSave
from rtk.safety.undo.restorer import Restorer
from rtk.safety.undo.step import Effect, UndoStep


class AllObjects(UndoStep):
    """For a git folder that was deleted or damaged. It follows the step for that folder's other files."""

    def __init__(self, checkpoint: Checkpoint, git_dir: str) -> None:
        self._stores = checkpoint.database.object_stores(git_dir)
        self._git_dir = checkpoint.place(git_dir)

    def effects(self) -> list[Effect]:
        return [Effect("restore", self._git_dir)]

    def carry_out(self, restorer: Restorer) -> None:
        for folder in ("objects/info", "objects/pack", "refs/heads", "refs/tags"):
            os.makedirs(f"{self._git_dir}/{folder}", exist_ok=True)
        for store in self._stores:
            for name in sorted(object_files(store), key=lambda name: name.endswith(".idx")):  # git looks for these
                _put_back(f"{store}/{name}", f"{self._git_dir}/objects/{name}")
        if os.path.isfile(cache := f"{self._git_dir}/objects/info/commit-graph") and not os.path.getsize(cache):
            os.unlink(cache)
        try:
            Repository("", self._git_dir).ask("rev-list", "--objects", "--quiet", "--missing=allow-promisor", "--all")
        except CannotSave:
            raise CannotSave(f"{self._git_dir} lacks some objects; `git fetch --refetch` may get them") from None


def _put_back(held: str, path: str) -> None:
    """An object never changes, so one of the right size is whole."""
    if not os.path.exists(path) or os.path.getsize(path) != os.path.getsize(held):
        os.makedirs(folder := os.path.dirname(path), exist_ok=True)
        temporary = f"{folder}/tmp_obj_{os.urandom(6).hex()}"  # a name that git prunes
        clone(held, temporary, link=True)
        os.rename(temporary, path)


class PrunedObjects(UndoStep):
    """Copies what these commits and blobs need, and git has pruned, from the stores that `repository` borrows."""

    def __init__(self, repository: Repository, wanted: Iterable[str]) -> None:
        self._repository, self._wanted = repository, set(wanted)

    def carry_out(self, restorer: Restorer) -> None:
        repository = self._repository
        wanted = self._wanted.difference(objects.missing(repository, self._wanted))
        walk = ("rev-list", "--objects", "--no-object-names", "--missing=allow-promisor", "--stdin", "--not", "--all")
        needed = repository.ask(*walk, feed=_lines(wanted)).split() if wanted else []
        on_its_own = Repository(repository.root, repository.git_dir)
        if pruned := objects.missing(on_its_own, needed):
            pack = repository.output("pack-objects", "-q", "--stdout", feed=_lines(pruned))
            on_its_own.ask("index-pack", "--stdin", feed=pack)


def _lines(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()

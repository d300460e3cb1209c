"""Giving files the states that a plan has worked out, in an order that works."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator

from rtk.core.paths import is_real_folder
from rtk.safety.change import Change, Place, noted
from rtk.safety.save.checkpoint.coverage import is_in_git_dir
from rtk.safety.spelling import as_stored
from rtk.safety.undo.planned import File, PlannedProject, equal, is_behind_a_link, on_disk
from rtk.safety.undo.restorer import Restorer
from rtk.safety.undo.step import Conflict, Effect, UndoStep

_GIT_SETTING = re.compile(r"(^|/)\.git/(config|hooks/.+|info/(exclude|attributes))$")


def is_git_dir(path: str) -> bool:
    """Of a repository or a submodule."""
    return f"/{path}".endswith("/.git") or (is_in_git_dir(path) and path.split("/")[-2:-1] == ["modules"])


def is_git_setting(path: str) -> bool:
    """A file in a git folder that people write themselves."""
    return bool(_GIT_SETTING.search(path))


class FileStep(UndoStep):
    """All paths are absolute. In `wanted`, None is no file. `moves` has the path that each one has been moved to."""

    def __init__(self) -> None:
        self.wanted: dict[str, File | None] = {}
        self.moves: dict[str, str] = {}
        self.twins: set[str] = set()  # paths that differ from another only in case
        self.told: list[Effect] = []
        self.in_the_way: list[Conflict] = []

    def effects(self) -> list[Effect]:
        return self.told

    def conflicts(self, project: PlannedProject) -> list[Conflict]:
        return self.in_the_way

    def foresee(self, project: PlannedProject) -> None:
        for old, new in self.moves.items():
            project.move(new, old)
        for path, file in self.wanted.items():
            project.put(path, file)

    def paths(self) -> list[str]:
        return [*self.wanted, *self.moves, *self.moves.values()]

    def carry_out(self, restorer: Restorer) -> None:
        for change in self._in_order():
            file = self.wanted.get(change.path)
            restorer.restore(change, file.read if file else None)
        for path, file in self.wanted.items():
            if file and not equal(on_disk(path), file):
                raise OSError(0, "it is not as it was; something else may be writing to it", path)

    def _in_order(self) -> Iterator[Change]:
        """What is left to do. Each is worked out once the one before it has been restored."""
        wanted = dict(sorted(self.wanted.items()))
        folders = {path: file.state for path, file in wanted.items() if file and file.state.is_folder}
        for path in wanted:  # the call may have made a folder read-only
            if is_real_folder(path) and not os.access(path, os.R_OK | os.W_OK | os.X_OK):
                yield noted(path, Place.SAME, mode=os.lstat(path).st_mode | 0o700)
        for old, new in self.moves.items():
            if os.path.lexists(new):
                yield noted(old, Place.MOVED, new, inode=os.lstat(new).st_ino)
        for path in reversed(wanted):  # before any is written, since `A` may also be `a`
            if wanted[path] is None and self._can_go(path):
                yield Change(path)
        for path, folder in folders.items():
            yield Change(path, folder)
        for path, file in wanted.items():
            if file and not file.state.is_folder:
                yield from _to_become(path, file)
        for path in reversed(folders):
            if os.lstat(path).st_mode != folders[path].mode:
                yield noted(path, Place.SAME, mode=folders[path].mode)

    def _can_go(self, path: str) -> bool:
        """A folder that the call made may hold later or ignored files."""
        if is_behind_a_link(path) or (path in self.twins and as_stored(path) != path):
            return False
        return is_git_dir(path) or not (is_real_folder(path) and os.listdir(path))


def _to_become(path: str, wanted: File) -> Iterator[Change]:
    now = on_disk(path)
    same_kind = now is not None and stat.S_IFMT(now.state.mode) == stat.S_IFMT(wanted.state.mode)
    if not (now and same_kind and now.has_content_of(wanted)):
        yield Change(path, wanted.state)
    elif now.state.mode != wanted.state.mode:
        yield noted(path, Place.SAME, mode=wanted.state.mode)

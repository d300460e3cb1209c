"""Finding how a project differs from what was last seen of it. Nothing is read here but folders and dates."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rtk.safety import project
from rtk.safety.save.checkpoint.coverage import Coverage
from rtk.safety.save.checkpoint.state import ENTERED, NOT_HELD, WAITING, State, state_of

if TYPE_CHECKING:
    from rtk.safety.save.checkpoint.watch import Watch


class TooSlow(Exception):
    pass


class TooLarge(Exception):
    pass


class Tree:
    """The paths last seen. `linked` are files with further names, through which they can change unannounced."""

    def __init__(self, files: dict[str, State]) -> None:
        self.files = files
        self.additions = len(files)
        self.linked: set[str] = set()
        self.waiting = {path for path, state in files.items() if state.content == WAITING}
        self.closed = {path for path, state in files.items() if state.is_folder and not state.is_held}
        self.unheld = {path for path, state in files.items() if not state.is_held}
        self.stored_bytes = sum(state.size for state in files.values() if state.is_stored)
        self.children: dict[str, set[str]] = {}
        for path in files:
            self.children.setdefault(path.rpartition("/")[0], set()).add(path)

    def put(self, path: str, state: State | None) -> None:
        parent, old = path.rpartition("/")[0], self.files.pop(path, None)
        self.stored_bytes -= old.size if old and old.is_stored else 0
        self.waiting.discard(path)
        self.closed.discard(path)
        self.unheld.discard(path)
        if state is None:
            self.children.get(parent, set()).discard(path)
            self.linked.discard(path)
            return
        self.files[path] = state
        self.additions += 1
        self.children.setdefault(parent, set()).add(path)
        if not state.is_held:
            self.unheld.add(path)
        if state.is_stored:
            self.stored_bytes += state.size
        elif state.content == WAITING:
            self.waiting.add(path)
        elif state.is_folder and not state.is_held:
            self.closed.add(path)


class Walk:
    """`found` has the new state of each path that differs, or None where it is gone.

    A folder stays entered or closed while it exists, so that a changed ignore rule does not look like files that came
    or went. With `afresh`, each is judged again.
    """

    def __init__(
        self, root: str, tree: Tree, coverage: Coverage, watch: Watch | None, deadline: float, most: int, afresh: bool
    ) -> None:
        self.found: dict[str, State | None] = {}
        self._root, self._tree, self._coverage, self._watch = root, tree, coverage, watch
        self._deadline, self._most, self._afresh = deadline, most, afresh
        self._folders: list[str] = []
        self._listed: set[str] = set()
        self._newly_linked: set[int] = set()

    def everything(self, git_dirs: Iterable[str]) -> None:
        self._folders.append("")
        self._list_folders()
        self.paths(git_dirs, tops=True)

    def paths(self, paths: Iterable[str], tops: bool = False) -> None:
        for path in sorted(paths):  # a folder before what is in it
            parent = path.rpartition("/")[0]
            state = self.found.get(parent, self._tree.files.get(parent))
            reached = not parent or (state is not None and state.content == ENTERED)
            if tops or (reached and parent not in self._listed and self._coverage.sees(path)):
                self._look_at(path)
                self._list_folders()
        if self._newly_linked and "" not in self._listed:
            inodes = set(self._newly_linked)
            for path in [path for path, state in self._tree.files.items() if state.inode in inodes]:
                if path not in self.found and not self._tree.files[path].is_folder:
                    self._look_at(path)

    def _look_at(self, path: str) -> None:
        try:
            self._compare(path, os.lstat(os.path.join(self._root, path)))
        except (FileNotFoundError, NotADirectoryError):
            self._remove(path)
        except OSError:  # hidden from us, which is not the same as gone
            return

    def _list_folders(self) -> None:
        while self._folders:
            if time.monotonic() > self._deadline:
                raise TooSlow
            self._list(self._folders.pop())
            if len(self.found) > self._most and self._count() > self._most:
                raise TooLarge

    def _count(self) -> int:
        return sum(1 for state in self.found.values() if state)

    def _list(self, folder: str) -> None:
        place, prefix = os.path.join(self._root, folder), f"{folder}/" if folder else ""
        self._listed.add(folder)
        if self._watch:
            self._watch.add(place, folder)
        present = set()
        choosy = ".git" in folder or folder.startswith("/") or folder.endswith(".rtk")
        try:
            with os.scandir(place) as entries:
                for entry in entries:
                    path = prefix + entry.name
                    if not choosy or self._coverage.sees(path):
                        try:
                            self._compare(path, entry.stat(follow_symlinks=False))
                        except FileNotFoundError:
                            continue
                        present.add(path)
                    if len(present) % 4096 == 0 and time.monotonic() > self._deadline:
                        raise TooSlow
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError:
            return
        for path in self._tree.children.get(folder, present) - present:
            if folder or not path.startswith("/"):
                self._remove(path)

    def _compare(self, path: str, facts: os.stat_result) -> None:
        old, mode = self._tree.files.get(path), facts.st_mode
        if stat.S_ISDIR(mode):
            self._compare_folder(path, old, facts)
            return
        if facts.st_nlink > 1 and path not in self._tree.linked and not path.endswith(".git/index"):
            self._tree.linked.add(path)
            self._newly_linked.add(facts.st_ino)
        if old and old[:5] == (mode, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_ino):
            return
        if old and old.is_folder:
            self._remove(path)
        if stat.S_ISREG(mode) or stat.S_ISLNK(mode):
            self.found[path] = state_of(facts, WAITING)
        else:
            self._remove(path)

    def _compare_folder(self, path: str, old: State | None, facts: os.stat_result) -> None:
        known = old if old and old.is_folder and (old.is_held or old.inode == facts.st_ino) else None
        entered = known.is_held if known and not self._afresh else self._coverage.enters(path)
        new = state_of(facts, ENTERED if entered else NOT_HELD)
        if not entered or f"/{path}".endswith("/.git"):
            new = new._replace(mtime=project.birth(os.path.join(self._root, path)))
        if entered:
            self._folders.append(path)
        elif old and old.is_folder:
            for child in self._tree.children.get(path, ()):
                self._remove(child)
        if new != old:
            self.found[path] = new

    def _remove(self, path: str) -> None:
        todo = [path] if path in self._tree.files else []
        while todo:
            self.found[gone := todo.pop()] = None
            todo += self._tree.children.get(gone, ())

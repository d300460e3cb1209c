"""Bringing a project's database up to date with its files."""

from __future__ import annotations

import contextlib
import os
import stat
import time
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from rtk.core.files import digest
from rtk.core.paths import inside, is_repository
from rtk.safety import project, sealed
from rtk.safety.change import Change
from rtk.safety.save.checkpoint import coverage
from rtk.safety.save.checkpoint.coverage import Coverage, is_by_product, is_in_git_dir
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.save.checkpoint.state import EMPTY, NOT_HELD, WAITING, State, read, same, state_of
from rtk.safety.save.checkpoint.walk import TooLarge, Tree, Walk

if TYPE_CHECKING:
    from rtk.safety.save.checkpoint.watch import Watch

_MOST_AT_ONCE = 64 << 20  # a commit has to write this out within the time limit
_SECONDS_A_ROW = 20e-6  # kept back from storing, since every path that was found has to be written down
_MOST_GAPS = 200
_FIRST_FILL = 0.9  # of the budget; the rest is for the files that are being worked on
_TICK, _COARSE_TICK = 20_000_000, 2_000_000_000  # ns in which a file can change again under the same date


class Scanner:
    """One thread at a time. `written` counts the bytes of the latest transaction."""

    def __init__(
        self, root: str, database: Database, env: Mapping[str, str], budget: int, watch: Watch | None = None
    ) -> None:
        self.root, self.database, self.env, self.budget = root, database, env, budget
        self.tree = Tree({})
        self.over_budget = False
        self.written = 0
        self._watch = watch
        self._version = -1
        self.is_warm = False  # it has walked the whole tree, so the watch alone can tell what changes
        self._deadline = 0.0
        self._denied: list[str] = []
        self._changing = False  # the files being stored have just changed

    def close(self) -> None:
        if self._watch:
            self._watch.close()
        self.database.close()

    def enters(self, folder: str) -> bool:
        state = self.tree.files.get(folder.removeprefix(f"{self.root}/"))
        return state is not None and state.is_folder and state.is_held

    def holds(self, path: str) -> bool:
        state = self.tree.files.get(path.removeprefix(f"{self.root}/"))
        return state is not None and state.is_stored

    def gaps(self) -> list[str] | None:
        """The files and folders that are not held; None if they are many."""
        return sorted(self.tree.unheld) if len(self.tree.unheld) <= _MOST_GAPS else None

    @property
    def is_behind(self) -> bool:
        return bool(self.tree.waiting) and not self._has_time()

    @contextlib.contextmanager
    def transaction(self, deadline: float) -> Iterator[None]:
        self._deadline, self.written = deadline, 0
        try:
            with self.database.transaction():
                if self._version != (version := self.database.version):
                    self.tree, self._version, self.is_warm = Tree(self.database.files()), version, False
                has_sealed = self._follow_denials()
                yield
            if has_sealed:
                self.database.wipe_log()
        except BaseException:
            self._version = -1
            raise

    def _follow_denials(self) -> bool:
        """True if the clients' rules have changed, so that earlier copies had to be sealed."""
        self._denied = sealed.patterns(self.env)
        if not self._denied or self.database.setting("denied") == (sign := digest(repr(self._denied))):
            return False
        self.database.seal(self._is_denied)
        self.database.set("denied", sign)
        return True

    def _is_denied(self, path: str) -> bool:
        return sealed.matches_any(self._denied, os.path.join(self.root, path))

    def scan(self, by_rtk: bool = False) -> None:
        """`by_rtk`: no call is to answer for what has changed."""
        try:
            self._scan(by_rtk, afresh=False)
        except TooLarge:
            if not self.tree.files:
                raise
            self.is_warm = False  # an ignored folder that was small may have grown
            self._scan(by_rtk=True, afresh=True)

    def _scan(self, by_rtk: bool, afresh: bool) -> None:
        first = not self.database.setting("root")
        if first or self.database.setting("root") != self.root:
            self.database.set("root", self.root)
        judge = Coverage(self.root, self.env)
        walk = self._walk(judge, afresh)
        news = self._watch.take() if self._watch else None
        if self.is_warm and news is not None:
            walk.paths(news | self.tree.linked)
        else:
            walk.everything(self._outer_git_dirs())
            self.is_warm = True
        self._changing = not first
        changes = self._record(walk.found)
        self._changing = False
        if not first:
            self.database.log(changes, by_rtk)
        grown = sum(change.before is None for change in changes) > coverage.MOST_IN_IGNORED_FOLDER
        if not first and (grown or any(change.path.endswith((".gitignore", "/info/exclude")) for change in changes)):
            self.database.set("rules", "changed")
        elif any(change.path.endswith("/index") and is_in_git_dir(change.path) for change in changes):
            self._note_tracking(judge.sign_of_tracking(self.tree.closed), first)

    def _note_tracking(self, sign: str, first: bool) -> None:
        if sign != self.database.setting("tracking"):
            self.database.set("tracking", sign)
            self.database.set("rules", "" if first else "changed")

    def follow_rules(self) -> None:
        """Enter and close folders as the ignore rules and the index now say."""
        if self.database.setting("rules"):
            walk = self._walk(judge := Coverage(self.root, self.env), afresh=True)
            folders = (path for path, state in self.tree.files.items() if state.is_folder)
            walk.paths([path for path in folders if judge.enters(path) == (path in self.tree.closed)])
            self.database.log(self._record(walk.found, reclassified=True), by_rtk=True)
            self.database.set("rules", "")

    def _walk(self, judge: Coverage, afresh: bool) -> Walk:
        return Walk(self.root, self.tree, judge, self._watch, self._deadline, self._most_paths(), afresh)

    def _most_paths(self) -> int:
        return coverage.MOST_PATHS if is_repository(self.root) else coverage.MOST_PATHS_WITHOUT_GIT

    def _outer_git_dirs(self) -> set[str]:
        own = project.git_dir(self.root)
        return {folder for folder in (own, project.common_dir(own)) if not inside(folder, self.root)} if own else set()

    def _record(self, found: dict[str, State | None], reclassified: bool = False) -> list[Change]:
        growth = sum(bool(state) - (path in self.tree.files) for path, state in found.items())
        if len(self.tree.files) + growth > self._most_paths():
            raise TooLarge
        self._deadline -= _SECONDS_A_ROW * len(found)
        folder_times: dict[str, float] = {}
        earlier = {path: self.tree.files.get(path) for path in found}
        for path, state in found.items():
            self.tree.put(path, state)
        self._store([path for path in found if path in self.tree.waiting])
        states = {path: self.tree.files.get(path) for path in found}
        self.database.update(states)
        changes = []
        for path, state in states.items():
            if reclassified or not same(earlier[path], state):
                seen = found[path]
                when = seen.ctime / 1e9 if seen and seen.ctime else self._folder_time(path, folder_times)
                changes.append(Change(path, earlier[path], state, when))
        return changes

    def _folder_time(self, path: str, known: dict[str, float]) -> float:
        """When a name last came or went in the closest folder that is left."""
        folder = path.rpartition("/")[0]
        if folder not in known:
            try:
                known[folder] = os.lstat(os.path.join(self.root, folder)).st_ctime
            except OSError:
                known[folder] = self._folder_time(folder, known) if folder else time.time()
        return known[folder]

    def catch_up(self) -> None:
        """Store files that earlier scans had no time for."""
        if self.tree.waiting and self._has_time():
            stored = self._store(list(self.tree.waiting), unchanged_only=True)
            self.database.update({path: self.tree.files[path] for path in stored})

    def _has_time(self) -> bool:
        return time.monotonic() < self._deadline and self.written < _MOST_AT_ONCE

    def _store(self, paths: list[str], unchanged_only: bool = False) -> list[str]:
        """Git's own state first, then the youngest files, which are the least likely to be committed."""
        files, done = self.tree.files, []
        for path in sorted(paths, key=lambda path: (not is_in_git_dir(path), is_by_product(path), -files[path].mtime)):
            if not self._has_time():
                break
            seen = files[path]
            state = self._stored(path, seen)
            if not unchanged_only or (state.mode, state.size, state.mtime) == (seen.mode, seen.size, seen.mtime):
                self.tree.put(path, state)
                done.append(path)
        return done

    def _stored(self, path: str, seen: State) -> State:
        if not seen.size:
            return State(*seen[:5], EMPTY)  # whatever changes its content changes its size
        if seen.size > coverage.largest(path):
            return seen._replace(content=NOT_HELD)
        budget = self.budget if self._changing else self.budget * _FIRST_FILL
        if self.tree.stored_bytes + seen.size > budget and not is_in_git_dir(path):
            self.over_budget = True
            return seen._replace(content=NOT_HELD)
        try:
            facts, data = read(path if path[0] == "/" else f"{self.root}/{path}")
        except PermissionError:
            return seen._replace(content=NOT_HELD)
        except OSError:  # it is changing now, and the next scan will see how
            return seen._replace(content=WAITING, ctime=0)
        if (len(data) != facts.st_size and not stat.S_ISLNK(facts.st_mode)) or stat.S_ISDIR(facts.st_mode):
            return seen._replace(content=WAITING, ctime=0)
        self.written += len(data)
        store = self.database.store_sealed if self._is_denied(path) else self.database.store
        state = state_of(facts, store(data))
        tick = _TICK if state.ctime % 1_000_000_000 else _COARSE_TICK
        return state._replace(ctime=0) if abs(time.time_ns() - state.ctime) < tick else state

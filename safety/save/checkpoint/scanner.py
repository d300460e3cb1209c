"""Bringing a project's database up to date with its files.

What a scan has no time for stays noted in the database, so the next one goes on from there.
"""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Collection, Iterator, Mapping
from itertools import repeat

from rtk.core.git_files import common_dir, git_dir
from rtk.core.paths import upward
from rtk.safety.change import Change
from rtk.safety.save.checkpoint import coverage
from rtk.safety.save.checkpoint.coverage import GENERATED_FOLDERS, Coverage, is_in_git_dir
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.save.checkpoint.files import UNSETTLED, Row
from rtk.safety.save.checkpoint.objects import OutOfTime
from rtk.safety.save.checkpoint.owners import Owners
from rtk.safety.save.checkpoint.schema import NOBODY
from rtk.safety.save.checkpoint.state import WAITING, State, same
from rtk.safety.save.checkpoint.storing import Storer
from rtk.safety.save.checkpoint.walk import Found, TooLarge, TooSlow, Walk, changed_folders

_BATCH = 2000  # paths that are in memory at once
_MOST_GAPS = 200
_GROWTH = 100  # new paths after which ignored folders are judged again
_RULE_FILES = (".gitignore", "/info/exclude")
# Settings:
RULES = "rules"  # set while folders have to be judged again
OBJECTS_DUE = "objects due"  # the git folders that may have objects which are not held yet, parted by NUL


class Scanner:
    """One thread at a time, inside `transaction`. `took` is the seconds of the last look at all files."""

    def __init__(self, root: str, database: Database, env: Mapping[str, str], budget: int) -> None:
        self.root, self.database, self.env = root, database, env
        self.storer = Storer(root, database)
        self.storer.budget = budget
        self.coverage = Coverage(root, env)
        self.took = 0.0
        self._files = database.current
        self._version = -1
        self._deadline = 0.0
        self._patient = False

    @contextlib.contextmanager
    def transaction(self, deadline: float, patient: bool = False) -> Iterator[None]:
        """If `patient`, nobody waits, and one large file or folder may take past the deadline."""
        self._deadline, self._patient = deadline, patient
        self.coverage = Coverage(self.root, self.env)
        self.storer.begin(self.coverage, deadline, patient)
        try:
            with self.database.transaction():
                if self._version != (version := self.database.version):
                    self._version = version
                    self._files.forget_cache()
                    self.storer.forget_cache()
                self.database.set("root", self.root)
                has_sealed = self.storer.follow_denials()
                yield
            if has_sealed:
                self.database.wipe_log()
        except BaseException:
            self._version = -1
            raise
        finally:
            self.coverage = Coverage(self.root, self.env)  # it may have git's index in memory
            self.storer.begin(self.coverage, 0, patient=False)
            self.database.objects.close()
            if not patient:
                self.storer.release_indexes()

    def go_on_until(self, deadline: float) -> None:
        self._deadline = max(self._deadline, deadline)
        self.storer.begin(self.coverage, self._deadline, self._patient)

    def enters(self, folder: str) -> bool:
        state = self.database.state(folder.removeprefix(f"{self.root}/"))
        return state is not None and state.is_folder and state.is_held

    def holds(self, path: str) -> bool:
        state = self.database.state(path.removeprefix(f"{self.root}/"))
        return state is not None and state.is_stored

    def gaps(self) -> list[str] | None:
        """The files and folders that are not held; None if they are many."""
        found = self._files.gaps(_MOST_GAPS + 1)
        return sorted(found) if len(found) <= _MOST_GAPS else None

    @property
    def is_behind(self) -> bool:
        """Whether files or objects wait to be stored."""
        return bool(self._files.waiting(1) or self.database.setting(OBJECTS_DUE))

    @property
    def is_listed(self) -> bool:
        """Whether the first scan has been through all folders."""
        listings = self._files.listings
        return bool(listings) and all(names is not None for names, _ in listings.values())

    def scan(self) -> None:
        """Raises `TooSlow` or `TooLarge`. What it has found by then is recorded."""
        began = time.monotonic()
        self._look_at_tops()
        try:
            changed = changed_folders(self.root, self._files.listings.items(), self._deadline)
        finally:
            self.took = time.monotonic() - began
        self._look_at(changed)

    def resume(self) -> None:
        """Go on with the folders that a scan has had no time for."""
        self._look_at_tops()
        listings = self._files.listings.items()
        unsettled = [os.fsdecode(folder) for folder, (_, signature) in listings if signature == UNSETTLED]
        self._look_at(unsettled)

    def scan_under(self, folders: Collection[str], only_in: Collection[str] = (), git: bool = False) -> None:
        """A part of the project: all under `folders`, the files `only_in` those, and with `git` every git folder."""
        tops = tuple(os.fsencode(folder) + b"/" for folder in folders)
        exact = set(map(os.fsencode, [*folders, *only_in]))
        chosen = [
            (folder, listing)
            for folder, listing in self._files.listings.items()
            if folder in exact or folder.startswith(tops) or (git and (b".git" in folder or folder[:1] == b"/"))
        ]
        self._look_at(changed_folders(self.root, chosen, self._deadline))

    def new_walk(self) -> Walk:
        return Walk(self._files, self.coverage, coverage.most_paths(self.root))

    def _look_at(self, folders: list[str]) -> None:
        walk = self.new_walk()
        walk.folders += sorted(folders, reverse=True)  # a folder before what is in it
        self._finish(walk)

    def _look_at_tops(self) -> None:
        """The root, and git folders that lie elsewhere. No listed folder has them."""
        walk, is_first = self.new_walk(), b"" not in self._files.listings
        if is_first:
            self._files.set_listing("", None)
        for folder in self.git_dirs():
            if folder.startswith("/"):
                with contextlib.suppress(OSError):
                    walk.compare(folder, self._files.get(folder), os.lstat(folder), is_news=not is_first)
        self.record(walk.found)

    def git_dirs(self) -> set[str]:
        """Those of the root, as the checkpoint names them."""
        own = git_dir(self.root)
        return {folder.removeprefix(f"{self.root}/") for folder in (own, common_dir(own))} if own else set()

    def _finish(self, walk: Walk) -> None:
        try:
            while walk.folders:
                if time.monotonic() > self._deadline:
                    raise TooSlow
                walk.list_next(float("inf") if self._patient else self._deadline)
                if len(walk.found) >= _BATCH:
                    self.record(walk.found)
                    self._check_size()
        finally:
            has_grown = sum(found.old is None for found in walk.found.values()) > 1
            self.record(walk.found)
        if has_grown:
            self._check_size()

    def _check_size(self) -> None:
        if self._files.count() > coverage.most_paths(self.root):
            raise TooLarge

    def record(self, found: dict[str, Found], owner: int | None = None) -> None:
        """Store and log what a walk has found, and empty `found`. With no `owner`, each change is attributed."""
        batch = dict(found)
        found.clear()
        if not batch:
            return
        rows = {path: Row(path, each.new) for path, each in batch.items()}
        for is_news in (True, False):  # the others are read once all folders are listed, in the queue's order
            unread = {path: each.new for path, each in batch.items() if each.new and each.new.content == WAITING}
            chosen = {path: state for path, state in unread.items() if batch[path].is_news == is_news}
            rows |= self.storer.rows_for(chosen, reads=is_news, is_work=True)
        self.write(rows, batch, owner)

    def write(self, rows: Mapping[str, Row], batch: Mapping[str, Found], owner: int | None = None) -> None:
        changes = []
        for path, row in rows.items():
            found = batch.get(path) or self._found_while_reading(row)
            if found.is_news and (owner == NOBODY or not same(found.old, row.state)):
                changes.append(Change(path, found.old, row.state, found.time))
        self.storer.write(rows.values())
        changes.sort(key=lambda change: change.path)
        if owner is None:
            Owners(self.database, self.coverage).log(changes)
        else:
            self.database.log(changes, repeat(owner))
        self._note_what_follows(rows, changes if owner != NOBODY else [])

    def _found_while_reading(self, row: Row) -> Found:
        when = row.state.ctime / 1e9 if row.state and row.state.ctime else time.time()
        return Found(self._files.get(row.path), row.state, when, is_news=True)

    def _note_what_follows(self, rows: Mapping[str, Row], changes: list[Change]) -> None:
        in_git = [path for path in rows if is_in_git_dir(path)]
        repositories = {self._repository_of(folder) for folder in {path.rpartition("/")[0] for path in in_git}}
        if repositories := repositories - {""}:
            self._set_due(self._due() | repositories)
        has_grown = sum(change.before is None for change in changes) > _GROWTH
        if has_grown or any(change.path.endswith(_RULE_FILES) for change in changes):
            self.judge_folders_again()
        elif any(change.path.endswith("/index") and is_in_git_dir(change.path) for change in changes):
            closed = self._files.closed_folders()
            if (sign := self.coverage.sign_of_tracking(closed)) != self.database.setting("tracking"):
                self.database.set("tracking", sign)
                self.judge_folders_again()

    def _repository_of(self, folder: str) -> str:
        """The closest git folder that has objects."""
        places = ((each, self.coverage.place(each)) for each in upward(folder))
        found = (
            each for each, place in places if os.path.isdir(f"{place}/objects") and os.path.isfile(f"{place}/HEAD")
        )
        return next(found, "")

    def _due(self) -> set[str]:
        return set(filter(None, self.database.setting(OBJECTS_DUE).split("\0")))

    def _set_due(self, repositories: set[str]) -> None:
        self.database.set(OBJECTS_DUE, "\0".join(sorted(repositories)))

    def judge_folders_again(self) -> None:
        self.database.set(RULES, "changed")

    def follow_rules(self) -> None:
        """Enter and close folders as the ignore rules and the index now say."""
        if not self.database.setting(RULES):
            return
        walk = self.new_walk()
        closed = self._files.closed_folders()
        entered = [folder for folder in map(os.fsdecode, self._files.listings) if self._may_be_closed(folder)]
        for path in sorted([*closed, *entered]):
            if path not in walk.found and (old := self._files.get(path)):
                walk.reclassify(path, old)
        self.record(walk.found, NOBODY)
        self.database.set(RULES, "")
        self._finish(walk)

    def _may_be_closed(self, folder: str) -> bool:
        if not folder or is_in_git_dir(f"{folder}/"):
            return False
        return folder.rpartition("/")[2] in GENERATED_FOLDERS or self.coverage.ignores(folder, is_folder=True)

    def catch_up(self) -> bool:
        """Store what earlier scans have left, as far as there is time. False if nothing more can be done for now."""
        self._hold_due_objects()
        while self.storer.has_time() and (waiting := self._files.waiting(_BATCH)):
            rows = self.storer.rows_for(waiting, reads=True)
            done = {path: row for path, row in rows.items() if row.state and _is_progress(waiting.get(path), row.state)}
            if not done:
                return not self.storer.has_time()
            self.write(done, {})
        return not self.storer.has_time()

    def _hold_due_objects(self) -> None:
        due = self._due()
        with contextlib.suppress(OutOfTime):
            for repository in sorted(due):
                if os.path.isdir(self.coverage.place(repository)):
                    self.storer.hold_objects(repository)
                due.discard(repository)
        self._set_due(due)


def _is_progress(old: State | None, new: State) -> bool:
    return old is None or new.content != WAITING

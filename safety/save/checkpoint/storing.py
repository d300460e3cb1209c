"""Getting hold of the content of files, within the time and the budget."""

from __future__ import annotations

import contextlib
import os
import stat
import time
from collections.abc import Iterable, Mapping

from rtk.core.files import digest
from rtk.core.git_files import common_dir, git_dir
from rtk.safety import sealed
from rtk.safety.save.checkpoint import coverage, sqlite_units
from rtk.safety.save.checkpoint.clean import CleanFiles
from rtk.safety.save.checkpoint.contents import LARGEST_WHOLE
from rtk.safety.save.checkpoint.coverage import Coverage, is_by_product, is_in_git_dir
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.save.checkpoint.files import QUEUED, Row
from rtk.safety.save.checkpoint.objects import BYTES_A_SECOND, OutOfTime
from rtk.safety.save.checkpoint.state import EMPTY, NOT_HELD, WAITING, State, is_dataless, is_recent, read, state_of

FEWEST_FROM_GIT = 300
"""Fewer files than this are read sooner than git's index is."""
_GRACE = 0.2  # seconds past the deadline in which git's index is still asked, since that spares reading
_SMALL = 1 << 20
_DAY = 86400 * 10**9
_SHARE_FOR_DATA, _SHARE_FOR_OLD_FILES = 0.8, 0.9  # of the budget; the rest is for the files that are being worked on
_ATTEMPTS = 3
_TICK = 0.02  # seconds


class Storer:
    """`begin` starts each transaction. If `patient`, nobody waits, so one large file may take longer than allowed."""

    def __init__(self, root: str, database: Database) -> None:
        self._root, self._database = root, database
        self.budget = 0
        self.over_budget = False
        self._stored_bytes: int | None = None  # never less than the truth
        self._is_counted = False  # since the last rows were written
        self._unwritten = 0  # bytes that have been read since then
        self._clean: dict[str, CleanFiles | None] = {}  # by work tree
        self._denied: list[str] = []
        self.begin(Coverage(root, database.env), 0, patient=False)

    def begin(self, judge: Coverage, deadline: float, patient: bool) -> None:
        self._coverage, self._deadline, self._patient = judge, deadline, patient
        self._late: set[str] = set()  # work trees whose objects there was no time for

    def forget_cache(self) -> None:
        self._stored_bytes = None
        self._clean.clear()

    def release_indexes(self) -> None:
        self._clean.clear()

    def has_time(self, size: int = 0) -> bool:
        return time.monotonic() + (0 if self._patient else size / BYTES_A_SECOND) < self._deadline

    def follow_denials(self) -> bool:
        """True if the clients' rules have changed, so that earlier copies had to be sealed."""
        database = self._database
        self._denied = sealed.patterns(database.env)
        if not self._denied or database.setting("denied") == (sign := digest(repr(self._denied))):
            return False
        states = [(path, state) for path, state in database.current.each() if database.contents.has(state.content)]
        for row in database.changes(0):
            states += [(row.path, state) for state in (row.before, row.after) if state and state.is_stored]
        denied = set(filter(self._is_denied, {path for path, _ in states}))
        database.contents.seal({state.content for path, state in states if path in denied})
        database.set("denied", sign)
        return True

    def _is_denied(self, path: str) -> bool:
        return sealed.matches_any(self._denied, self._coverage.place(path))

    def rows_for(self, states: Mapping[str, State], reads: bool, is_work: bool = False) -> dict[str, Row]:
        """For files whose content is not known yet. Those that git does not have are queued, and with `reads` read.

        The result may have more paths: the rest of a database. `is_work`: they have just changed.
        """
        rows: dict[str, Row] = {}
        queue = []
        asks_git = len(states) >= FEWEST_FROM_GIT
        for path, seen in states.items():
            if not seen.size:  # whatever changes its content changes its size
                rows[path] = Row(path, State(*seen[:5], EMPTY))
            elif asks_git and (object_id := self._in_git(path, seen)):
                rows[path] = Row(path, State(*seen[:5], object_id))
            else:
                rows[path] = Row(path, seen, queue=self._place_in_queue(path, seen))
                queue.append(path)
        for path in sorted(queue, key=lambda path: (rows[path].queue, -states[path].mtime)) if reads else ():
            if rows[path].state is states[path]:  # and not read with its database already
                rows |= {row.path: row for row in self._stored(path, states[path], is_work)}
        return rows

    def _place_in_queue(self, path: str, seen: State) -> int:
        """Git's own state first, then what is the most likely to be uncommitted work, and ignored data last."""
        if is_in_git_dir(path):
            return QUEUED
        is_old = seen.mtime < time.time_ns() - _DAY
        return QUEUED + 1 + is_old + 2 * (seen.size > _SMALL) + 4 * self._is_data(path)

    def _is_data(self, path: str) -> bool:
        return is_by_product(path) or self._coverage.ignores(path.rpartition("/")[0], is_folder=True)

    def _in_git(self, path: str, seen: State) -> bytes | None:
        if is_in_git_dir(path) or path[0] == "/" or time.monotonic() > self._deadline + _GRACE:
            return None
        tree, name = self._coverage.in_work_tree(path)
        if tree not in self._clean and tree not in self._late:
            self._read_index(tree)
        clean = self._clean.get(tree)
        return clean.content_of(name, seen) if clean else None

    def _read_index(self, tree: str) -> None:
        """It may be believed only if all the objects that it names are held."""
        place = self._coverage.place(tree)
        own = git_dir(place)
        if not own:
            self._clean[tree] = None
            return
        repository = common_dir(own).removeprefix(f"{self._root}/")
        try:
            self.hold_objects(repository)
            clean = CleanFiles(place, self._database.env)
            self._clean[tree] = clean if self.hold_objects(repository, more_time=1) else None  # added meanwhile
        except OutOfTime:
            self._late.add(tree)

    def hold_objects(self, repository: str, more_time: float = 0) -> bool:
        deadline = self._deadline + more_time
        return self._database.objects.take_in(self._root, repository, self.budget // 2, deadline, self._patient)

    def _stored(self, path: str, seen: State, is_work: bool) -> list[Row]:
        if not self.has_time():
            return []
        if sqlite_units.has_companions(self._coverage.place(path), seen.size):
            return self._stored_unit(sqlite_units.unit_of(path), is_work)
        if not self._may_hold(path, seen.size, is_work):
            return [Row(path, seen._replace(content=NOT_HELD))]
        return [self.read_now(path, seen)] if self.has_time(seen.size) else []

    def _may_hold(self, path: str, size: int, is_work: bool) -> bool:
        if size > coverage.largest(path):
            return False
        if is_in_git_dir(path):
            return True
        if self._stored_bytes is None or self._stored_bytes + size > self.budget * _SHARE_FOR_DATA:
            return self._fits_in_the_rest(path, size, is_work)
        return True

    def _fits_in_the_rest(self, path: str, size: int, is_work: bool) -> bool:
        if self._stored_bytes is None or not self._is_counted:
            self._stored_bytes, self._is_counted = self._database.current.stored_bytes() + self._unwritten, True
        share = 1 if is_work else _SHARE_FOR_OLD_FILES
        if self._is_data(path):
            share = _SHARE_FOR_DATA
        old = self._database.state(path)
        freed = old.size if old and old.is_stored else 0
        fits = self._stored_bytes - freed + size <= self.budget * share
        self.over_budget |= not fits
        return fits

    def write(self, rows: Iterable[Row]) -> None:
        self._database.current.update(rows)
        self._is_counted, self._unwritten = False, 0

    def store(self, path: str, data: bytes) -> bytes:
        """Returns the digest."""
        contents = self._database.contents
        return contents.store_sealed(data) if self._is_denied(path) else contents.store(data)

    def _stored_unit(self, unit: list[str], is_work: bool) -> list[Row]:
        """Files that do not change while all are read are what a crash would have left, which SQLite can open."""
        rows: dict[str, Row] = {}
        seen = self._states_now(unit)
        size = sum(state.size for state in seen.values())
        if not seen or not self._may_hold(unit[0], size, is_work):
            return [Row(path, state._replace(content=NOT_HELD)) for path, state in seen.items()]
        for _ in range(_ATTEMPTS):
            if any(is_recent(state.ctime) for state in seen.values()):
                time.sleep(_TICK)  # so that any further write changes a date
            rows = {path: self._unless_known(path, state, rows.get(path)) for path, state in seen.items()}
            before, seen = seen, self._states_now(unit)
            if seen == before and all(row.state and row.state.is_held for row in rows.values()):
                return list(rows.values())
        return [Row(path, state, queue=self._place_in_queue(path, state)) for path, state in seen.items()]

    def _unless_known(self, path: str, seen: State, earlier: Row | None) -> Row:
        known = earlier.state if earlier else self._database.state(path)
        if known and known.is_stored and known[:5] == seen[:5]:
            return Row(path, known, known.size)
        return self.read_now(path, seen) if self.has_time(seen.size) else Row(path, seen)

    def _states_now(self, paths: list[str]) -> dict[str, State]:
        found = {}
        for path in paths:
            with contextlib.suppress(OSError):
                facts = os.lstat(self._coverage.place(path))
                if stat.S_ISREG(facts.st_mode) and not is_dataless(facts):
                    found[path] = state_of(facts, WAITING)
        return found

    def read_now(self, path: str, seen: State) -> Row:
        """Whatever the budget and the time."""
        try:
            state = self._read(path, seen)
        except PermissionError:
            return Row(path, seen._replace(content=NOT_HELD))
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            state = None
        except OSError as error:
            if error.filename and self._root not in error.filename:  # the fault is the store's
                raise
            return Row(path, seen._replace(content=NOT_HELD))
        if state is None:  # it is changing now, and the next scan will see how
            return Row(path, seen._replace(content=WAITING, ctime=0), queue=self._place_in_queue(path, seen))
        self._unwritten += state.size
        if self._stored_bytes is not None:
            self._stored_bytes += state.size
        return Row(path, state._replace(ctime=0) if is_recent(state.ctime) else state, state.size)

    def _read(self, path: str, seen: State) -> State | None:
        place, contents = self._coverage.place(path), self._database.contents
        is_denied = self._is_denied(path)
        is_index = path.endswith("/index") and is_in_git_dir(path)
        if seen.size > LARGEST_WHOLE and not (is_denied or is_index):
            return self._read_large(place)
        facts, data = read(place)
        if stat.S_ISDIR(facts.st_mode) or (len(data) != facts.st_size and not stat.S_ISLNK(facts.st_mode)):
            return None
        if is_denied:
            return state_of(facts, contents.store_sealed(data))
        return state_of(facts, contents.store_index(data) if len(data) > LARGEST_WHOLE else contents.store(data))

    def _read_large(self, place: str) -> State | None:
        with open(os.open(place, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            facts = os.fstat(file.fileno())
            if not stat.S_ISREG(facts.st_mode) or facts.st_size > coverage.LARGEST_FILE + coverage.LARGEST_GIT_FILE:
                return None
            state = state_of(facts, self._database.contents.store_large(file, facts.st_size))
            return state if state == state_of(os.fstat(file.fileno()), state.content) else None

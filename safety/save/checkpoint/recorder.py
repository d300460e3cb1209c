"""A project as the hooks reach it. In the resident, its scanner stays warm, and works on between calls."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping

from rtk.core.config import Config
from rtk.core.paths import data_dir
from rtk.safety import project, stores
from rtk.safety.save.checkpoint import entries, gaps, pace, projects
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.save.checkpoint.scanner import Scanner
from rtk.safety.save.checkpoint.walk import TooLarge, TooSlow, changed_folders

_MOST_WARM = 8
_SLICE = 0.15  # seconds of work in the background, after which a hook gets its turn
_CALLS_IN_LOG = 8  # SQLite would empty its log by itself after some twenty
_SHORTEST_REST = 0.5  # seconds between scans while a call waits for approval
_REST_PER_SCAN = 20  # times as long as a scan takes
_LONGEST_WAIT = 1800  # seconds

_projects: dict[tuple[str, str, str], Project] = {}
_projects_lock = threading.Lock()


class NoCheckpoint(Exception):
    """The message gives the cause, in the same words each time."""


class Project:
    def __init__(self, root: str, name: str, env: Mapping[str, str], resident: bool) -> None:
        self.root, self.name, self._env, self.resident = root, name, env, resident
        self._lock = threading.Lock()
        self._scanner: Scanner | None = None
        self._budget = self._calls = 0
        self._waiting: set[int] = set()  # the threads of hooks that want the lock
        self._probed = ""  # the pause that has been found to be needed
        self._working = threading.Lock()  # held by the one thread that works in the background

    @classmethod
    def at(cls, root: str, env: Mapping[str, str], resident: bool, name: str = "") -> Project:
        """`name` is known after a call, which may have removed the folder."""
        identity = "-".join(name.split("-")[:2]) or projects.identity_of(root, env)
        if name and not os.path.isdir(root):
            root = project.renamed_to(root, identity) or root
        key = (data_dir(env), root, identity)
        with _projects_lock:
            found = _projects.pop(key, None) or cls(root, name or projects.name_of(root, identity, env), env, resident)
            found.resident = resident
            _projects[key] = found
            idle = _projects.pop(next(iter(_projects))) if len(_projects) > _MOST_WARM else None
        if idle:
            threading.Thread(target=idle.close, daemon=True).start()
        return found

    def close(self) -> None:
        with self._lock:
            self._drop()

    def while_idle(self) -> None:
        """After a call the model takes seconds, so the resident writes to disk then, and not while a hook waits."""
        self._calls += 1
        if self.resident and not self._calls % _CALLS_IN_LOG:
            with self._lock, contextlib.suppress(sqlite3.Error):
                if self._scanner:
                    self._scanner.database.empty_log()

    def _drop(self) -> None:
        if self._scanner:
            self._scanner.database.close()
        self._scanner = None

    def _is_open(self) -> bool:
        with contextlib.suppress(OSError):
            if self._scanner and os.stat(self._scanner.database.file).st_ino == self._scanner.database.inode:
                return True
        self._drop()  # it has been purged
        return False

    def _opened(self) -> Scanner:
        if not (self._is_open() and self._scanner):
            database = Database(self.name, self._env, create=True, patience=pace.PATIENCE * 0.75)
            self._scanner = Scanner(self.root, database, self._env, self._budget)
            gaps.reserve(self._env)
            _never_download()
        self._scanner.storer.budget = self._budget
        return self._scanner

    @contextlib.contextmanager
    def transaction(self, config: Config, deadline: float = 0, latest: float = 0) -> Iterator[Scanner]:
        """For a hook. Raises `NoCheckpoint` if nothing could be written. It waits its turn until `latest`."""
        deadline = deadline or time.monotonic() + pace.PATIENCE
        self._waiting.add(threading.get_ident())
        has_lock = self._lock.acquire(timeout=max(_SLICE, max(deadline, latest) - time.monotonic()))
        self._waiting.discard(threading.get_ident())
        if not has_lock:
            raise NoCheckpoint(f"looking at it takes more than {pace.PATIENCE:g} s")
        try:
            self._budget = projects.budget(self.root, config)
            scanner = self._opened()
            deadline = max(deadline, min(latest, time.monotonic() + pace.PATIENCE))
            with entries.transaction(scanner, deadline):
                yield scanner
        except (OSError, sqlite3.Error) as error:
            self._drop()
            raise NoCheckpoint(self._cause(error)) from None
        finally:
            self._lock.release()

    def _cause(self, error: OSError | sqlite3.Error) -> str:
        if type(error) is sqlite3.DatabaseError:  # and none of its subclasses
            stores.set_aside(self.name, self._env)
            return "its database is damaged, so earlier calls cannot be undone; it starts anew"
        return f"rtk's store cannot be written ({getattr(error, 'strerror', None) or error})"

    # In the resident's background

    @property
    def is_working(self) -> bool:
        return self._working.locked()

    def work_on(self) -> None:
        """Finish what is too much for a hook, such as the first checkpoint."""
        if self.resident and self._working.acquire(blocking=False):
            self._start(self._work)

    def follow_approval(self, is_waiting: Callable[[], bool]) -> None:
        """Keep the checkpoint fresh while a call waits for approval: it may overwrite what the user saves meanwhile."""
        if self.resident:
            self._start(lambda: self._scan_while(is_waiting), delay=_SHORTEST_REST)

    @staticmethod
    def _start(job: Callable[[], None], delay: float = 0) -> None:
        def run() -> None:
            with contextlib.suppress(OSError, sqlite3.Error, NoCheckpoint):
                job()

        thread = threading.Timer(delay, run)
        thread.daemon = True
        thread.start()

    @contextlib.contextmanager
    def _slice(self, seconds: float = _SLICE) -> Iterator[Scanner]:
        while self._waiting:
            time.sleep(0.01)
        with self._lock:
            if not (self._is_open() and self._scanner):
                raise NoCheckpoint
            with self._scanner.transaction(time.monotonic() + seconds, patient=True):
                yield self._scanner

    def _work(self) -> None:
        try:
            while self._list_some():
                pass
            while self._store_some():
                pass
            self._end_a_needless_pause()
        finally:
            with self._lock:
                if self._scanner:
                    self._scanner.storer.release_indexes()
            self._working.release()

    def _list_some(self) -> bool:
        with self._slice() as scanner:
            if pace.why_paused(scanner.database) and not pace.is_in_doubt(scanner.database):
                raise NoCheckpoint  # it is too large
            try:
                scanner.resume()
                scanner.follow_rules()
            except TooSlow:
                return True
            except TooLarge:
                pace.clear(scanner.database)
                pace.too_large(scanner)
                return True
        return False

    def _store_some(self) -> bool:
        with self._slice() as scanner:
            return scanner.catch_up()

    def _end_a_needless_pause(self) -> None:
        """The first look fills the disk's cache, and the second tells how long a hook would wait."""
        with self._slice() as scanner:
            strikes = scanner.database.setting("strikes") + scanner.database.setting("paused")
            if not pace.is_in_doubt(scanner.database) or strikes == self._probed:
                return
            self._probed = strikes
            allowed = pace.time_for(scanner.database)
            listings = list(scanner.database.current.listings.items())
        with contextlib.suppress(TooSlow):
            changed_folders(self.root, listings, time.monotonic() + 30 * pace.PATIENCE)
            changed_folders(self.root, listings, time.monotonic() + allowed * 0.75)
            with self._slice() as scanner:
                pace.clear(scanner.database)
            self._probed = ""

    def _scan_while(self, is_waiting: Callable[[], bool]) -> None:
        end = time.monotonic() + _LONGEST_WAIT
        while time.monotonic() < end and is_waiting():
            with self._slice(pace.PATIENCE) as scanner:
                if pace.scan(scanner, resident=True):
                    return
            time.sleep(max(_SHORTEST_REST, scanner.took * _REST_PER_SCAN))


def _never_download() -> None:
    """Have macOS refuse, in this process, any access that would fetch a file or a folder from the cloud."""
    if sys.platform == "darwin":
        import ctypes

        materialize_dataless_files, whole_process, off = 3, 0, 1
        with contextlib.suppress(OSError, AttributeError):
            ctypes.CDLL(None).setiopolicy_np(materialize_dataless_files, whole_process, off)

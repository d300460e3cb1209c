"""Recording the start and the end of a call. In the resident, each project's scanner stays warm between calls."""

from __future__ import annotations

import contextlib
import gc
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping

from rtk.core.config import Config
from rtk.core.paths import data_dir, is_repository
from rtk.safety import project, stores
from rtk.safety.save.checkpoint import coverage, projects
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.save.checkpoint.scanner import Scanner
from rtk.safety.save.checkpoint.walk import TooLarge, TooSlow
from rtk.safety.writes import Writes

PATIENCE = 2.0  # seconds of work in one hook; the commit comes on top
_MOST_WARM = 8
_PAUSE = 600  # seconds before a project that was too large is tried again
_MOST_COLLECTED = 5000
_SLICE = 0.1
_CALLS_IN_LOG = 8  # SQLite would empty its log by itself after some twenty

_projects: dict[tuple[str, str, str], Project] = {}
_projects_lock = threading.Lock()


class NoCheckpoint(Exception):
    """The message gives the cause, in the same words each time."""


class Project:
    def __init__(self, root: str, name: str, env: Mapping[str, str], resident: bool) -> None:
        self.root, self.name, self._env, self._resident = root, name, env, resident
        self._lock = threading.Lock()
        self._scanner: Scanner | None = None
        self._budget = self._calls = 0
        self._catching_up = False
        self._wanted = 0.0  # when a hook last asked for the lock

    @classmethod
    def at(cls, root: str, env: Mapping[str, str], resident: bool, name: str = "") -> Project:
        """`name` is known after a call, which may have removed the folder."""
        identity = "-".join(name.split("-")[:2]) or project.identity(root)
        if name and not os.path.isdir(root):
            root = project.renamed_to(root, identity) or root
        key = (data_dir(env), root, identity)
        with _projects_lock:
            found = _projects.pop(key, None) or cls(root, name or projects.name_of(root, identity, env), env, resident)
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
        if self._resident and not self._calls % _CALLS_IN_LOG:
            with self._lock, contextlib.suppress(sqlite3.Error):
                if self._scanner:
                    self._scanner.database.empty_log()

    def _drop(self) -> None:
        if self._scanner:
            self._scanner.close()
        self._scanner = None

    def _opened(self) -> Scanner:
        if self._scanner:
            with contextlib.suppress(OSError):
                if os.stat(self._scanner.database.file).st_ino == self._scanner.database.inode:
                    return self._scanner
            self._drop()  # it has been purged
        database, watch = Database(self.name, self._env, create=True, patience=PATIENCE * 0.75), None
        if self._resident:
            from rtk.safety.save.checkpoint.watch import Watch  # ctypes and psutil

            watch = Watch.start(self.root)
        self._scanner = Scanner(self.root, database, self._env, self._budget, watch)
        return self._scanner

    @contextlib.contextmanager
    def scanned(self, config: Config, deadline: float) -> Iterator[Scanner]:
        """A transaction that begins with the project as it is now."""
        self._wanted = time.monotonic()
        if not self._lock.acquire(timeout=max(0, deadline - time.monotonic())):
            raise NoCheckpoint(f"looking at it takes more than {PATIENCE:g} s")
        unfinished = False
        try:
            self._budget = projects.budget(self.root, config)
            scanner = self._opened()
            scanner.budget = self._budget
            with self._limited(scanner), scanner.transaction(deadline):
                scanner.scan()
                yield scanner
            unfinished = bool(scanner.tree.waiting)
            self._exempt_from_collection(scanner)
        except TooSlow:
            unfinished = True
            raise NoCheckpoint(f"looking at it takes more than {PATIENCE:g} s") from None
        except (OSError, sqlite3.Error) as error:
            self._drop()
            if type(error) is sqlite3.DatabaseError:  # and none of its subclasses
                stores.set_aside(self.name, self._env)
                raise NoCheckpoint(
                    "its database is damaged, so earlier calls cannot be undone; it starts anew"
                ) from None
            raise NoCheckpoint(f"rtk's store cannot be written ({getattr(error, 'strerror', None) or error})") from None
        finally:
            if unfinished and self._resident and not self._catching_up:
                self._catching_up = True
                threading.Thread(target=self._catch_up, daemon=True).start()
            self._lock.release()

    @contextlib.contextmanager
    def _limited(self, scanner: Scanner) -> Iterator[None]:
        """A project that is over the limit is not looked at again for a while."""
        git = is_repository(self.root)
        limit = f"{coverage.MOST_PATHS:,}" if git else f"{coverage.MOST_PATHS_WITHOUT_GIT:,}"
        refusal = NoCheckpoint(f"it has more than {limit} files" + ("" if git else ", and is no git repository"))
        if float(scanner.database.setting(f"over {limit}") or 0) > time.time() - _PAUSE:
            raise refusal
        try:
            yield
        except TooLarge:
            scanner.database.set(f"over {limit}", str(time.time()))
            self._drop()
            raise refusal from None

    def _exempt_from_collection(self, scanner: Scanner) -> None:
        """A tree has no cycles, and the resident would go through all of it in each garbage collection."""
        if self._resident and scanner.tree.additions > _MOST_COLLECTED:
            scanner.tree.additions = 0
            gc.freeze()

    def _catch_up(self) -> None:
        """Finish a first checkpoint that was too much for one hook, and give way to hooks that come meanwhile."""
        with contextlib.suppress(OSError, sqlite3.Error, TooSlow, NoCheckpoint):
            before = -1
            while True:
                time.sleep(0.2 if time.monotonic() - self._wanted < 0.2 else 0.005)
                with self._lock:
                    if not (scanner := self._scanner) or len(scanner.tree.waiting) == before:
                        break
                    before = len(scanner.tree.waiting) if scanner.is_warm else -1
                    with (
                        self._limited(scanner),
                        scanner.transaction(time.monotonic() + (_SLICE if before >= 0 else 60)),
                    ):
                        scanner.catch_up() if scanner.is_warm else scanner.scan()
                    self._exempt_from_collection(scanner)
        self._catching_up = False


def begin(scanner: Scanner, key: str, session: str, command: str, writes: Writes, names: list[str]) -> None:
    scanner.follow_rules()
    scanner.catch_up()
    own = writes.within(scanner.root)
    details = {"command": command[:300], "writes": [own.paths, own.complete, own.git], "names": names}
    scanner.database.begin_call(key, session, details, time.time())


def end(scanner: Scanner, key: str, background: bool) -> None:
    database = scanner.database
    if background:
        database.end_call(key, "background", time.time(), None)
    else:
        database.end_call(key, "finished", time.time(), database.latest)


def cut_short(scanner: Scanner, key: str, denied: bool) -> None:
    """Its session has gone on without a word of its end. An after-hook that still comes has the last say."""
    database = scanner.database
    call = database.call(key)
    if call and call.outcome == "background":
        database.end_call(key, "background", call.ended or time.time(), database.latest)
    elif call and call.outcome == "open":
        database.end_call(key, "denied" if denied else "unreported", time.time(), database.latest)

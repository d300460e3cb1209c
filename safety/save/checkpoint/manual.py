"""Recording from a command such as `rtk undo`. A store that is full or read-only, as in a sandbox, is no error here."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import sys
import time
from collections.abc import Collection, Iterator, Mapping

from rtk.core.config import Config
from rtk.core.paths import inside
from rtk.safety import project
from rtk.safety.save.checkpoint import entries, named, projects
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.save.checkpoint.scanner import Scanner
from rtk.safety.save.checkpoint.schema import Author
from rtk.safety.save.checkpoint.walk import TooLarge, TooSlow

_PATIENCE = 60  # seconds


@contextlib.contextmanager
def _transaction(database: Database, root: str) -> Iterator[Scanner]:
    scanner = Scanner(root, database, database.env, projects.budget(root, Config(root)))
    with entries.transaction(scanner, time.monotonic() + _PATIENCE):
        yield scanner


def _can_record(database: Database, root: str) -> bool:
    identity = "-".join(database.name.split("-")[:2])
    return database.writable and project.is_same(project.identity(root), identity)


def bring_up_to_date(database: Database, root: str) -> None:
    """What has changed goes to the calls that are open, or to an `outside` entry."""
    if not _can_record(database, root):
        return
    with contextlib.suppress(OSError, sqlite3.Error), _transaction(database, root) as scanner:
        if database.current.was_listed(""):  # an edit may have been recorded in a folder that is no project
            with contextlib.suppress(TooLarge, TooSlow):
                scanner.scan()


@contextlib.contextmanager
def recording_undo(
    database: Database,
    root: str,
    key: str,
    session: str,
    text: str,
    paths: Collection[str],
    client: str = "",
    details: Mapping[str, object] | None = None,
) -> Iterator[None]:
    """What the body does to these paths becomes an entry. A folder stands for all in it, and `.git` for git's state."""
    names = {path[len(root) + 1 :] if inside(path, root) else path for path in paths} - {""}
    if _can_record(database, root):
        with contextlib.suppress(OSError, sqlite3.Error, TooLarge, TooSlow), _transaction(database, root) as scanner:
            names |= scanner.git_dirs() if ".git" in names else set()
            named.begin(
                scanner, "undo", key, Author(client, session), text, names, {"undo": details or {}, "pid": os.getpid()}
            )
    try:
        yield
    finally:
        with contextlib.suppress(OSError, sqlite3.Error, TooLarge, TooSlow):
            if entry := database.call(key):
                with _transaction(database, root) as scanner:
                    named.end(scanner, entry)


if __name__ == "__main__":  # from the shell of a call that has waited for approval
    bring_up_to_date(Database(sys.argv[1], os.environ), sys.argv[2])

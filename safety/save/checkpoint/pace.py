"""Backing off from a project that is too large or too slow to scan, so that not every call waits for it in vain."""

from __future__ import annotations

import time

from rtk.core.paths import is_repository
from rtk.safety.save.checkpoint import coverage
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.save.checkpoint.scanner import Scanner
from rtk.safety.save.checkpoint.walk import TooLarge, TooSlow

PATIENCE = 2.0  # seconds of work in one hook; the commit comes on top
MORE_FOR_THE_FIRST = 1.5  # times that, before a call whose checkpoint is not complete yet; the shim waits for 8 s
_SLOWEST_WITHOUT_RESIDENT = 0.5  # seconds for a look at all files
_PATHS_IN_PATIENCE = 100_000  # a larger project gets more time, since git takes longer there too
_PAUSE = 600  # seconds
_MOST_STRIKES = 2  # one slow scan may only have found the disk's cache cold
FIRST_CHECKPOINT = "its first checkpoint is not complete yet"


def why_paused(database: Database) -> str:
    since, _, reason = database.setting("paused").partition(" ")
    return reason if since and abs(time.time() - float(since)) < _PAUSE else ""


def is_in_doubt(database: Database) -> bool:
    return bool(database.setting("strikes"))


def clear(database: Database) -> None:
    database.set("strikes", "")
    database.set("paused", "")


def time_for(database: Database) -> float:
    """The seconds that the resident may take for a scan."""
    share = database.current.count() / _PATHS_IN_PATIENCE
    return PATIENCE * min(max(1, share), 1 + MORE_FOR_THE_FIRST)


def scan(scanner: Scanner, resident: bool) -> str:
    """Returns why the scan is not complete, or ""."""
    database = scanner.database
    if reason := why_paused(database):
        return reason
    if resident and (allowed := time_for(database)) > PATIENCE:
        scanner.go_on_until(time.monotonic() + allowed)
    is_first, began = not scanner.is_listed, time.monotonic()
    try:
        scanner.scan()
    except TooLarge:
        return too_large(scanner)
    except TooSlow:
        reason = f"looking at it takes more than {PATIENCE:g} s" if scanner.is_listed else FIRST_CHECKPOINT
        _strike(database, reason)
        return reason
    took = time.monotonic() - began if is_first else scanner.took  # the first has no known paths to time
    if not resident and took > _SLOWEST_WITHOUT_RESIDENT:
        _strike(database, "looking at it takes too long without the resident")
    else:
        clear(database)
    return ""


def too_large(scanner: Scanner) -> str:
    """Pauses, and returns the reason."""
    reason = f"it has more than {coverage.most_paths(scanner.root):,} files"
    if not is_repository(scanner.root):
        reason += ", and is no git repository"
    scanner.database.set("paused", f"{time.time()} {reason}")
    return reason


def _strike(database: Database, reason: str) -> None:
    strikes = int(database.setting("strikes") or 0) + 1
    database.set("strikes", str(strikes))
    if strikes >= _MOST_STRIKES:
        database.set("paused", f"{time.time()} {reason}")

"""The start and the end of a shell call, in the history."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator, Mapping
from typing import Any

from rtk.safety.save.checkpoint import gaps, named, pace
from rtk.safety.save.checkpoint.attribution import unseen_folders
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.save.checkpoint.owners import Owners, shell_start
from rtk.safety.save.checkpoint.scanner import Scanner
from rtk.safety.save.checkpoint.schema import Author, CallRow, Kind, Outcome
from rtk.safety.save.checkpoint.walk import TooLarge, TooSlow
from rtk.safety.spelling import as_stored
from rtk.safety.writes import Writes

LONGEST_COMMAND = 300  # characters that are kept
FEWEST_FOR_PARTIAL_SCANS = 3000  # paths; a whole scan of fewer takes about 10 ms
_MOST_AFTER_AN_UNDO = 50  # entries


@contextlib.contextmanager
def transaction(scanner: Scanner, deadline: float) -> Iterator[None]:
    """It first makes entries of the calls for which none could be written, and ends the undos that were killed."""
    database = scanner.database
    missed = [gap for gap in gaps.listed(scanner.env) if gap.root == scanner.root]
    with scanner.transaction(deadline):
        for gap in missed:
            if not database.call(gap.key):
                author = Author(gap.client, gap.session)
                seq = add_unsaved(database, "shell", gap.key, author, gap.command, gap.reason)
                database.update_entry(seq, started=gap.time, ended=gap.time, position=gap.order)
        _end_killed_undos(scanner)
        yield
    if missed:
        gaps.remove({gap.key for gap in missed}, scanner.root, scanner.env)


def add_unsaved(database: Database, kind: Kind, key: str, author: Author, command: str, reason: str) -> int:
    """An entry that may have changed anything, and of which nothing is known. Returns its `seq`."""
    seq = database.add_entry(kind, key, author, command[:LONGEST_COMMAND], {"writes": [[], False, False]})
    database.end_entry(seq)
    database.update_entry(seq, unsaved=reason)
    return seq


def _end_killed_undos(scanner: Scanner) -> None:
    """Or a scan would take what they wrote for somebody else's."""
    recent = "seq > (SELECT max(seq) FROM entries) - ? AND kind = 'undo' AND outcome = 'open'"
    for undo in list(scanner.database.calls(recent, _MOST_AFTER_AN_UNDO)):
        try:
            os.kill(undo.details.get("pid") or os.getpid(), 0)
        except OSError:
            with contextlib.suppress(TooSlow, TooLarge):
                named.end(scanner, undo)


def prepare(scanner: Scanner, resident: bool, latest: float = 0) -> str:
    """Get the project ready for a call. Returns why it has no whole checkpoint, or "".

    The first checkpoint may take until `latest`: a wait, once, is better than a call that cannot be undone.
    """
    if not scanner.is_listed:
        scanner.go_on_until(latest)
    reason = pace.scan(scanner, resident)
    try:
        if not reason:
            scanner.follow_rules()
    except TooSlow:
        reason = pace.FIRST_CHECKPOINT
    except TooLarge:
        reason = pace.too_large(scanner)
    if not reason:
        scanner.go_on_until(latest)
        scanner.catch_up()
    return reason


def begin(
    scanner: Scanner, key: str, author: Author, command: str, writes: Writes, details: Mapping[str, Any], unsaved: str
) -> str:
    """Returns `unsaved`, or "" if the few files that the call names could be saved all the same."""
    database, own = scanner.database, writes.within(scanner.root)
    details = {**details, "writes": [own.paths, own.complete, own.git], "first": database.latest}
    if unsaved and _names_only_files(scanner, own):
        named.begin(scanner, "shell", key, author, command[:LONGEST_COMMAND], own.paths, {**details, "named": True})
        return ""
    if unseen := unseen_folders(database.current.closed_folders()):
        details = {**details, "unseen": unseen}
    seq = database.add_entry("shell", key, author, command[:LONGEST_COMMAND], details)
    if unsaved:
        details = {**details, "writes": [own.paths, own.complete and not own.git, own.git]}
        database.update_entry(seq, unsaved=unsaved, details=details)
    return unsaved


def _names_only_files(scanner: Scanner, writes: Writes) -> bool:
    is_known = writes.complete and not (writes.git or _has_glob(writes))
    return is_known and not any(os.path.isdir(scanner.coverage.place(p)) for p in writes.paths)


def end(scanner: Scanner, call: CallRow, background: bool, resident: bool) -> str:
    """Returns why what it changed could not be seen, or "". It then stays open, and a later scan may see it."""
    database = scanner.database
    if call.details.get("named"):
        named.end(scanner, call)
        return ""
    logged, started = database.latest, shell_start(call, database)
    if started is None:  # it has run without leaving its mark, so what seemed to come before it may be its own
        call = call._replace(first=call.details.get("first", call.first))
        database.update_entry(call.seq, first=call.first)
    details = {**call.details, "shell_started": started or call.shell_started}
    outcome: Outcome = "background" if background else "finished"
    database.update_entry(call.seq, details=details, outcome=outcome, ended=time.time(), last=None)
    is_paused = bool(call.unsaved and pace.why_paused(database))
    reason = "" if is_paused or _scan_what_it_names(scanner, call) else pace.scan(scanner, resident)
    if reason and not call.unsaved:
        database.update_entry(call.seq, outcome="open", ended=None)
        return reason
    database.end_entry(call.seq, outcome)
    _judge_again(scanner, call, logged)
    return ""


def _scan_what_it_names(scanner: Scanner, call: CallRow) -> bool:
    """False if that is not enough. What others have changed meanwhile is then found by the next call."""
    writes, files = call.writes, scanner.database.current
    if call.unsaved or not writes.complete or _has_glob(writes) or files.count() < FEWEST_FOR_PARTIAL_SCANS:
        return False
    parents = {path.rpartition("/")[0] for path in writes.paths}
    if not all(map(files.was_listed, parents)) or any(
        _has_other_names(scanner.coverage.place(p)) for p in writes.paths
    ):
        return False
    try:
        scanner.scan_under(writes.paths, parents, writes.git)
    except (TooSlow, TooLarge):
        return False
    return True


def _has_other_names(place: str) -> bool:
    """By a hard link, or on a file system that ignores case."""
    with contextlib.suppress(OSError):
        return (os.path.isfile(place) and os.lstat(place).st_nlink > 1) or as_stored(place) != place
    return True


def _has_glob(writes: Writes) -> bool:
    return any(sign in path for path in writes.paths for sign in "*?[")


def cut_short(scanner: Scanner, call: CallRow, denied: bool, resident: bool) -> None:
    """Its agent has gone on without a word of its end. An after-hook that still comes has the last say."""
    database = scanner.database
    if call.outcome not in ("open", "background"):
        return
    details = {**call.details, "shell_started": shell_start(call, database) or call.shell_started}
    if denied and call.outcome == "open":
        database.end_entry(call.seq, "denied")
        _judge_again(scanner, call, database.latest)
        return
    if call.details.get("named"):
        named.end(scanner, call)
        return
    reason = pace.scan(scanner, resident)
    if call.outcome == "background":
        database.update_entry(call.seq, last=database.latest)
    else:
        database.end_entry(call.seq, "unreported")
    database.update_entry(call.seq, details=details, unsaved=call.unsaved or reason)


def _judge_again(scanner: Scanner, call: CallRow, last: int) -> None:
    """What other scans have logged while the call was open."""
    changes = scanner.database.changes_by_shells_or_outside(call.first, last)
    Owners(scanner.database, scanner.coverage).judge_again(changes)

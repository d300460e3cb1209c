"""Files that changed during a call, and still are not the call's to take back."""

from __future__ import annotations

import contextlib
import os
import stat
import time
from collections.abc import Iterable

from rtk.core.ignore import IgnoreRules
from rtk.core.shell.flow import follow
from rtk.core.shell.programs import basename
from rtk.core.shell.syntax import parse
from rtk.safety.change import Change
from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.save.checkpoint.coverage import Coverage, is_in_git_dir
from rtk.safety.save.checkpoint.restless import is_restless
from rtk.safety.save.checkpoint.sqlite_units import unit_of
from rtk.safety.save.checkpoint.state import State, tick_of
from rtk.safety.undo.birth import born
from rtk.safety.writes import only_reads

# These give a new file an old date, and leave its source where it is.
_COPIERS = frozenset("cp tar unzip rsync ln touch install curl wget git mkdir cd chmod".split())
_WATCHED_FOR = 1.2  # seconds, for a server that writes once a second
_JUST_BEFORE = 5
_SHORT_LIFE = 60
_WATCHED_EVERY = 0.02


def moved_in(checkpoint: Checkpoint) -> set[str]:
    """Files that are older than the call and came from somewhere else, so that each may be the only copy."""
    call = checkpoint.call
    if call.kind != "shell":
        return set()
    changes = checkpoint.own.values()
    old = [change for change in changes if _is_older(checkpoint, change)]
    if not old or _only_copies(call.command):
        return set()
    earlier = [change.before for change in changes if change.before]
    contents = {state.content for state in earlier if state.is_stored}
    dates = {(state.size, state.mtime) for state in earlier}
    inodes = {state.inode for state in earlier}
    found = {}
    for change in old:
        state = change.after
        if not state or state.content in contents or (state.size, state.mtime) in dates:
            continue  # it was moved within the project
        if state.inode in inodes and state.mtime / 1e9 > call.started - _tick(state):
            continue  # the same, and then edited
        found[change.path] = state.content
    copies = _contents_in_project(checkpoint) if found else set()
    return {path for path, content in found.items() if content not in copies}


def _tick(state: State) -> float:
    return 2 * tick_of(state.mtime) / 1e9


def _is_older(checkpoint: Checkpoint, change: Change) -> bool:
    before, after = change.before, change.after
    if not (after and stat.S_ISREG(after.mode) and after.size) or is_in_git_dir(change.path):
        return False
    if before and (before.inode == after.inode or before.is_folder):
        return False
    parent = checkpoint.own.get(os.path.dirname(change.path))
    arrived = checkpoint.call.started
    if not parent:  # its own date tells when it came, by the file system's clock, unless its folder has brought it
        arrived = min(arrived, change.time)
    if after.mtime / 1e9 < arrived - _tick(after):
        return True
    with contextlib.suppress(OSError):
        place = checkpoint.place(change.path)
        is_in_step = after.mtime / 1e9 >= checkpoint.call.started - _tick(after)  # the two clocks
        if is_in_step and os.lstat(place).st_ino == after.inode:
            return (born(place) or arrived) < arrived - _tick(after)
    return False


def _only_copies(command: str) -> bool:
    script = parse(command)
    if script.problem or "--remove-" in command:
        return False
    commands = [step for step in follow(script, None, {}) if step.argv]
    return all(basename(step.argv[0]) in _COPIERS or only_reads(step.argv, step.literal) for step in commands)


def _contents_in_project(checkpoint: Checkpoint) -> set[bytes]:
    """Of the files that the call has left alone."""
    files = checkpoint.database.current.each()
    return {state.content for path, state in files if state.is_stored and path not in checkpoint.own}


def is_in_a_busy_folder(checkpoint: Checkpoint, change: Change) -> bool:
    """Whether it is a short-lived file that went, from a folder where names have come or gone since the call."""
    call = checkpoint.call
    folder = os.path.dirname(change.path)
    if change.after or not folder:
        return False
    try:
        if os.lstat(checkpoint.place(folder)).st_mtime <= (call.ended or call.started):
            return False
    except OSError:
        return False
    births = (each.time for each in checkpoint.database.changes_of(change.path) if each.before is None)
    return any(birth > call.started - _SHORT_LIFE for birth in births)


def kept_rewritten(checkpoint: Checkpoint, changes: Iterable[Change]) -> set[str]:
    """Of files that have changed again since the call, the ignored ones that a server or an editor keeps rewriting."""
    call = checkpoint.call
    unnamed = [change for change in changes if not (change.path.startswith("/") or call.writes.names(change.path))]
    if call.kind != "shell" or not unnamed:
        return set()
    rules, coverage = IgnoreRules(checkpoint.root, os.environ), Coverage(checkpoint.root, os.environ)
    found: set[str] = set()
    watched: dict[str, set[str]] = {}  # the paths that a change in this place would speak for
    for change in unnamed:
        if not rules.ignores(change.path, folder=False):
            continue
        if _is_new(change) or (change.id and is_restless(checkpoint.database, coverage, change, unlogged=1)):
            found.add(change.path)
        elif change.after or is_in_a_busy_folder(checkpoint, change):
            place = checkpoint.place(change.path if change.after else os.path.dirname(change.path))
            watched.setdefault(place, set()).add(change.path)
    return found.union(*(watched[place] for place in _changing(watched)))


def await_next_rewrite(checkpoint: Checkpoint, changes: list[Change]) -> None:
    """A slow server may not have written since the call. Where all of these may be its files, give it the time."""
    if not (changes and all(_was_rewritten_just_before(checkpoint, change) for change in changes)):
        return
    rules = IgnoreRules(checkpoint.root, os.environ)
    if all(rules.ignores(change.path, folder=False) for change in changes):
        _changing(checkpoint.place(change.path) for change in changes)


def _was_rewritten_just_before(checkpoint: Checkpoint, change: Change) -> bool:
    call = checkpoint.call
    if not (change.before and change.after) or change.path.startswith("/") or call.writes.names(change.path):
        return False
    is_fresh = time.time() - change.after.mtime / 1e9 < _WATCHED_FOR
    return is_fresh and 0 < (change.after.mtime - change.before.mtime) / 1e9 < _JUST_BEFORE


def _changing(places: Iterable[str]) -> set[str]:
    """Those that change while they are watched."""
    at_first = {place: _looks(place) for place in places}
    found: set[str] = set()
    deadline = time.monotonic() + _WATCHED_FOR
    while len(found) < len(at_first) and time.monotonic() < deadline:
        time.sleep(_WATCHED_EVERY)
        found.update(place for place, looks in at_first.items() if _looks(place) != looks)
    return found


def _is_new(change: Change) -> bool:
    return change.before is None and not change.path.endswith("-wal")


def _looks(path: str) -> list[object]:
    """The size and dates of the file, and of its log if it is a database."""
    found: list[object] = []
    for each in unit_of(path):
        try:
            facts = os.lstat(each)
            found.append((facts.st_size, facts.st_ctime_ns))
        except OSError:
            found.append(None)
    return found

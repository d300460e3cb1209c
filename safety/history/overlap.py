"""Joining entries from several places: the checkpoints of nested repositories, and the savers' records."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.safety.history.entry import Entry
from rtk.safety.history.files import UNKNOWN, FileChange, Side, is_same
from rtk.safety.history.source import Source


def find_prompts(entries: Iterable[Entry]) -> None:
    """A prompt is stored with one repository, and the calls for it may be stored with another."""
    latest: dict[str, Entry] = {}
    for entry in entries:
        if entry.kind == "prompt":
            latest[entry.row.session] = entry
        elif entry.row.client:
            entry.prompt = latest.get(entry.row.session)


def drop_echoes(entries: list[Entry]) -> None:
    """A checkpoint takes a call that it was not told of for a change from outside. Give such changes to the call."""
    unseen: dict[Source, list[Entry]] = {source: [] for entry in entries for source, _ in entry.parts}
    for entry in entries:
        own = [source for source, _ in entry.parts]
        if entry.kind == "outside" and unseen[own[0]]:
            _hand_over(entry, unseen[own[0]])
        for source, missed in unseen.items():
            if source not in own:
                missed.append(entry)
            elif entry.kind == "shell":  # which scans the whole project
                missed.clear()


def _hand_over(outside: Entry, calls: list[Entry]) -> None:
    seen = {change.path: change for change in outside.changes}
    for call in calls:
        if not call.parts:
            call.changes = [_completed(change, seen.get(change.path)) for change in call.changes]
        for change in call.changes:
            echo = seen.get(change.path)
            if echo and _is_alike(echo.after, change.after):
                del seen[change.path]
    outside.changes = list(seen.values())
    known = {note for call in calls for note in call.git_notes}
    outside.git_notes = [note for note in outside.git_notes if note not in known]


def _is_alike(one: Side | None, other: Side | None) -> bool:
    """A saver's copy of a file has its size and date, but no digest."""
    if one and other and not (one.state.is_held and other.state.is_held):
        return (one.state.size, one.state.mtime) == (other.state.size, other.state.mtime)
    return is_same(one, other)


def _completed(saved: FileChange, scanned: FileChange | None) -> FileChange:
    """The checkpoint fills in the sides that the saver lacks."""
    if scanned is None:
        return saved
    before = scanned.before if saved.before is UNKNOWN else saved.before
    after = scanned.after if saved.after is UNKNOWN else saved.after
    return saved._replace(before=before, after=after)

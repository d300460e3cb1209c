"""Joining entries from several places: the checkpoints of nested repositories, and the savers' records."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.safety.history.entry import Entry, Source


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
            call.changes = [seen.pop(change.path, change) for change in call.changes]
            continue
        for change in call.changes:
            echo = seen.get(change.path)
            if echo and echo._replace(before=change.after).is_void:
                del seen[change.path]
    outside.changes = list(seen.values())
    known = {note for call in calls for note in call.git_notes}
    outside.git_notes = [note for note in outside.git_notes if note not in known]

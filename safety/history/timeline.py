"""One project's history: the entries of its checkpoints and of the savers' records, in one order."""

from __future__ import annotations

import os
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cached_property

from rtk.core.conversation import Conversation, typed_in
from rtk.core.paths import inside
from rtk.safety import project, records
from rtk.safety.history import caller
from rtk.safety.history.entry import Entry, Row, Source, relative
from rtk.safety.records import Record
from rtk.safety.save.checkpoint import gaps
from rtk.safety.undo.history import History, SavedCall, identity_of
from rtk.safety.undo.stack import Stack

_ROWS = """
SELECT key, kind, command, started, position, client, session, agent, seq, prompt, outcome, status, tests, unsaved
FROM entries
"""
_MOST_BETWEEN = 20


class NoSuchPoint(Exception):
    """The message is for the user."""


class Timeline:
    """As seen from `cwd`. `root` is the folder that its paths start from."""

    def __init__(self, cwd: str, history: History | None = None) -> None:
        self._history = history or History(cwd)
        self.cwd = cwd
        self.sources = [Source(*each) for each in self._history.databases.items() if self._is_of_project(Source(*each))]
        around = [source.root for source in self.sources if inside(cwd, source.root)]
        self.root = max(around, key=len, default=self._history.root)

    def _is_of_project(self, source: Source) -> bool:
        """A folder that was removed and made again is another project."""
        is_same = project.is_same(project.identity(source.root), identity_of(source.database))
        return is_same and self._history.is_here(source.root)

    def close(self) -> None:
        self._history.close()

    def catch_up(self) -> None:
        """Record what has changed since the last call. It has to come before the entries are read."""
        from rtk.safety.save.checkpoint.manual import bring_up_to_date  # completion and most diffs need no scanner

        for source in self.sources:
            bring_up_to_date(*source)

    def place(self, path: str) -> str:
        return os.path.join(self.root, path)

    @cached_property
    def entries(self) -> list[Entry]:
        """Oldest first. Many have changed nothing: see `Entry.is_listed`."""
        found: dict[str, Entry] = {}
        for source in self.sources:
            self._add_rows(source, found)
        for gap in gaps.listed(os.environ):
            if gap.key not in found and self._history.is_here(gap.root):
                row = Row(gap.key, "shell", gap.command, gap.time, gap.order, gap.client, gap.session)
                found[gap.key] = Entry(row._replace(unsaved=gap.reason), self.root, [])
        self._add_records(found)
        entries = sorted(found.values(), key=lambda entry: entry.order)
        if len(self.sources) > 1 or any(not entry.parts for entry in entries):
            _drop_echoes(entries)
        if len(self.sources) > 1:
            _find_prompts(entries)
        if self._is_visit:
            return [entry for entry in entries if self.is_callers(entry)]
        return entries

    def _add_rows(self, source: Source, found: dict[str, Entry]) -> None:
        prompts: dict[int, Entry] = {}
        for row in map(Row._make, source.database.query(_ROWS)):
            if row.key in found:
                found[row.key].parts.append((source, row.seq))
                continue
            entry = found[row.key] = Entry(row, self.root, [(source, row.seq)])
            if row.kind == "prompt":
                prompts[row.seq] = entry
            elif row.client:  # an undo that a person typed was done for no prompt
                entry.prompt = prompts.get(row.prompt)

    @cached_property
    def _records(self) -> list[Record]:
        return records.every(self._history.stores)

    def _add_records(self, found: dict[str, Entry]) -> None:
        calls = sorted((entry for entry in found.values() if entry.kind == "shell"), key=lambda entry: entry.order)
        for record in self._records:
            if not record.commands:  # it holds only the marks of an undo
                continue
            if record.key in found:
                found[record.key].records.append(record)
                continue
            call = SavedCall(record.key)
            call.record = record
            if not self._history.belongs_here(call):
                continue
            start, end = record.span
            if not record.is_of_an_undo and (around := _call_around(start, end, calls)):
                around.records.append(record)
                continue
            row = Row(record.key, "undo" if record.is_of_an_undo else "shell", call.command, start, end)
            found[record.key] = Entry(row, self.root, [])
            found[record.key].records.append(record)

    @cached_property
    def own_conversation(self) -> Conversation | None:
        return typed_in()

    @cached_property
    def _is_visit(self) -> bool:
        """In a project that is not its own, an agent sees only what it did there."""
        return self.own_conversation is not None and caller.is_visiting(self.root)

    def is_callers(self, entry: Entry) -> bool:
        """Whether the agent that asks has made this entry."""
        own = self.own_conversation
        return own is not None and bool(own.session) and entry.row.session == own.session

    @cached_property
    def denied(self) -> caller.Denied:
        return caller.Denied(self.root)

    @cached_property
    def callers_paths_outside(self) -> set[str]:
        """The only files outside the project that an agent is shown are those that it has changed."""
        keys = self.touching(os.path.isabs)
        own = (entry for entry in self.entries if entry.key in keys and self.is_callers(entry))
        return {change.path for entry in own for change in entry.changes}

    @cached_property
    def _stack(self) -> Stack:
        return Stack(self._records)

    def is_undone(self, entry: Entry) -> bool:
        return self._stack.is_undone(entry.key)

    def stands(self, entry: Entry) -> bool:
        """Whether it is an agent's change that has not been taken back."""
        return entry.kind in ("shell", "edit") and not self.is_undone(entry) and entry.has_changes

    def conversation(self) -> Conversation | None:
        """The one that is meant: an agent's own, and for a person the one that last changed the project."""
        if self.own_conversation:
            return self.own_conversation
        standing = (entry.conversation for entry in reversed(self.entries) if entry.row.session and self.stands(entry))
        return next(standing, None)

    def entry(self, key: str) -> Entry:
        """A unique beginning of an ID will do."""
        wanted = key.lower()
        found = [entry for entry in self.entries if entry.key.startswith(wanted)] if len(wanted) > 3 else []
        if not found:
            found = [entry for entry in self.entries if any(record.key == wanted for record in entry.records)]
        if len(found) > 1:
            raise NoSuchPoint(f"{key} begins several IDs: {', '.join(entry.key for entry in found)}")
        if not found:
            raise NoSuchPoint(f"this project's history has no entry {key}; `rtk history` shows the IDs")
        return found[0]

    def since(self, order: float) -> list[Entry]:
        return self.entries[bisect_left(self.entries, order, key=lambda entry: entry.order) :]

    def prompt_around(self, entry: Entry) -> Entry | None:
        """For an entry of no agent's: the prompt whose work went on after it."""
        at = bisect_left(self.entries, entry.order, key=lambda each: each.order)
        later = next((each for each in self.entries[at + 1 : at + _MOST_BETWEEN] if each.row.client), None)
        return later.prompt if later and not entry.row.client else None

    def touching(self, is_wanted: Callable[[str], bool]) -> set[str]:
        """The keys of the entries that may have changed a wanted path. No entry's changes are read for this."""
        owners: set[tuple[Source, int]] = set()
        for source in self.sources:
            for (stored,) in source.database.query("SELECT DISTINCT path FROM changes").fetchall():
                if is_wanted(relative(os.path.join(source.root, os.fsdecode(stored)), self.root)):
                    rows = source.database.query("SELECT entry FROM changes WHERE path = ?", stored)
                    owners.update((source, seq) for (seq,) in rows)
        return {entry.key for entry in self.entries if entry.records or not owners.isdisjoint(entry.parts)}


def _call_around(start: float, end: float, calls: list[Entry]) -> Entry | None:
    """A saver that could not find its call has written a record of its own during it."""
    at = bisect_left(calls, end, key=lambda entry: entry.order)
    return calls[at] if at < len(calls) and calls[at].row.time <= start else None


def _find_prompts(entries: Iterable[Entry]) -> None:
    """A prompt is stored with one repository, and the calls for it may be stored with another."""
    latest: dict[str, Entry] = {}
    for entry in entries:
        if entry.kind == "prompt":
            latest[entry.row.session] = entry
        elif entry.row.client:
            entry.prompt = latest.get(entry.row.session)


def _drop_echoes(entries: list[Entry]) -> None:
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

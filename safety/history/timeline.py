"""One project's history: the entries of its checkpoints and of the savers' records, in one order."""

from __future__ import annotations

import os
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property

from rtk.core.conversation import Conversation, typed_in
from rtk.core.paths import inside
from rtk.safety import project
from rtk.safety.history import caller, overlap
from rtk.safety.history.entry import Entry, Row, relative
from rtk.safety.history.saved import Saves
from rtk.safety.history.source import Source
from rtk.safety.records import Record
from rtk.safety.save.checkpoint import gaps
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.undo.history import History, identity_of
from rtk.safety.undo.saved_call import SavedCall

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
        self.sources = [Source(*each) for each in self._history.nearby.items()]
        around = [source.root for source in self.sources if inside(cwd, source.root)]
        self.root = max(around, key=len, default=self._history.root)
        self._above = [Source(*each) for each in self._history.databases.items() if self._is_above(*each)]
        self.sources += self._above

    def _is_above(self, database: Database, root: str) -> bool:
        """A superproject, or a folder of several repositories. An agent that was started there may work here."""
        if not inside(self.root, root) or any(source.database is database for source in self.sources):
            return False
        return project.is_same(project.identity(root), identity_of(database))

    def close(self) -> None:
        self._history.close()

    def catch_up(self) -> None:
        """Record what has changed since the last call. It has to come before the entries are read."""
        from rtk.safety.save.checkpoint.manual import bring_up_to_date  # completion and most diffs need no scanner

        for source in self.sources:
            bring_up_to_date(source.database, source.root)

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
            overlap.drop_echoes(entries)
        if len(self.sources) > 1:
            overlap.find_prompts(entries)
        if self._above:
            entries = self._without_others_above(entries)
        if self._is_visit:
            return [entry for entry in entries if self.is_callers(entry)]
        return entries

    def _without_others_above(self, entries: list[Entry]) -> list[Entry]:
        """Of the folders above, only what was done in this project, and the prompts for that."""
        owners = self._owners(self._above, lambda path: not os.path.isabs(path))
        kept = {entry for entry in entries if not entry.parts or entry.parts[0][0] not in self._above}
        kept.update(entry for entry in entries if not owners.isdisjoint(entry.parts))
        kept.update(entry for entry in entries if any(inside(run.folder, self.root) for run in entry.tests))
        prompts = {entry.prompt for entry in kept}
        return [entry for entry in entries if entry in kept or entry in prompts]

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

    def _add_records(self, found: dict[str, Entry]) -> None:
        calls = sorted((entry for entry in found.values() if entry.kind == "shell"), key=lambda entry: entry.order)
        saves = Saves(self._history.records, self.sources)
        for record in self._history.records:
            if not record.commands:  # it holds only the marks of an undo
                continue
            if record.key in found:
                found[record.key].add_record(record, saves)
                continue
            call = SavedCall(record.key, self._history.stack)
            call.record = record
            if not self._history.belongs_here(call) or self._is_of_replaced_folder(record):
                continue
            start, end = record.span
            if not record.is_of_an_undo and (around := _call_around(start, end, calls)):
                around.add_record(record, saves)
                continue
            row = Row(record.key, "undo" if record.is_of_an_undo else "shell", call.command, start, record.order)
            found[record.key] = Entry(row, self.root, [])
            found[record.key].add_record(record, saves)

    def _is_of_replaced_folder(self, record: Record) -> bool:
        """Another project has been at this path, such as an earlier clone."""
        command = record.commands[0]
        then = command.get("identity", "")
        is_known = command.get("root") == self.root and project.is_unique(then)
        return is_known and not project.is_same(project.identity(self.root), then)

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

    def is_undone(self, entry: Entry) -> bool:
        return entry.key in self._undone

    @cached_property
    def _undone(self) -> set[str]:
        return self._history.stack.undone_keys()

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
            raise NoSuchPoint(f"this project's history has no entry {key or repr(key)}; `rtk history` shows the IDs")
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
        owners = self._owners(self.sources, is_wanted)
        return {entry.key for entry in self.entries if entry.records or not owners.isdisjoint(entry.parts)}

    def _owners(self, sources: list[Source], is_wanted: Callable[[str], bool]) -> set[tuple[Source, int]]:
        owners: set[tuple[Source, int]] = set()
        for source in sources:
            for (stored,) in source.database.query("SELECT DISTINCT path FROM changes").fetchall():
                if is_wanted(relative(os.path.join(source.root, os.fsdecode(stored)), self.root)):
                    rows = source.database.query("SELECT entry FROM changes WHERE path = ?", stored)
                    owners.update((source, seq) for (seq,) in rows)
        return owners


def _call_around(start: float, end: float, calls: list[Entry]) -> Entry | None:
    """A saver that could not find its call has written a record of its own during it."""
    at = bisect_left(calls, end, key=lambda entry: entry.order)
    return calls[at] if at < len(calls) and calls[at].row.time <= start else None

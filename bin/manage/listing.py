"""The lines of `rtk history`: entries under the prompts that they were done for."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click

from rtk.bin.manage import terminal
from rtk.safety.history.entry import Entry
from rtk.safety.history.files import FileChange
from rtk.safety.history.patch import line_counts
from rtk.safety.history.runs import TestRun
from rtk.safety.history.timeline import Timeline

Listed = tuple[Entry, Sequence[FileChange]]
_Group = tuple[Entry | None, list[Listed]]  # a prompt, and what was done for it

_MOST_FILES = 8
_LONGEST_TEXT = 100
_LARGEST_COUNTED = 4 << 20
_SHORT_SESSION = 4
_COLOURS = {"id": "yellow", "good": "green", "bad": "red", "who": "cyan"}


class Listing:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._today = time.localtime()[:3]
        self._interleaved = _interleaved_sessions(timeline.entries)

    def lines(self, listed: Iterable[Listed]) -> Iterator[str]:
        """`listed` is newest first, and is read only as far as the lines are."""
        for number, (prompt, group) in enumerate(self._groups(listed)):
            if number:
                yield ""
            if prompt:
                yield self.heading(prompt)
            for entry, files in group:
                if entry.kind != "prompt":
                    yield from self.entry_lines(entry, files, "  " if prompt else "")

    def _groups(self, listed: Iterable[Listed]) -> Iterator[_Group]:
        """Where conversations ran side by side, each prompt gets all of its entries at the place of its newest."""
        waiting: list[_Group] = []
        for entry, files in listed:
            prompt = entry if entry.kind == "prompt" else entry.prompt or self._timeline.prompt_around(entry)
            candidates = waiting if prompt else waiting[-1:]
            group = next((group for above, group in candidates if above is prompt), None)
            if group is None:
                waiting.append((prompt, [(entry, files)]))
            else:
                group.append((entry, files))
            while len(waiting) > 1 and _is_complete(waiting[0][0], entry):
                yield waiting.pop(0)
        yield from waiting

    def heading(self, prompt: Entry) -> str:
        return f"{self._columns(prompt)}  {click.style('> ' + _one_line(prompt.row.text), bold=True)}"

    def entry_lines(self, entry: Entry, files: Sequence[FileChange], indent: str = "") -> Iterator[str]:
        columns = indent + self._columns(entry)
        details = [self.file_line(change) for change in files[:_MOST_FILES]]
        if len(files) > _MOST_FILES:
            details[-1] = _dim(f"and {len(files) - _MOST_FILES + 1} more files")
        if not files:
            details += [f"{self._name(each.path)}/ {'made' if each.after else 'removed'}" for each in entry.folders]
        details += [_dim(f"git: {terminal.inert(note)}") for note in entry.git_notes[:_MOST_FILES]]
        if entry.row.unsaved:
            details.append(_styled(f"not saved: {terminal.inert(entry.row.unsaved)}", "bad"))
        words = [_action(entry)]
        if entry.kind in ("edit", "outside") and details:
            words.append(details.pop(0))
        words += _results(entry)
        if self._timeline.is_undone(entry):
            words.append(_dim("(undone)"))
        yield "  ".join(filter(None, [columns, *words]))
        margin = " " * (len(click.unstyle(columns)) + (2 if entry.kind == "outside" else 4))
        for detail in details:
            yield margin + detail

    def _columns(self, entry: Entry) -> str:
        then = time.localtime(entry.row.time)
        when = time.strftime("%H:%M" if then[:3] == self._today else "%b %d %H:%M", then)
        return f"{_styled(entry.key, 'id')}  {_dim(when)}  {_styled(self._who(entry).ljust(7), 'who')}"

    def _who(self, entry: Entry) -> str:
        row = entry.row
        if not row.client:
            return {"outside": "outside", "undo": "user"}.get(entry.kind, "agent")
        # Some clients begin their IDs with the date, so the end tells them apart.
        session = f":{row.session[-_SHORT_SESSION:]}" if row.session in self._interleaved else ""
        return terminal.inert(row.client + session + ("/subagent" if row.agent else ""))

    def _name(self, path: str) -> str:
        """From the current folder, as a shell would take it."""
        timeline = self._timeline
        if os.path.isabs(path) or timeline.cwd == timeline.root:
            return terminal.inert(path)
        return terminal.inert(os.path.relpath(timeline.place(path), timeline.cwd) + "/" * path.endswith("/"))

    def file_line(self, change: FileChange) -> str:
        words = [" -> ".join(map(self._name, change.paths))]
        before, after = change.before, change.after
        if not (before and after):
            words.append(_dim("new" if after else "deleted"))
        elif before.state.mode != after.state.mode:
            words.append(_dim(f"now {stat.filemode(after.state.mode)}"))
        if not any(path in self._timeline.denied for path in change.paths):
            words += _size_of(change)
        return " ".join(words)


def _is_complete(prompt: Entry | None, reached: Entry) -> bool:
    return prompt is None or reached.order <= prompt.order


def _interleaved_sessions(entries: Sequence[Entry]) -> set[str]:
    """The conversations that ran while another of the same client did, and so need more than its name."""
    found: set[str] = set()
    seen: set[str] = set()
    latest: dict[str, str] = {}
    for entry in entries:
        row = entry.row
        if not row.client:
            continue
        previous = latest.get(row.client)
        if previous != row.session:
            if previous is not None and row.session in seen:
                found.update((previous, row.session))
            seen.add(row.session)
            latest[row.client] = row.session
    return found


def _size_of(change: FileChange) -> list[str]:
    sides = [side.state for side in (change.before, change.after) if side]
    if any(state.size > _LARGEST_COUNTED for state in sides):
        return [_dim(f"({sides[-1].size / 1e6:.1f} MB)")]
    try:
        diff = change.diff()
    except OSError:
        return [_dim("(content not saved)")]
    if diff.is_binary:
        return [_dim("(binary)")]
    added, removed = line_counts(diff)
    return [_styled(f"+{added}", "good")] * bool(added) + [_styled(f"-{removed}", "bad")] * bool(removed)


def _action(entry: Entry) -> str:
    text = _one_line(entry.row.text)
    return f"$ {text}" if entry.kind in ("shell", "undo") else text


def _results(entry: Entry) -> list[str]:
    if runs := entry.tests:
        return [_styled(_totals(run), "good" if run.passed else "bad") for run in runs]
    if entry.row.status:
        return [_styled(f"status {entry.row.status}", "bad")]
    return []


def _totals(run: TestRun) -> str:
    counts = [f"{count} {terminal.inert(name)}" for name, count in run.totals.items() if count]
    return ", ".join(counts) or ("passed" if run.passed else "failed")


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    return terminal.inert(line if len(line) <= _LONGEST_TEXT else line[: _LONGEST_TEXT - 3] + "...")


def _styled(text: str, role: str) -> str:
    return click.style(text, fg=_COLOURS[role])


def _dim(text: str) -> str:
    return click.style(text, dim=True)


def summary(entry: Entry) -> str:
    """One plain line."""
    paths = [change.path for change in entry.changes[:3]] if entry.kind in ("edit", "outside") else []
    return _one_line(" ".join([entry.row.text or entry.kind, *paths]))


def as_json(timeline: Timeline, entry: Entry, files: Sequence[FileChange]) -> dict[str, Any]:
    row = entry.row
    return {
        "id": entry.key,
        "kind": entry.kind,
        "text": row.text,
        "files": [path for change in files for path in change.paths],
        "session": row.session,
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(row.time)),
        "client": row.client,
        "prompt": entry.prompt and entry.prompt.key,
        "status": row.status,
        "tests": [{"command": run.command, "passed": run.passed, "totals": run.totals} for run in entry.tests],
        "undone": timeline.is_undone(entry),
    }

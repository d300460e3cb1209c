"""The notes on work that a call has discarded, and on what cannot be taken back."""

from __future__ import annotations

import os
from itertools import islice

from rtk.core.paths import home, inside, upward
from rtk.hooks.call import Call
from rtk.safety import records, stores
from rtk.safety.change import Place
from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.save.checkpoint.losses import Losses, is_edited, worth_looking_at
from rtk.safety.save.checkpoint.scanner import Scanner

_MOST_NAMED = 3
_LARGEST_RECORD = 200_000  # bytes; one of thousands of deletions is not read for the sake of a note


class LossReport:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._lost: list[str] = []
        self._unheld: dict[str, bool] = {}  # changed files that no checkpoint had, each with whether it is gone

    def look_at(self, now: Scanner) -> None:
        """At one of the call's projects, once the call has ended."""
        row = now.database.call(self._call.id)
        if row is None:
            return
        self._call.changed_files |= now.database.latest > row.first
        checkpoint = Checkpoint(now.database, now.root, row, self._call.env, choose=worth_looking_at)
        losses = Losses(checkpoint, None, self._call.env)
        self._lost += map(checkpoint.place, islice(losses.paths(), _MOST_NAMED + 1))
        self._unheld |= {checkpoint.place(path): is_gone for path, is_gone in losses.unheld()}

    def tell(self) -> None:
        call = self._call
        saves = records.files_of(call.id, stores.existing(call.cwd, call.env))
        if self._unheld:
            self._tell_of_unheld(records.Record(call.id, saves))
        if not self._lost and 0 < sum(map(os.path.getsize, saves)) < _LARGEST_RECORD:
            self._lost = self._lost_elsewhere(records.Record(call.id, saves))
        if not self._lost:
            return
        names = self._names(self._lost)
        call.notes.append(f"this call discarded uncommitted work in {names}; to take it back: rtk undo {call.id}")
        if not saves:  # a saver counts its own
            call.events.append(("saved", "checkpoint"))

    def _lost_elsewhere(self, record: records.Record) -> list[str]:
        """What a saver has kept and no checkpoint sees: a dropped stash, or a file in the user's other folders."""
        roots = [each["root"] for each in self._call.record.checkpoints]
        lost = ["a stash" for save in record.git_saves if save.kind == "stashes"]
        for change in record.changes:
            if not (change.is_saved and inside(change.path, home(self._call.env))):
                continue
            is_seen = any(inside(change.path, root) for root in roots) or "/." in change.path
            if not (is_seen or is_edited(change.kept, change.path)):
                lost.append(change.path)
        return list(dict.fromkeys(lost))

    def _tell_of_unheld(self, record: records.Record) -> None:
        """Names the files that no saver has either. One that a saver has counts as discarded if it is gone."""
        saved = {path for save in record.pending for path in save.paths}
        moved = {path for change in record.changes if change.place == Place.MOVED for path in change.paths}
        unsaved = []
        for path, is_gone in self._unheld.items():
            top = next((folder for folder in upward(path) if folder in saved), None)
            if top is None:
                unsaved.append(path)
            elif is_gone and top not in moved:
                self._lost.append(path)
        if unsaved:
            names = self._names(unsaved)
            self._call.notes.append(
                f"this call changed or deleted {names}, which no checkpoint held; rtk cannot take that back"
            )

    def _names(self, paths: list[str]) -> str:
        here = os.path.realpath(self._call.cwd) + "/"
        names = ", ".join(path.removeprefix(here) for path in paths[:_MOST_NAMED])
        shown = "".join(char if char.isprintable() else "?" for char in names)
        return shown + (" and more" if len(paths) > _MOST_NAMED else "")

"""One entry that can be taken back: a shell call, an edit, an outside change or an undo."""

from __future__ import annotations

import copy
import os
from collections.abc import Collection
from functools import cached_property, partial
from typing import TYPE_CHECKING

from rtk.core.paths import upward
from rtk.safety.change import Change
from rtk.safety.records import GitSave, Record, Save
from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.save.checkpoint.coverage import is_in_git_dir
from rtk.safety.save.checkpoint.database import CallRow, Database
from rtk.safety.save.checkpoint.gaps import Gap
from rtk.safety.undo.stack import Stack

if TYPE_CHECKING:
    from rtk.safety.save.journal import Entry

_CLOCK_TICK = 0.02  # seconds by which a file's date can lag


class SavedCall:
    """It has a record from its savers, a row in the checkpoints of its projects, or both."""

    def __init__(self, key: str, stack: Stack | None = None) -> None:
        self.key = key
        self.record = Record(key, [])
        self.joined: list[Record] = []  # written during the call by savers that could not find it
        self.rows: list[tuple[Database, str, CallRow]] = []  # with each one's root
        self.gaps: list[Gap] = []  # for the projects where not even a row could be written
        self.redone: list[tuple[Record, Save]] = []  # saves that a redo has made in the place of its own
        self.rowless_undos: list[Record] = []  # made in a sandbox, which cannot write to a checkpoint
        self._stack = stack or Stack(())
        self._reversed: Collection[str] = ()

    def once_redone(self, undos: Collection[str]) -> SavedCall:
        """The call as it will be when these undos have been taken back."""
        other = copy.copy(self)
        other._reversed = undos
        for cached in ("marks", "checkpoints", "pending"):
            vars(other).pop(cached, None)
        return other

    def as_made(self) -> SavedCall:
        """The call as it was before any undo."""
        return self.once_redone([mark.get("by", "") for mark in self.marks])

    @property
    def records(self) -> list[Record]:
        return [self.record, *self.joined]

    @property
    def _facts(self) -> list[CallRow | Gap]:
        return [*(row for _, _, row in self.rows), *self.gaps]

    @property
    def kind(self) -> str:
        if self.record.is_of_an_undo:
            return "undo"
        return self.rows[0][2].kind if self.rows else "shell"

    @property
    def session(self) -> str:
        """Its conversation, or "" if none is known."""
        sessions = [each.session for each in self._facts] + [each.get("session", "") for each in self.record.commands]
        return next(filter(None, sessions), "")

    @property
    def client(self) -> str:
        clients = [each.client for each in self._facts] + [each.get("client", "") for each in self.record.commands]
        return next(filter(None, clients), "")

    @property
    def command(self) -> str:
        texts = [each.command for each in self._facts[:1]] or [each["text"] for each in self.record.commands]
        texts = list(dict.fromkeys(texts))
        return "; ".join(texts[:3]) + (f" (and {len(texts) - 3} more)" if len(texts) > 3 else "")

    @property
    def time(self) -> float:
        """When it ended, as far as is known."""
        ends = [row.ended if row.outcome == "finished" and row.ended else row.started for _, _, row in self.rows]
        ends += [gap.time for gap in self.gaps]
        return max(ends + [record.span[1] for record in self.records if record.commands], default=0.0)

    @property
    def order(self) -> float:
        orders = [each.order for each in self._facts] + [record.order for record in self.records if record.commands]
        return max(orders, default=0.0)

    @cached_property
    def marks(self) -> list[Entry]:
        return self._stack.marks(self.key, self._reversed)

    @property
    def is_undone(self) -> bool:
        """Wholly."""
        return any("upto" in mark for mark in self.marks)

    def paths(self) -> list[str]:
        """What it changed, without git's own files, and without folders unless there is nothing else."""
        changes = [(each.place(c.path), c) for each in self.checkpoints for c in each.own.values()]
        found = [place for place, c in changes if any(state and not state.is_folder for state in (c.before, c.after))]
        found += [path for save in self.saves for path in save.paths]
        folders = [place for place, _ in changes if "/.git/" not in place]
        return sorted({path for path in found if "/.git/" not in path} or set(folders))

    def changes_git(self) -> bool:
        """More than the index, which many commands rewrite as it was."""
        paths = [path for checkpoint in self.checkpoints for path in checkpoint.own if is_in_git_dir(path)]
        in_git = [save for save in self.saves if isinstance(save, GitSave)]
        refs = any(save.kind in ("stashes", "refs") or save.entry.get("after", {}).get("refs") for save in in_git)
        return refs or any(not path.endswith("/index") for path in paths)

    @property
    def has_changes(self) -> bool:
        """That are saved, and not taken back."""
        return bool(self.saves) or any(checkpoint.own for checkpoint in self.checkpoints)

    @cached_property
    def checkpoints(self) -> list[Checkpoint]:
        saved = [path for record in self.records for change in record.all_changes for path in change.paths]
        found = []
        for database, root, row in self.rows:
            since = max((mark.get("upto", {}).get(database.name, 0) for mark in self.marks), default=0)
            found.append(
                checkpoint := Checkpoint(database, root, row, os.environ, saved, since, partial(self._not_undos, root))
            )
            for path in (path for mark in self.marks for path in mark.get("paths", {}).get(database.name, ())):
                for changes in (checkpoint.own, checkpoint.others, checkpoint.unsure, checkpoint.unexpected):
                    changes.pop(path, None)
        return found

    def _not_undos(self, root: str, changes: list[Change]) -> list[Change]:
        """The next scan has taken the work of a rowless undo for this entry's."""
        for record in self.rowless_undos if self.kind in ("shell", "outside") else ():
            changes = _without_work_of(record, root, changes)
        return changes

    @property
    def saves(self) -> list[Save]:
        return [save for _, save in self.pending]

    @property
    def changes(self) -> list[Change]:
        """Those of its savers."""
        return [save for save in self.saves if isinstance(save, Change)]

    @cached_property
    def pending(self) -> list[tuple[Record, Save]]:
        """What its savers have noted and is left to take back, oldest first."""
        found = [(record, save) for record in self.records for save in record.pending]
        found.sort(key=lambda pair: pair[1].time)
        found += self.redone
        if self.is_undone:  # only a background job can have saved more since
            undone_at = max(mark["time"] for mark in self.marks if "upto" in mark)
            return [(record, save) for record, save in found if save.time > undone_at]
        return found


def _without_work_of(undo: Record, root: str, changes: list[Change]) -> list[Change]:
    start, end = undo.span
    meanwhile = [change for change in changes if start - _CLOCK_TICK <= change.time <= end]
    if not meanwhile:
        return changes
    written = {path for change in undo.made_changes for path in change.paths}
    theirs = {change for change in meanwhile if not written.isdisjoint(upward(os.path.join(root, change.path)))}
    if undo.of_kind("refs", "index", "stashes"):
        theirs.update(change for change in meanwhile if is_in_git_dir(change.path))
    return [change for change in changes if change not in theirs]

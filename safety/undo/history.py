"""The calls that can be taken back. Each has a record from its savers, a checkpoint, or both."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from functools import cached_property

from rtk.core.paths import home, inside, project_root, repository_root, upward
from rtk.safety import project, records, stores
from rtk.safety.change import Change
from rtk.safety.records import GitSave, Record, Save
from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.save.checkpoint.coverage import is_in_git_dir
from rtk.safety.save.checkpoint.database import CallRow, Database

CHECKPOINT = "checkpoint"
"""What an `undone` entry is `of` when it is no saver's entry. It has the `paths` taken back, or `upto` by database."""


class SavedCall:
    def __init__(self, key: str) -> None:
        self.key = key
        self.record = Record(key, [])
        self.joined: list[Record] = []  # written during the call by savers that could not find it
        self.rows: list[tuple[Database, str, CallRow]] = []  # with each one's root

    @property
    def records(self) -> list[Record]:
        return [self.record, *self.joined]

    @property
    def command(self) -> str:
        texts = [row.command for _, _, row in self.rows[:1]] or [each["text"] for each in self.record.commands]
        texts = list(dict.fromkeys(texts))
        return "; ".join(texts[:3]) + (f" (and {len(texts) - 3} more)" if len(texts) > 3 else "")

    @property
    def time(self) -> float:
        """When it ended, as far as is known."""
        ends = [row.ended if row.outcome == "finished" and row.ended else row.started for _, _, row in self.rows]
        return max(ends + [record.span[1] for record in self.records if record.commands], default=0.0)

    @property
    def was_undone(self) -> bool:
        return any(record.of_kind("undone") for record in self.records)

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

    @cached_property
    def checkpoints(self) -> list[Checkpoint]:
        marks = [entry for entry in self.record.of_kind("undone") if entry["of"] == CHECKPOINT]
        saved = [path for record in self.records for change in record.all_changes for path in change.paths]
        found = []
        for database, root, row in self.rows:
            since = max((mark.get("upto", {}).get(database.name, 0) for mark in marks), default=0)
            found.append(checkpoint := Checkpoint(database, root, row, os.environ, saved, since))
            for path in (path for mark in marks for path in mark.get("paths", {}).get(database.name, ())):
                checkpoint.own.pop(path, None)
                checkpoint.others.pop(path, None)
                checkpoint.unsure.pop(path, None)
        return found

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
        undone_at = max((entry["time"] for entry in self.record.of_kind("undone") if "upto" in entry), default=0)
        found = [(record, save) for record in self.records for save in record.pending if save.time > undone_at]
        return sorted(found, key=lambda pair: pair[1].time)


class History:
    """As seen from `cwd`."""

    def __init__(self, cwd: str) -> None:
        self._in_repository = repository_root(cwd) not in (None, home())
        self.cwd, self.root = cwd, project_root(cwd) if self._in_repository else cwd
        self._nearby = {project.identity(folder): folder for folder in upward(cwd)}
        self.stores = stores.existing(cwd)
        self.databases = dict(self._databases())

    def close(self) -> None:
        for database in self.databases:
            database.close()

    def _databases(self) -> Iterator[tuple[Database, str]]:
        for name in stores.checkpoint_names(os.environ):
            try:
                database = Database(name, os.environ)
                if root := database.setting("root"):
                    yield database, self._where_now(root, identity_of(database))
            except (OSError, sqlite3.Error):  # being made or deleted just now, or damaged
                continue

    def _where_now(self, root: str, identity: str) -> str:
        renamed = project.is_unique(identity) and identity in self._nearby and project.identity(root) != identity
        return self._nearby[identity] if renamed else root

    def is_here(self, root: str) -> bool:
        """HOME holds many projects, and is none of them. A linked worktree is a project of its own."""
        if root == self.root:
            return True
        if inside(root, self.root):
            return not inside(home(), self.root) and "/worktrees/" not in project.git_dir(root)
        return bool(root) and inside(self.cwd, root) and not self._in_repository and not inside(home(), root)

    def belongs_here(self, call: SavedCall) -> bool:
        roots = [root for database, root, _ in call.rows if project.identity(root) == identity_of(database)]
        for command in call.record.commands:
            root = command.get("root") or project_root(command["cwd"])
            linked = "/worktrees/" in project.git_dir(root) and not call.rows
            roots += [root, *([] if linked else command["origins"])]
        return any(map(self.is_here, roots)) or self._reached_from_above(call) or self._only_changed_here(call)

    def _only_changed_here(self, call: SavedCall) -> bool:
        """A call in another folder that named files of this repository."""
        saved = [path for change in call.changes for path in change.paths] if self._in_repository else []
        here = bool(saved) and all(repository_root(os.path.dirname(path)) == self.root for path in saved)
        return here and not any(checkpoint.own for checkpoint in call.checkpoints)

    def _reached_from_above(self, call: SavedCall) -> bool:
        """A call in a folder of several repositories, or in a superproject, that changed something in this one."""
        return any(inside(self.root, root) for _, root, _ in call.rows) and any(
            inside(checkpoint.place(path), self.root) for checkpoint in call.checkpoints for path in checkpoint.own
        )

    def calls(self) -> list[SavedCall]:
        """Newest first."""
        found: dict[str, SavedCall] = {}
        for database, root in self.databases.items():
            for row in database.calls("kind = 'shell'"):
                found.setdefault(row.key, SavedCall(row.key)).rows.append((database, root, row))
        checkpointed = list(found.values())
        for record in records.every(self.stores):
            for command in record.commands:
                if (old := command.get("root")) and (new := self._where_now(old, command["identity"])) != old:
                    record.relocate(old, new)
            if record.key not in found and (owner := _call_around(record, checkpointed)):
                owner.joined.append(record)
            else:
                found.setdefault(record.key, SavedCall(record.key)).record = record
        return sorted(
            (call for call in found.values() if call.rows or call.record.entries), key=lambda call: -call.time
        )


def identity_of(database: Database) -> str:
    return "-".join(database.name.split("-")[:2])


def _call_around(record: Record, calls: list[SavedCall]) -> SavedCall | None:
    """The one finished call of that project within which the record was written."""
    if record.is_of_an_undo or not record.commands:
        return None
    (start, end), folders = record.span, [record.commands[0]["cwd"], *record.commands[0]["origins"]]
    around = [
        call
        for call in calls
        for _, root, row in call.rows[:1]
        if row.outcome == "finished" and row.started <= start and end <= (row.ended or 0)
        if any(inside(folder, root) for folder in folders)
    ]
    return around[0] if len(around) == 1 else None

"""The calls that can be taken back. They are found in every store and every checkpoint."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Iterator
from functools import cached_property

from rtk.core import git_files
from rtk.core.paths import home, inside, project_root, repository_root, upward
from rtk.safety import project, records, stores
from rtk.safety.records import Record
from rtk.safety.save.checkpoint import gaps
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.undo.saved_call import SavedCall
from rtk.safety.undo.stack import Stack

_LONGEST_OPEN = 3600  # seconds
_MAY_HAVE_UNSEEN_CHANGES = """kind = 'shell' AND last IS NULL
    AND (started > ? OR seq = (SELECT max(seq) FROM entries WHERE kind = 'shell'))"""


class History:
    """As seen from `cwd`."""

    def __init__(self, cwd: str) -> None:
        self._in_repository = repository_root(cwd) not in (None, home())
        self.cwd, self.root = cwd, project_root(cwd) if self._in_repository else cwd
        self._above = {project.identity(folder): folder for folder in upward(cwd)}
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
        if not project.is_unique(identity) or project.is_same(project.identity(root), identity):
            return root
        return next((folder for now, folder in self._above.items() if project.is_same(now, identity)), root)

    def is_here(self, root: str) -> bool:
        """HOME holds many projects, and is none of them. A linked worktree is a project of its own."""
        if root == self.root:
            return True
        if inside(root, self.root):
            return not inside(home(), self.root) and "/worktrees/" not in git_files.git_dir(root)
        return bool(root) and inside(self.cwd, root) and not self._in_repository and not inside(home(), root)

    @property
    def nearby(self) -> dict[Database, str]:
        """The checkpoints of this project, with their roots."""
        return {each: root for each, root in self.databases.items() if self.is_here(root) and _is_at(each, root)}

    def bring_up_to_date(self, always: bool) -> None:
        """A call that has not reported its end is known only by what the project is now. Else no scan is needed."""
        for database, root in self.nearby.items():
            if always or any(database.calls(_MAY_HAVE_UNSEEN_CHANGES, time.time() - _LONGEST_OPEN)):
                from rtk.safety.save.checkpoint import manual  # it imports the scanner

                manual.bring_up_to_date(database, root)

    def belongs_here(self, call: SavedCall) -> bool:
        roots = [root for database, root, _ in call.rows if _is_at(database, root)]
        roots += [gap.root for gap in call.gaps]
        for command in call.record.commands:
            root = command.get("root") or project_root(command["cwd"])
            linked = "/worktrees/" in git_files.git_dir(root) and not call.rows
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

    @cached_property
    def records(self) -> list[Record]:
        found = records.every(self.stores)
        for record in found:
            self.relocate(record)
        return found

    def relocate(self, record: Record) -> None:
        """Follow a project that has been renamed."""
        for command in record.commands:
            if (old := command.get("root")) and (new := self._where_now(old, command["identity"])) != old:
                record.relocate(old, new)

    @cached_property
    def stack(self) -> Stack:
        return Stack(self.records)

    def calls(self) -> list[SavedCall]:
        """Of every kind and every project, newest first."""
        found: dict[str, SavedCall] = {}

        def call(key: str) -> SavedCall:
            return found.get(key) or found.setdefault(key, SavedCall(key, self.stack))

        for database, root in self.databases.items():
            for row in database.calls():
                call(row.key).rows.append((database, root, row))
        shell_calls = [each for each in found.values() if each.kind == "shell"]
        for gap in gaps.listed(os.environ):
            call(gap.key).gaps.append(gap)
        for record in self.records:
            if record.key not in found and (owner := _call_around(record, shell_calls)):
                owner.joined.append(record)
            elif record.entries:
                call(record.key).record = record
        for record in sorted(self.records, key=lambda record: record.order):
            for save in record.pending:
                if save.redoes in found:
                    found[save.redoes].redone.append((record, save))
        rowless_undos = [each.record for each in found.values() if not each.rows and each.kind == "undo"]
        for each in found.values():
            each.rowless_undos = rowless_undos
        return sorted(found.values(), key=lambda each: -each.order)


def identity_of(database: Database) -> str:
    return "-".join(database.name.split("-")[:2])


def _is_at(database: Database, root: str) -> bool:
    return project.is_same(project.identity(root), identity_of(database))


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

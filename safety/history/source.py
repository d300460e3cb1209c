"""A checkpoint's database, as the history reads it."""

from __future__ import annotations

import os

from rtk.safety.change import Change
from rtk.safety.save.checkpoint.coverage import Coverage
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.save.checkpoint.restless import is_restless

_MOST_FOR_A_SERVER = 100  # changes in one entry; a checkout has more, and is not worth the checks
_LATEST_JUDGED = 3


class Source:
    """`root` is the folder that the database's paths start from."""

    def __init__(self, database: Database, root: str) -> None:
        self.database, self.root = database, root
        self._coverage = Coverage(root, os.environ)
        self._restless: dict[str, bool] = {}

    def changes_by(self, seq: int, kind: str, command: str) -> list[Change]:
        """Without the ignored files that a server or an editor keeps rewriting."""
        changes = self.database.changes_by(seq)
        if kind not in ("shell", "outside") or len(changes) > _MOST_FOR_A_SERVER:
            return changes
        return [change for change in changes if not self._is_noise(change, kind, command)]

    def _is_noise(self, change: Change, kind: str, command: str) -> bool:
        if change.after is None or os.path.basename(change.path) in command or not self._is_restless(change.path):
            return False
        return kind == "outside" or is_restless(self.database, self._coverage, change)

    def _is_restless(self, path: str) -> bool:
        if path not in self._restless:
            is_ignored = not os.path.isabs(path) and self._coverage.ignores(path)
            latest = self.database.changes_of(path)[-_LATEST_JUDGED:] if is_ignored else []
            self._restless[path] = any(is_restless(self.database, self._coverage, change) for change in latest)
        return self._restless[path]

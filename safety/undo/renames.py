"""Which files were renamed, by a call or after it."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.safety.change import Change
from rtk.safety.history.files import FileChange, Side, net, with_renames
from rtk.safety.save.checkpoint.coverage import is_in_git_dir
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.save.checkpoint.state import State


def among(database: Database, changes: Iterable[Change]) -> dict[str, str]:
    """The new path for each old one."""

    def side(state: State | None) -> Side | None:
        return Side(state, database) if state and not state.is_folder else None

    files = (each for each in changes if not is_in_git_dir(each.path))
    paired = with_renames(net(FileChange(each.path, side(each.before), side(each.after)) for each in files))
    return {each.old_path: each.path for each in paired if each.old_path}


class LaterNames:
    """Follows files through the entries that came after a change."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._by_entry: dict[int, dict[str, str]] = {}

    def of(self, change: Change) -> str:
        """The file's path now, or "" if it was deleted."""
        path, since = change.path, change.id
        while path:
            removals = (each.id for each in self._database.changes_of(path) if each.id > since and not each.after)
            since = next(removals, 0)
            if not since:
                break
            path = self._renames_by(self._database.owner_of(since)).get(path, "")
        return path

    def _renames_by(self, entry: int) -> dict[str, str]:
        if entry not in self._by_entry:
            self._by_entry[entry] = among(self._database, self._database.changes_by(entry))
        return self._by_entry[entry]

"""One part of an undo. All parts are checked before any is carried out."""

from __future__ import annotations

from collections.abc import Collection
from typing import Literal, NamedTuple

from rtk.core.paths import upward
from rtk.safety.undo.open_files import OpenFiles
from rtk.safety.undo.pathspec import Pathspecs
from rtk.safety.undo.planned import PlannedProject
from rtk.safety.undo.restorer import Restorer

CHANGED_SINCE = "has changed since"

Verb = Literal["restore", "merge", "remove", "lack", "leave"]


class Effect(NamedTuple):
    """`subject` is an absolute path, or words such as `branch main`.

    `lack` says why it cannot be restored, and `leave` why it is not this undo's to touch.
    """

    verb: Verb
    subject: str
    reason: str = ""


class Conflict(NamedTuple):
    """With `stops_all`, the rest cannot be taken back without it either."""

    subject: str
    reason: str
    stops_all: bool = False


class Scope(NamedTuple):
    """What a plan is to take back, and what it knows so far. `spared` are the subjects of conflicts that it skips."""

    only: Pathspecs
    spared: Collection[str]
    force: bool
    project: PlannedProject
    open_files: OpenFiles
    scratch: str

    def has(self, path: str) -> bool:
        is_spared = bool(self.spared) and any(folder in self.spared for folder in upward(path))
        return not is_spared and self.only.matches(path)


class UndoStep:
    def effects(self) -> list[Effect]:
        return []

    def conflicts(self, project: PlannedProject) -> list[Conflict]:
        """What carrying it out would take from later work, or from someone else's."""
        return []

    def foresee(self, project: PlannedProject) -> None:
        """Note its result, so that the steps for earlier calls are checked against that."""

    def paths(self) -> list[str]:
        """The files and folders that it may write."""
        return []

    def carry_out(self, restorer: Restorer) -> None:
        """Raises OSError or CannotSave, also if the result is not what it should be. It can be repeated."""
        raise NotImplementedError

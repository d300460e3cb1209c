"""One part of an undo. All parts are checked before any is carried out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from rtk.core.paths import inside
from rtk.safety.undo.restorer import Restorer

CHANGED_SINCE = "has changed since"


class Effect(NamedTuple):
    """`subject` is an absolute path, or words such as `branch main`. `lack` says why it cannot be restored."""

    verb: Literal["restore", "remove", "lack"]
    subject: str
    reason: str = ""


class Conflict(NamedTuple):
    subject: str
    reason: str


class UndoStep(Protocol):
    def effects(self) -> list[Effect]: ...

    def conflicts(self) -> list[Conflict]:
        """What carrying it out would take from later work, or from someone else's."""

    def carry_out(self, restorer: Restorer) -> None:
        """Raises OSError or CannotSave, also if the result is not what it should be. It can be repeated."""


def is_chosen(path: str, only: Sequence[str]) -> bool:
    return not only or any(inside(path, chosen) for chosen in only)

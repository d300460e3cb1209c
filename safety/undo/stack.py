"""Which entries are taken back now. Undo and redo form a stack: a redo makes the calls of an undo stand again."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

from rtk.safety import records, stores
from rtk.safety.records import Record

if TYPE_CHECKING:
    from rtk.safety.save.journal import Entry

CHECKPOINT = "checkpoint"
"""What an `undone` entry is `of` when it marks no single save. It is `by` an undo, and has either the `paths` that
were taken back, or for a whole call the change `upto` which, by database."""


class Request(NamedTuple):
    """What an undo was asked to take back. `words` are its pathspecs, as typed in `cwd`."""

    keys: list[str]
    is_redo: bool = False
    words: tuple[str, ...] = ()
    cwd: str = "/"


class Stack:
    def __init__(self, found: Iterable[Record]) -> None:
        self._records = {record.key: record for record in found}

    @classmethod
    def load(cls, cwd: str) -> Stack:
        return cls(records.every(stores.existing(cwd)))

    def request(self, key: str) -> Request | None:
        """None for a call, and for an undo of an earlier release."""
        notes = self._records[key].of_kind("request") if key in self._records else []
        if not notes:
            return None
        return Request(notes[0]["keys"], notes[0]["is_redo"], tuple(notes[0]["words"]), notes[0]["cwd"])

    def marks(self, key: str, without: Collection[str] = ()) -> list[Entry]:
        """What undos have taken back of this entry, apart from those that were redone and those in `without`."""
        written = self._records[key].of_kind("undone") if key in self._records else []
        marks = [mark for mark in written if mark["of"] == CHECKPOINT and mark.get("by", "") not in without]
        return [mark for mark in marks if not self.is_undone(mark.get("by", ""), [*without, key])]

    def is_undone(self, key: str, without: Collection[str] = ()) -> bool:
        """Wholly."""
        return any("upto" in mark for mark in self.marks(key, without))

    def undone_keys(self) -> set[str]:
        return set(filter(self.is_undone, self._records))

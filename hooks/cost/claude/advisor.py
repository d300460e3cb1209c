"""The advice for Claude Code: which pieces are shown, and what those that were applied have done."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass

from rtk.hooks.cost.bill import Bill, Part
from rtk.hooks.cost.claude.applied import Applied
from rtk.hooks.cost.claude.batch import Batch
from rtk.hooks.cost.claude.cache import Cache
from rtk.hooks.cost.claude.compact import Compact
from rtk.hooks.cost.claude.piece import Advice, Piece
from rtk.hooks.cost.claude.prefix import Prefix
from rtk.hooks.cost.claude.settings import Settings
from rtk.hooks.cost.meter import Charge
from rtk.hooks.cost.usage import Thread

PIECES: dict[str, type[Piece]] = {piece.name: piece for piece in (Cache, Compact, Prefix, Batch)}
_LEAST_SAVING = 0.01


@dataclass
class Effect:
    """`saved` is a share of what the requests since `time` would have cost without the change. It can be negative."""

    name: str
    time: float
    requests: int
    saved: float


class Advisor:
    def __init__(self, applied: dict[str, Applied]) -> None:
        settings = Settings()
        self._pieces = []
        for name, piece in PIECES.items():
            record = applied.get(name)
            self._pieces.append(piece(settings, record.time, record.basis) if record else piece(settings, 0, None))
        self._applied = [piece for piece in self._pieces if piece.applied_at]
        self._since: dict[str, Part] = defaultdict(Part)
        self.version = ""  # that of the newest request
        self._newest = 0.0

    def add(self, charge: Charge) -> None:
        if charge.thread.version and charge.request.time >= self._newest:
            self.version, self._newest = charge.thread.version, charge.request.time
        for piece in self._pieces:
            piece.add(charge)
        for piece in self._applied:
            if piece.is_after_change(charge):
                self._since[piece.name].add(charge.total)

    def close(self, thread: Thread) -> None:
        for piece in self._pieces:
            piece.close(thread)

    def advice(self, bill: Bill) -> list[Advice]:
        """The best first."""
        version = tuple(map(int, re.findall(r"[0-9]{1,9}", self.version)[:3]))
        usable = [piece for piece in self._pieces if not version or version >= piece.least_version]
        found = filter(None, (piece.advice(bill) for piece in usable))
        return sorted((each for each in found if each.saves >= _LEAST_SAVING), key=lambda each: -each.saves)

    def effects(self) -> list[Effect]:
        found = []
        for piece in self._applied:
            since = self._since[piece.name]
            without = since.cost + piece.effect
            saved = piece.effect / without if without > 0 else 0
            found.append(Effect(piece.name, piece.applied_at, since.requests, saved))
        return found

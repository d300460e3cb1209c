"""What each piece of advice provides."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from rtk.hooks.cost.bill import Bill
from rtk.hooks.cost.claude.settings import Settings
from rtk.hooks.cost.meter import Charge
from rtk.hooks.cost.usage import Thread


@dataclass
class Edit:
    """What `--apply` writes: a setting, tools to deny, or a file of instructions."""

    key: str = ""
    value: object = None
    deny: list[str] = field(default_factory=list)
    instruction: str = ""
    basis: Any = None  # what the piece needs to price the old way later on


@dataclass
class Advice:
    """`saves` and `at_best` are shares of the bill. `caveat` is its assumption and its price."""

    name: str
    saves: float
    action: str
    caveat: str
    edit: Edit | None
    at_best: float | None = None
    is_ceiling: bool = False
    items: dict[str, float] = field(default_factory=dict)  # the share of each thing that it names


class Piece:
    """Replays every request under another setting. If it was applied at `applied_at`, also under the earlier one."""

    name = ""
    least_version: tuple[int, ...] = ()  # of the client

    def __init__(self, settings: Settings, applied_at: float, basis: Any) -> None:
        self.settings, self.applied_at, self.basis = settings, applied_at, basis
        self.effect = 0.0  # what the applied change has saved
        self.prepare()

    def prepare(self) -> None:
        """Set up the piece's own sums."""

    def is_after_change(self, charge: Charge) -> bool:
        return charge.counts and 0 < self.applied_at <= charge.request.time

    def add(self, charge: Charge) -> None:
        raise NotImplementedError

    def close(self, thread: Thread) -> None:
        """It has no more requests."""

    def advice(self, bill: Bill) -> Advice | None:
        raise NotImplementedError

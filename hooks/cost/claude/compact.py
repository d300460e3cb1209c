"""`compact`: with a smaller window each request rereads less, and there are more compactions to pay for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from rtk.hooks.cost.bill import Bill
from rtk.hooks.cost.claude.piece import Advice, Edit, Piece
from rtk.hooks.cost.meter import Charge
from rtk.hooks.cost.prices import plain_name
from rtk.hooks.cost.usage import Thread

_KEY = "autoCompactWindow"
_OUTRANKING = ("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "DISABLE_AUTO_COMPACT", "DISABLE_COMPACT")
_WINDOWS = (400_000, 300_000, 200_000)
_MARGIN = 33_000  # the client compacts this far below the window
_SUMMARY_OUTPUT, _TURN_OUTPUT = 8000, 300
_LEAST_GAIN = 1.3  # no context is compacted that is not this many times what would be left


class Aftermath(NamedTuple):
    """What follows a compaction: the tokens of the summary and of what is read again, and the turns that this takes."""

    summary: int
    reread: int
    turns: int


MILD, HARSH = Aftermath(15_000, 10_000, 3), Aftermath(25_000, 40_000, 15)


def _compaction_cost(charge: Charge, before: float, after: float, turns: int) -> float:
    price = charge.price
    summarising = before * price.cache_read + _SUMMARY_OUTPUT * price.output
    return summarising + after * charge.write_price + turns * (after * price.cache_read + _TURN_OUTPUT * price.output)


@dataclass(slots=True)
class _Sooner:
    """One thread under a smaller window."""

    window: int
    aftermath: Aftermath
    cut: float = 0  # tokens that its context lacks

    def gain(self, charge: Charge) -> float:
        if charge.restarts or not charge.previous:
            self.cut = 0
            return 0
        context = charge.previous.tokens.context
        left = charge.prefix + self.aftermath.summary + self.aftermath.reread
        cost = 0.0
        if context - self.cut > max(self.window - _MARGIN, left * _LEAST_GAIN):
            cost = _compaction_cost(charge, context - self.cut, left, self.aftermath.turns)
            self.cut = context - left
        self.cut = min(self.cut, charge.request.tokens.context - charge.prefix)
        return self.cut * charge.old_price - cost


@dataclass(slots=True)
class _Later:
    """One thread that ran with the smaller window, under the earlier one."""

    window: int
    earlier_window: int
    kept: float = 0  # tokens that its context has in addition; below 0 after a compaction of its own

    def loss(self, charge: Charge) -> float:
        if not charge.previous:
            return 0
        before, after = charge.previous.tokens.context, charge.request.tokens.context
        if not charge.restarts:
            return self._compacts_too(charge, before) + self.kept * charge.old_price
        was_forced = before > self.window - 2 * _MARGIN
        if not was_forced:  # the user would have asked for it anyway
            self.kept = 0
            return 0
        self.kept = max(0, self.kept + before - after - MILD.reread)
        avoided = _compaction_cost(charge, before, after - charge.prefix, MILD.turns)
        return self.kept * charge.price.cache_read - avoided

    def _compacts_too(self, charge: Charge, context: int) -> float:
        """The cost of the compaction that the earlier window would have forced by now, if any."""
        size = context + self.kept
        if not self.kept or size <= self.earlier_window - _MARGIN:
            return 0
        left = charge.prefix + MILD.summary + MILD.reread
        self.kept = left - context
        return _compaction_cost(charge, size, left, MILD.turns)


class Compact(Piece):
    name, least_version = "compact", (2, 1, 92)

    def prepare(self) -> None:
        chosen = self.settings.get(_KEY)
        self._chosen = chosen if isinstance(chosen, int) else 0
        windows = {*_WINDOWS, self._chosen} - {0}
        self._gains = {(window, aftermath): 0.0 for window in windows for aftermath in (MILD, HARSH)}
        self._sooner: dict[Thread, list[_Sooner]] = {}
        self._later: dict[Thread, _Later] = {}
        self._largest = 0
        by_model = self.settings.table("modelSettings").items()
        self._own_window = {plain_name(model) for model, row in by_model if isinstance(row, dict) and _KEY in row}

    def add(self, charge: Charge) -> None:
        thread, context = charge.thread, charge.request.tokens.context
        if self._own_window and plain_name(charge.request.model) in self._own_window:
            return
        self._largest = max(self._largest, context)
        if context > min(_WINDOWS) - _MARGIN and thread not in self._sooner:
            self._sooner[thread] = [_Sooner(*case) for case in self._gains]
        for replay in self._sooner.get(thread, ()):
            self._gains[replay.window, replay.aftermath] += replay.gain(charge) * charge.counts
        if self.is_after_change(charge):
            self.effect += self._later.setdefault(thread, _Later(*self.basis)).loss(charge)

    def close(self, thread: Thread) -> None:
        self._sooner.pop(thread, None)
        self._later.pop(thread, None)

    def advice(self, bill: Bill) -> Advice | None:
        is_off = self.settings.get("autoCompactEnabled") is False
        if is_off or self.settings.is_managed(_KEY) or self.settings.has_variable(*_OUTRANKING):
            return None
        earlier = self._chosen or self._largest + _MARGIN
        smaller = [window for window in _WINDOWS if window < earlier]
        if not smaller:
            return None

        def saves(window: int, aftermath: Aftermath) -> float:
            """Beyond what the user's present window would have saved on requests from before it was set."""
            return bill.share(self._gains[window, aftermath] - self._gains.get((self._chosen, aftermath), 0))

        window = max(smaller, key=lambda window: saves(window, HARSH))
        least, most = sorted(saves(window, aftermath) for aftermath in (HARSH, MILD))
        caveat = (
            f"assumes that {MILD.reread:,} to {HARSH.reread:,} tokens are read again after each compaction; "
            "lost detail is not priced"
        )
        edit = Edit(_KEY, window, basis=[window, earlier])
        return Advice(self.name, least, f"set {_KEY} to {window}", caveat, edit, at_best=most)

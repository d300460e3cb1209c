"""Sharing out what the client shows, so that what matters less cannot crowd out what matters more."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rtk.filters.contract import Run
from rtk.filters.shapes.text import clipped, plural
from rtk.filters.shapes.trouble import with_errors

_USABLE = 0.9  # of the limit; totals, pointers and lines that no parser knows need the rest
_ALWAYS_LEFT = 0.15  # so that the last tool of a script still gets a word in


def size(lines: Iterable[str]) -> int:
    return sum(len(line) + 1 for line in lines)


def gap(count: int) -> str:
    return f"[{plural(count, 'line')} cut]"


def space_left(run: Run) -> int:
    """Characters that failures and findings may still take."""
    return int(max(run.limit * _USABLE - run.spent, run.limit * _ALWAYS_LEFT))


def spend(run: Run, lines: list[str]) -> list[str]:
    run.spent += size(lines)
    return lines


def fair_shares(wanted: Sequence[int], space: int) -> list[int]:
    """The small get all that they want, and the large share the rest equally."""
    shares = list(wanted)
    for served, at in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        shares[at] = min(wanted[at], max(space, 0) // (len(wanted) - served))
        space -= shares[at]
    return shares


def shortened(lines: list[str], run: Run, head: int = 50, tail: int = 25) -> list[str]:
    if run.fits or len(lines) <= head + tail + 10:
        return lines
    middle = lines[head:-tail]
    return [*lines[:head], *run.cut(middle, with_errors(f"{len(middle)} more lines", middle)), *lines[-tail:]]


def within(lines: list[str], space: int, essential: str = "") -> list[str]:
    """The start, the end and the line that holds `essential`. The caller has stored the whole."""
    if size(lines) <= space:
        return lines
    lines = [clipped(line, max(space // 4, 120)) for line in lines]
    kept = {0, next((at for at, line in enumerate(lines) if essential[:100] in line), 0)}
    space -= size(lines[at] for at in kept)
    for places, share in ((range(len(lines) - 1, 0, -1), space // 3), (range(len(lines)), space)):
        share = min(share, space)
        for at in places:
            cost = 0 if at in kept else len(lines[at]) + 1
            if cost > share:
                break
            kept.add(at)
            share, space = share - cost, space - cost
    shown: list[str] = []
    for before, at in zip([-1, *sorted(kept)], [*sorted(kept), len(lines)], strict=True):
        shown += [f" {gap(at - before - 1)}"] * (at - before > 1) + lines[at : at + 1]
    return shown


class Allowance:
    """A share of the limit for lines of lesser worth, such as warnings or what passing tests print."""

    __slots__ = ("_characters", "_run", "_what")

    def __init__(self, run: Run, share: float, what: str) -> None:
        self._run, self._characters, self._what = run, int(run.limit * share), what

    def fit(self, lines: list[str]) -> list[str]:
        """The lines for which there still is space, and a pointer to the rest."""
        shown = 0
        while shown < len(lines) and (self._characters > 0 or self._run.fits):
            self._characters -= len(lines[shown]) + 1
            shown += 1
        rest = lines[shown:]
        what = with_errors(f"{len(rest)} more lines {self._what}", rest)
        return spend(self._run, lines[:shown]) + self._run.cut(rest, what)

"""A test run inside another: a test ran a runner itself, and printed its output or failed with it.

Such lines get a mark in front, so that neither a parser nor the reader takes them for the outer run's.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

from rtk.filters.contract import Pattern

MARK = "» "

Span = tuple[int, int]
"""The indices of the first and the last line."""


def matching(pattern: Pattern, lines: Sequence[str]) -> Iterator[int]:
    """The indices of the lines that match, without a loop in Python over the others."""
    return compress(range(len(lines)), map(pattern.match, lines))


def mark(buffer: list[str], start: int, spans: Sequence[Span]) -> None:
    """`spans` count from `start`, and may lie inside each other."""
    done = start
    for first, last in sorted(spans):
        for at in range(max(done, start + first), start + last + 1):
            buffer[at] = buffer[at] and MARK + buffer[at]
        done = max(done, start + last + 1)


def by_counts(events: Iterable[tuple[Span, int | None]]) -> list[Span]:
    """For a runner without a first line. An event is a failure, or totals with the number of failures that they count.

    Totals that count only some of the failures above them are quoted, if later totals count the rest.
    """
    spans: list[Span] = []
    doubtful: list[Span] = []
    failures: list[int] = []
    for (first, last), counted in events:
        if counted is None:
            failures.append(first)
        elif counted < len(failures):
            doubtful.append((failures[-counted] if counted else first, last))
            del failures[len(failures) - counted :]
        else:
            spans += doubtful if counted == len(failures) else []
            doubtful, failures = [], []
    return spans


class _Open:
    """A run whose end has not come."""

    __slots__ = ("failing", "headed", "inner", "start")

    def __init__(self, start: int, headed: bool = False) -> None:
        self.start, self.headed = start, headed
        self.failing = False
        self.inner: list[Span] = []


class Outline:
    """The lines by which a runner's runs pair up like brackets. A run is quoted if one around it ends later.

    first, last: what a run begins and ends with.
    failing: a line after which the run cannot end as `green`. Totals that do so anyway are quoted.
    progress: begins a quiet run, which has no `first`. It never follows `failing` in the same run.
    quiet: the `last` of such a run. In a run that had a `first`, it is quoted.
    """

    def __init__(
        self, first: str, last: str, failing: str = "", green: str = "", progress: str = "", quiet: str = ""
    ) -> None:
        self._first, self._last, self._failing, self._green, self._progress, self._quiet = (
            Pattern(source or "(?!)") for source in (first, last, failing, green, progress, quiet)
        )
        self._any = Pattern("|".join(f"(?:{source})" for source in (first, last, failing, progress) if source))

    def quoted(self, lines: Sequence[str], inside: bool) -> list[Span]:
        """`inside`: a run may have begun before these lines."""
        spans: list[Span] = []
        runs = [_Open(-1)] if inside else []
        for at in matching(self._any, lines):
            if not self._last.match(lines[at]):
                self._go_on(runs, lines[at], at)
            elif runs and self._is_anothers(runs[-1], lines[at]):
                runs[-1].inner.append((at, at))
            elif runs:
                ended = runs.pop()
                spans += ended.inner
                if runs:
                    runs[-1].inner.append((ended.start, at))
        return spans

    def _go_on(self, runs: list[_Open], line: str, at: int) -> None:
        if self._first.match(line):
            runs.append(_Open(at, headed=True))
        elif not runs or (runs[-1].failing and self._progress.match(line)):
            runs.append(_Open(at))
        runs[-1].failing |= bool(self._failing.match(line))

    def _is_anothers(self, run: _Open, totals: str) -> bool:
        return bool((run.headed and self._quiet.match(totals)) or (run.failing and self._green.match(totals)))

"""Noise by a user's regular expressions, which run against the clock."""

from __future__ import annotations

import time
from collections.abc import Iterable

import regex  # unlike `re`, it has a time limit, which also works in the resident's threads

from rtk.filters.contract import Condenser, Lines, Run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.filters.declared.spec import Located

_MOST_SECONDS = 0.5  # of processor time, so that a busy machine does not count against a pattern
_SECONDS_PER_CHARACTER = 2e-6
_SECONDS_PER_SEARCH = 2e-5
_LONGEST_NOISE = 10_000


class TooSlow(Exception):
    """Like any failure of a filter, this makes the runner print the bare output."""

    def __init__(self, line: int) -> None:
        super().__init__(f"the pattern in line {line} is too slow")
        self.line = line


class TimedNoise(Condenser):
    def __init__(self, run: Run, noise: list[Located], keep: list[Located]) -> None:
        super().__init__(run)
        self._noise = [(line, regex.compile(source)) for line, source in noise]
        self._keep = [(line, regex.compile(source)) for line, source in keep]
        self._allowance = _MOST_SECONDS

    def take(self, lines: Lines) -> Iterable[str] | None:
        start, kept = lines.at, []
        while lines.at < len(lines.buffer):
            line = lines.buffer[lines.at]
            if self._matches(self._keep, line):
                kept.append(line)
            elif not self._matches(self._noise, line):
                break
            lines.next()
        return kept if lines.at > start else None

    def _matches(self, patterns: list[tuple[int, regex.Pattern[str]]], text: str) -> bool:
        """Time is earned by the character, so slowness cannot add up either."""
        for line, pattern in patterns if len(text) <= _LONGEST_NOISE else ():
            earned = _SECONDS_PER_SEARCH + len(text) * _SECONDS_PER_CHARACTER
            began = time.thread_time()
            try:
                found = pattern.search(text.removesuffix("\r"), concurrent=True, timeout=_MOST_SECONDS)
            except TimeoutError:
                raise TooSlow(line) from None
            self._allowance = min(_MOST_SECONDS, self._allowance + earned) - (time.thread_time() - began)
            if self._allowance < 0:
                raise TooSlow(line)
            if found:
                return True
        return False

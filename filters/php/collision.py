"""Pest and `php artisan test`, which both print through Collision. Only what passed is folded."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Lines, Pattern
from rtk.filters.shapes.testrun import Runner, tally
from rtk.filters.shapes.text import BLANK

_CLASS = Pattern(r"   (PASS|FAIL|WARN)  [A-Z]\w*(?:\\\w+)+ *$")
_PASSED = Pattern(r"  ✓ (.*?)(?: +[\d.]+s)? *$")
_TOTALS = Pattern(r"  Tests: +(\d+ [a-z]+(?:, \d+ [a-z]+)*)( \(\d+ assertions?\))$")
_DURATION = Pattern(r"  Duration: [\d.]+s$")


class Collision(Runner):
    name = "pest"
    opens = r"$|   (?:PASS|FAIL|WARN)  |  ✓ |  Tests: "
    header = _CLASS
    totals = _TOTALS

    def read(self, lines: Lines) -> Iterable[str] | None:
        lines.take_while(BLANK)
        if heading := lines.match(_CLASS):
            return () if heading[1] == "PASS" else [heading[0].strip()]
        if passed := lines.match(_PASSED):
            self.passed([passed[1]])
        elif totals := lines.match(_TOTALS):
            self.ended(tally(totals[1]), totals[1] + totals[2])
            lines.match(_DURATION)
        else:
            return None
        return ()

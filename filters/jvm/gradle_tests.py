"""The test events that Gradle logs."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Lines, Pattern
from rtk.filters.jvm import stack
from rtk.filters.shapes.testrun import Runner, tally
from rtk.filters.shapes.text import BLANK, trimmed

_EVENT = Pattern(r"((?!> )\S.{0,500}? > .{1,1000}?) (PASSED|FAILED|SKIPPED|STARTED|STANDARD_OUT|STANDARD_ERROR)$")
_BODY = Pattern(r" {4}|$")
_SHORT = Pattern(r"( *(?:Caused by: )?[\w.$]+) at ([\w$]+\.\w+:\d+)$")
_TOTALS = Pattern(r"(\d{1,9}) tests? completed((?:, \d{1,9} (?:failed|skipped))+)$")


class GradleTests(Runner):
    name = "gradle test"
    opens = r"\S.* [A-Z_]{6,14}$|\d+ tests? completed, "
    header = _EVENT
    totals = _TOTALS
    closing = Pattern(r"BUILD (?:SUCCESSFUL|FAILED) in ")

    def read(self, lines: Lines) -> Iterable[str] | None:
        if totals := lines.match(_TOTALS):
            found = tally(totals[2])
            self.ended({**found, "ran": int(totals[1])}, totals[0])
        elif not (event := lines.match(_EVENT)):
            return None
        elif event[2] == "PASSED":
            self.passed([event[1]])
        elif event[2] == "SKIPPED":
            self.skipped(event[1])
        elif event[2] != "STARTED":
            body = trimmed([line[4:] for line in lines.take_while(_BODY)])
            if event[2] == "FAILED":
                self._failure(event[1], body)
            else:
                self.printed(event[0], stack.condensed(body))
        lines.take_while(BLANK)
        return ()

    def finish(self) -> Iterable[str]:
        """A task whose tests pass prints no totals, and the exit status may be another task's."""
        return self._without_totals(0) if self.running else super().finish()

    def _failure(self, name: str, body: list[str]) -> None:
        place = short[2] if body and (short := _SHORT.match(body[0])) else ""
        body = [line.removesuffix(f" at {place}") for line in body] if place else body
        failure = stack.failure(name, body, name.partition(" > ")[0])
        failure.place = failure.place or place
        self.failed(failure)

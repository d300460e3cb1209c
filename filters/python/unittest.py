"""unittest, and Django's test runner, which is built on it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from rtk.filters.contract import Lines, Pattern
from rtk.filters.python.traceback import read_failure
from rtk.filters.shapes.quoted import Span, by_counts, matching
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.testrun import Runner
from rtk.filters.shapes.text import EMPTY

_HEAVY_RULE, _LIGHT_RULE = "=" * 70, "-" * 70
_RULE = Pattern("={70}$|-{70}$")
_NAME = r"([\w.]++) \(([\w.]++)\)"
_TEST = Pattern(rf"(?:  )?{_NAME}")
_HEADING = Pattern(rf"(FAIL|ERROR|UNEXPECTED SUCCESS): (?:{_NAME})?(.*)")
_OUTCOME = Pattern(r"(ok|FAIL|ERROR|expected failure|unexpected success)$|skipped ['\"](.*)['\"]$")
_MARKS = Pattern(r"[.sxuFE]++$")
_RAN = Pattern(r"(Ran (\d{1,12}) tests?) in [\d.]++s$")
_VERDICT = Pattern(r"(OK|FAILED|NO TESTS RAN)(?: \(([a-z ]++=\d{1,12}(?:, [a-z ]++=\d{1,12})*+)\))?$")
_HEADING_OR_RAN = Pattern(rf"(?:FAIL|ERROR): |{_RAN.source}")
_FAILURES = Pattern(r"(?:\(|, )(?:failures|errors)=(\d{1,12})")
_FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")
_COUNTED = {"failures": "failed", "expected failures": "xfailed"}


def _failures_and_totals(lines: Sequence[str]) -> Iterator[tuple[Span, int | None]]:
    for at in matching(_HEADING_OR_RAN, lines):
        if not lines[at].startswith("Ran "):
            if at and lines[at - 1].endswith(_HEAVY_RULE):
                yield (at - 1, at), None
        elif verdict := _VERDICT.match("".join(lines[at + 2 : at + 3])):
            yield (at - 1, at + 2), sum(map(int, _FAILURES.findall(verdict[0])))


class Unittest(Runner):
    name, names_passes = "unittest", True
    opens = rf"{_RULE.source}|(?:  )?[\w.]++ \([\w.]++\)|{_MARKS.source}|Ran \d"
    header = Pattern(r"test\w*+ \(\w++\.[\w.]++\)(?: \.\.\. |$)|[\w.]++ \(unittest\.loader\._FailedTest")
    totals = Pattern(rf"{_RAN.source}|(?:FAIL|ERROR): test\w*+ \([\w.]++\)")

    def quotes(self, lines: Sequence[str], inside: bool) -> list[Span]:
        return by_counts(_failures_and_totals(lines))

    def read(self, lines: Lines) -> Iterable[str] | None:
        line = lines.peek() or ""
        if line == _HEAVY_RULE:
            return self._failure(lines)
        if line == _LIGHT_RULE or _RAN.match(line):
            return self._totals(lines)
        if lines.match(_MARKS):
            return () if _RULE.match(lines.peek() or "") else None
        return self._outcome(lines)

    def _outcome(self, lines: Lines) -> Iterable[str] | None:
        """`name (place) ... ok`, where the first line of a docstring may come before the dots."""
        if not (test := lines.match(_TEST)):
            return None
        rest, name = test.string[test.end() :], _full_name(test[1], test[2])
        if rest == " ... " and _TEST.match(lines.peek() or ""):  # its subtests follow
            return ()
        if not rest and " ... " in (lines.peek() or ""):
            rest = " ... " + lines.next().partition(" ... ")[2]
        subtest, _, rest = rest.partition(" ... ")
        if not (outcome := _OUTCOME.match(rest)):
            return None
        if lines.peek() == "" and _RULE.match(lines.peek(1) or ""):
            lines.next()
        if rest == "ok":
            self.passed([name])
        elif rest in ("FAIL", "ERROR", "unexpected success"):
            self.announced(Failure(name + subtest, detail=[rest] if rest.islower() else ()))
        else:
            self.skipped(name, outcome[2] or "", "XFAIL" if outcome[1] else "SKIP")
        return ()

    def _failure(self, lines: Lines) -> Iterable[str] | None:
        lines.next()
        if not (heading := lines.match(_HEADING)):
            return None
        kind, method, place, subtest = heading.groups()
        name = (_full_name(method, place) if method else "") + subtest
        if kind == "UNEXPECTED SUCCESS":
            self.failed(Failure(name, detail=[kind.lower()]))
            return ()
        docstring = [lines.next()] if lines.peek() != _LIGHT_RULE and lines.peek(1) == _LIGHT_RULE else []
        if lines.peek() != _LIGHT_RULE:
            return None
        lines.next()
        failure = read_failure(name, lines.take_until(_RULE), self.run)
        failure.is_test = not (place or "").startswith("unittest.loader.") and method not in _FIXTURES
        failure.output += [f"docstring: {line}" for line in docstring]
        self.failed(failure)
        return ()

    def _totals(self, lines: Lines) -> Iterable[str] | None:
        lines.match(_RULE)
        ran = lines.match(_RAN)
        lines.take_while(EMPTY)
        if not (ran and (verdict := lines.match(_VERDICT))):
            return None
        pairs = (each.split("=") for each in (verdict[2] or "").split(", ") if each)
        totals = {_COUNTED.get(name, name): int(number) for name, number in pairs}
        self.ended({**totals, "ran": int(ran[2])}, f"{ran[1]}: {verdict[0]}", green=verdict[1] == "OK")
        return ()


def _full_name(method: str, place: str) -> str:
    """The name to run the test by. Before Python 3.11 the place did not end in the method."""
    if place.startswith("unittest.loader."):
        return method
    return place if place.endswith(f".{method}") else f"{place}.{method}"

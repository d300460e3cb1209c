"""`cargo nextest run`."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Lines, Pattern
from rtk.filters.rust.failure import failure
from rtk.filters.shapes.testrun import Runner, tally

_RULE = Pattern(r"(?:─{12}|-{12})$")
_RUN_ID = Pattern(r" Nextest run ID [\w-]+ with nextest profile: ")
_START = Pattern(r"    Starting \d+ tests? across \d+ binar(?:y|ies)")
_TIME, _COUNTERS = r"\[ *[\d.]+s\]", r"(?:\[[ \d/]*\] )?(?:\([^)]*\) )?"
_PASSED = Pattern(rf"        PASS {_TIME} {_COUNTERS}(.*)")
_FAILED = Pattern(rf" *(?:TRY (\d+) )?(FAIL|SIG[A-Z]+|SEGV|ABRT|ABORT|TIMEOUT|TMT|LEAK-FAIL) {_TIME} {_COUNTERS}(\S.*)")
_SUMMARY = Pattern(r"     Summary \[ *[\d.]+s\] (\d.+)")
_ITERATION = Pattern(r" Stress test (?:iteration \d+\S* \(|\[.*\] iteration .*: \d+ passed, \d+ skipped$)")
_OUTPUT_END = Pattern(rf"[ A-Z\d/+-]{{12,16}} \[[ >\d.s]*\] |{_RULE.source}| {{2,3}}Cancell?ing |{_SUMMARY.source}")
_STREAM = Pattern(r"  (?:stdout|stderr|output) ───$|(?:---|────) (?:TRY \d+ )?STD(?:OUT|ERR): ")
_HARNESS = Pattern(
    r"running 1 test$|test \S+(?: - should panic)? \.\.\. (?:ok|FAILED)$|failures:$|---- \S+ stdout ----$"
    r"|test result: (?:ok|FAILED)\. [01] passed; [01] failed; "
)
_CLOSING = Pattern(r"error: test run failed$")


class Nextest(Runner):
    name = "nextest"
    opens = "|".join(
        each.source for each in (_RULE, _RUN_ID, _START, _PASSED, _FAILED, _SUMMARY, _HARNESS, _CLOSING, _ITERATION)
    )
    header, totals = Pattern(f"{_RUN_ID.source}|{_START.source}"), _SUMMARY

    def take(self, lines: Lines) -> Iterable[str] | None:
        if _RULE.match(lines.peek() or "") and _RUN_ID.match(lines.peek(1) or ""):
            lines.next()
        return super().take(lines)

    def read(self, lines: Lines) -> Iterable[str] | None:
        if lines.match(_START):
            self.began()
        elif passed := lines.match(_PASSED):
            self.passed([passed[1]])
        elif failed := lines.match(_FAILED):
            attempt, outcome, name = failed.groups()
            found = failure(name, _without_harness(name, lines.take_until(_OUTPUT_END)), self.run)
            if remarks := [*([f"try {attempt}"] if attempt else []), *([outcome] if outcome != "FAIL" else [])]:
                found.place = f"{found.place} ({', '.join(remarks)})".lstrip()
            self.failed(found)
        elif summary := lines.match(_SUMMARY):
            self.ended(tally(summary[1].rpartition(": ")[2]), summary[1])
            self.result.stopped = len(set(summary[1].partition(" ")[0].split("/"))) > 1  # `3/9 tests run`
        elif not any(map(lines.match, (_RULE, _RUN_ID, _HARNESS, _ITERATION))):
            return None
        return ()

    def read_after_totals(self, lines: Lines) -> Iterable[str] | None:
        start, known = lines.at, self.failed_names
        while (failed := _FAILED.match(lines.peek() or "")) and failed[3] in known:
            lines.next()
        if known:
            lines.match(_CLOSING)
        return () if lines.at > start else None


def _without_harness(name: str, output: list[str]) -> list[str]:
    """Each test runs in a libtest process of its own, whose report says nothing new."""
    indent = "    " if output and output[0].startswith("  ") else ""  # older versions do not indent
    listed = "    " + name.partition(" ")[2]
    shown: list[str] = []
    after_noise = False
    for raw in output:
        line = raw.removeprefix(indent)
        if _STREAM.match(raw) or _HARNESS.match(line) or line == listed:
            after_noise = True
        elif line or not after_noise:
            after_noise = False
            shown.append(line)
    return shown

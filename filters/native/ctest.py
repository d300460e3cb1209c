"""A CTest run: the tests that did not pass, what they printed, and CTest's own count."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import BY_SHAPE, Lines, Pattern, Run
from rtk.filters.shapes.fit import shortened
from rtk.filters.shapes.nested import condensed
from rtk.filters.shapes.quoted import Outline
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.testrun import Runner
from rtk.filters.shapes.text import EMPTY, trimmed

_PROJECT = Pattern(r"Test project /|Internal ctest changing into directory: ")
_START = Pattern(r" {4,12}+Start ++(\d++): (.*)")
_RESULT = Pattern(r" {0,12}+(?:\d++/\d++ )?Test ++#(\d++): (.{1,500}?) \.++ {0,3}+(\S.{0,100}?) {1,9}+\d++\.\d++ sec$")
_COUNT = Pattern(r"\d++% tests passed(?:, (\d{1,9}) tests? failed)? out of (\d{1,9})$")
_TIMES = Pattern(
    r"$|(?:Label|Subproject) Time Summary:$|Total Test time \(real\) = "
    r"|[^=]{1,200}+= ++[\d.]++ sec\*proc \(\d++ tests?\)$"
)
_LIST = Pattern(r"The following tests (?:FAILED|did not run):$")
_LISTED = Pattern(r"\t *+(\d++) - ")
_SEARCH = Pattern(r"Could not find executable (.*)")
_LOG = Pattern(r"Output from these tests are in: (.*)")
_AFTER_OUTPUT = Pattern("|".join(part.source for part in (_START, _RESULT, _COUNT, _SEARCH)))


class CTest(Runner):
    name = "ctest"
    opens = "|".join(part.source for part in (_PROJECT, _START, _RESULT, _COUNT, _LIST, _SEARCH, _LOG))
    header, totals = Pattern(f"{_PROJECT.source}|{_RESULT.source}"), _COUNT
    outline = Outline("Test project /", _COUNT.source)

    def __init__(self, run: Run, certain: bool = False) -> None:
        super().__init__(run, certain)
        self._running: dict[str, str] = {}
        self._reported: set[str] = set()

    def read(self, lines: Lines) -> Iterable[str] | None:
        if lines.take_while(_PROJECT):
            self.began()
            self._running, self._reported = {}, set()
        elif result := lines.match(_RESULT):
            self._outcome(lines, *result.groups())
        elif start := lines.match(_START):
            self._running[start[1]] = start[2]
        elif count := lines.match(_COUNT):
            failed = int(count[1] or 0)
            self.ended({"failed": failed, "passed": int(count[2]) - failed}, count[0])
            lines.take_while(_TIMES)
        else:
            return _missing_program(lines)
        return ()

    def _outcome(self, lines: Lines, number: str, name: str, outcome: str) -> None:
        self._running.pop(number, None)
        lines.take_while(EMPTY)
        outcome = " ".join(outcome.replace("***", " ").split()).removesuffix(" Exception:")
        if outcome == "Passed":
            self.passed([name])
            self.noted([f"passed on another try: #{number} {name}"] if number in self._reported else [])
            return
        self._reported.add(number)
        if outcome in ("Skipped", "Not Run (Disabled)"):
            self.skipped(f"#{number} {name}", outcome=f"{outcome}:")
            return
        output = trimmed(condensed(BY_SHAPE, lines.take_until(_AFTER_OUTPUT), self.run))
        place = "" if outcome == "Failed" else f"({outcome})"
        self.failed(Failure(f"#{number} {name}", place, shortened(output, self.run), message="".join(output[-1:])))

    def read_after_totals(self, lines: Lines) -> Iterable[str] | None:
        if log := lines.match(_LOG):
            return [f"test output: {self.run.relative(log[1])}"]
        if not (heading := lines.match(_LIST)):
            return None
        listed = lines.take_while(_LISTED)
        news = [line for line in listed if line.split()[0] not in self._reported]
        lines.take_while(EMPTY)
        return [heading[0], *news] if news or not listed else []

    def progress(self) -> Iterable[str]:
        return [f"no result for {', '.join(self._running.values())}"] if self._running else ()


def _missing_program(lines: Lines) -> list[str] | None:
    """CTest lists the program's name under every configuration's folder."""
    search = lines.match(_SEARCH)
    if search is None or lines.peek() != "Looked in the following places:":
        return None
    lines.next()
    name = search[1].rpartition("/")[2]
    while (line := lines.peek()) and line.rpartition("/")[2] == name:
        lines.next()
    return [search[0]]

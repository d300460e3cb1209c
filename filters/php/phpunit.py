"""PHPUnit's default and TestDox formats."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Filter, Lines, Pattern, Run
from rtk.filters.shapes.quoted import Outline
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.stack import Frame, called_by_test, is_library
from rtk.filters.shapes.testrun import Runner
from rtk.filters.shapes.text import BLANK
from rtk.filters.table import Call

_HEADER = Pattern(r"PHPUnit \d[\w.-]* (?:#\w+ )?by Sebastian Bergmann and contributors\.$")
_NOISE = Pattern(
    r"[.FEWRSIDN]*+ *+\d+ / \d+ \( *\d+%\)$|Time: [\d:.]+(?: \w+)?, Memory: [\d.]+ ?\w+$|--$"
    r"|Runtime: +PHP \d.*|Configuration: \S+$|Summary of non-successful tests:$|(?:FAILURES|ERRORS)!$"
)
_LIST = Pattern(r"There (?:was|were) \d+ (.*):$|\d+ tests? triggered \d+ (.*):$")
_ENTRY = Pattern(r"\d+\) ([\w\\]+(?:::.*)?)$")
_PASSED = Pattern(r" ✔ (.*)")
_FAILED = Pattern(r" ✘ (.*)")
_BOXED = Pattern(r"   [│┐├╵┊┴]")
_TESTDOX = Pattern(r" [✔✘] ")
_OK = Pattern(r"OK \((\d{1,9}) tests?, \d+ assertions?\)$")
_TOTALS = Pattern(r"Tests: \d{1,9}, Assertions: \d{1,9}(?:, [\w ]+: \d{1,9})*\.$")
_END = Pattern(rf"\d+\) [\w\\]+(?:::|$)|--$|{_LIST.source}|(?:FAILURES|ERRORS|WARNINGS)!$|OK, but |{_TOTALS.source}")
_FRAME = Pattern(r"(?:/|phar:|[A-Z]:\\).*:\d+$")
_COUNTED = {"Failures": "failed", "Tests": "ran"}


def select(call: Call) -> Filter | None:
    if any(word.startswith(("--list-", "--teamcity", "--debug", "--generate-")) for word in call.args):
        return None
    return Filter(lambda run: [PHPUnit(run, certain=True)], by_shape=True)


class PHPUnit(Runner):
    name, names_passes = "phpunit", True
    header = _HEADER
    totals = Pattern(f"{_OK.source}|{_TOTALS.source}")
    outline = Outline(_HEADER.source, totals.source)

    def __init__(self, run: Run, certain: bool = False) -> None:
        super().__init__(run, certain)
        self._in_failures = run.partial
        self._class = ""
        self._seen: set[int] = set()

    def read(self, lines: Lines) -> Iterable[str] | None:
        lines.take_while(BLANK)
        if lines.match(_HEADER):
            self.began()
            self._seen.clear()
            lines.take_while(BLANK)
        elif heading := lines.match(_LIST):
            self._in_failures = heading[1] in ("error", "errors", "failure", "failures")
            return () if self._in_failures else [heading[0]]
        elif self._in_failures and (entry := lines.match(_ENTRY)):
            self.failed(self._failure(entry[1].rpartition("::")[0], entry[1], lines.take_until(_END)))
        elif passed := lines.match(_PASSED):
            self.passed([f"{self._class} > {passed[1]}"])
        elif failed := lines.match(_FAILED):
            failure = self._failure("", f"{self._class} > {failed[1]}", [line[5:] for line in lines.take_while(_BOXED)])
            if (key := hash((failure.name, *failure.detail))) not in self._seen:  # a summary may repeat it
                self._seen.add(key)
                self.failed(failure)
        elif ok := lines.match(_OK):
            self.ended({"passed": int(ok[1])}, ok[0])
        elif totals := lines.match(_TOTALS):
            pairs = (each.split(": ") for each in totals[0][:-1].split(", "))
            self.ended({_COUNTED.get(name, name.lower()): int(number) for name, number in pairs}, totals[0])
        elif not (lines.match(_NOISE) or self._class_heading(lines)):
            return None
        return ()

    def _class_heading(self, lines: Lines) -> bool:
        line = lines.peek() or ""
        if not (line[:1].isupper() and _TESTDOX.match(lines.peek(1) or "")) or lines.buffer[lines.at - 1]:
            return False
        self._class = lines.next().partition(" (")[0]
        return True

    def _failure(self, test_class: str, name: str, body: list[str]) -> Failure:
        body = [line for line in body if line.strip()]
        end = body.index("Caused by") if "Caused by" in body else len(body)
        start = end
        while start and _FRAME.match(body[start - 1]):
            start -= 1
        paths = [self.run.relative(line) for line in body[start:end]]
        stack = [Frame(path, is_library(path) or "vendor/" in path) for path in paths]
        own = [at for at, path in enumerate(paths) if "Test.php:" in path]
        place = paths[own[-1]] if own else ""
        if place and f"/{test_class.rpartition(chr(92))[2]}.php:" in f"/{place}":  # the path says the namespace
            name = name[len(test_class.rpartition("\\")[0]) :].removeprefix("\\")
        cause = [self.run.relative(line) for line in body[end:]]
        return Failure(name, place, body[:start], frames=called_by_test(stack[: own[-1]] if own else stack) + cause)

"""Surefire and Failsafe, which run the tests in Maven."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from rtk.filters.contract import Lines, Pattern, Run
from rtk.filters.jvm import stack
from rtk.filters.shapes.quoted import Span, by_counts, matching
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.testrun import Runner
from rtk.filters.shapes.text import BLANK, trimmed

_LEVEL = r"(?:\[(?:INFO|WARNING|ERROR)\] )?"  # version 2.12, the default until Maven 3.9, prints none
_COUNTS = r"Tests run: (\d{1,9}), Failures: (\d{1,9}), Errors: (\d{1,9}), Skipped: (\d{1,9})"
_RUNNING = Pattern(rf"{_LEVEL}Running ((?:[\w$]+\.)*[A-Z][\w$]*)$")
_CLASS = Pattern(rf"{_LEVEL}{_COUNTS}, Time elapsed: [\d.,]+ s(?:ec)?(?: <<< \w+!)?(?: --? in (.+))?$")
_TOTALS = Pattern(rf"{_LEVEL}{_COUNTS}(?:, Flakes: (\d{{1,9}}))?$")
_FAILURE = Pattern(rf"{_LEVEL}(\S.*?)(?: --| ) Time elapsed: [\d.,]+ s(?:ec)? +<<< (?:FAILURE|ERROR)!$")
_FAILURE_OR_TOTALS = Pattern(rf"{_TOTALS.source}|.* <<< (?:FAILURE|ERROR)!$")
_JUNIT4_NAME = Pattern(r"(.+)\(([\w$]+(?:\.[\w$]+)*\.[A-Z][\w$]*)\)$")  # before Surefire 3
_LIST = Pattern(r"\[ERROR\] (?:Failures|Errors): *$")
_LISTED = Pattern(r"\[ERROR\]   ([A-Z][\w$]*+)(?=[.>:]\w| »)([.>]\S*?|)(?::(\d+))?(?: (.*))?$")
_WORD = Pattern(r"[A-Za-z_]\w*")
_OLD_LISTED = Pattern(r"(?:Failed tests: )?  (\S+)\(([\w.$]+)\)(?:: (.*?)(?:\(\.\.\))?)?$")
_NOISE = Pattern(rf"(?:\[INFO\] *|{_LEVEL}(?: T E S T S|Results ?:|-{{55}}|Tests in error: ))$")
_FROM_MAVEN = Pattern(
    rf"\[(?:INFO|WARNING|ERROR)\](?: |$)|Results :$|{_COUNTS}|{_RUNNING.source}|.* Time elapsed: .*<<< \w+!$"
)


def _failures_and_totals(lines: Sequence[str]) -> Iterator[tuple[Span, int | None]]:
    for at in matching(_FAILURE_OR_TOTALS, lines):
        if totals := _TOTALS.match(lines[at]):
            yield (at, at), int(totals[2]) + int(totals[3])
        elif not _CLASS.match(lines[at]):
            yield (at, at), None


class Surefire(Runner):
    name = "mvn test"
    opens = rf"$|-{{55}}$| T E S T S$|Tests in error: |Failed tests: |  \S+\(|{_FROM_MAVEN.source}"
    header = Pattern(rf"{_LEVEL}(?:-{{55}}| T E S T S)$|{_CLASS.source}|{_FAILURE.source}")
    totals = _TOTALS

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._class = self._started = ""
        self._explained: dict[str, list[str]] = {}  # the text of the failures, under each word of their class's name

    def quotes(self, lines: Sequence[str], inside: bool) -> list[Span]:
        return by_counts(_failures_and_totals(lines))

    def read(self, lines: Lines) -> Iterable[str] | None:
        lines.take_while(BLANK)
        if running := lines.match(_RUNNING):
            self._started = running[1]
            if output := trimmed(lines.take_until(_FROM_MAVEN)):
                self.printed(f"{running[1]} printed:", stack.condensed(output))
        elif done := lines.match(_CLASS):
            run, failures, errors, skipped = map(int, done.groups()[:4])
            self._class, self._started = done[5] or self._started, ""
            self.passed(count=run - failures - errors - skipped)
        elif heading := lines.match(_FAILURE):
            self._failure(heading[1], lines.take_until(_FROM_MAVEN))
        elif lines.match(_LIST):
            while self._listed(lines):
                pass
        elif totals := lines.match(_TOTALS):
            run, failures, errors, skipped, flaky = (int(number or 0) for number in totals.groups())
            passed = run - failures - errors - skipped - flaky
            found = {"failed": failures, "errors": errors, "passed": passed, "skipped": skipped, "flaky": flaky}
            crashed = self._started and f"; no result for {self._started}"
            self.ended(found, totals[0][totals[0].index("Tests run") :] + crashed, green=not crashed)
            self._class = self._started = ""
            self._explained = {}
        elif old := lines.match(_OLD_LISTED):
            texts = self._explained.get(old[2].rpartition(".")[2], ())
            return () if any(old[1] in text and (old[3] or "") in text for text in texts) else [old[0]]
        elif not (lines.take_while(_NOISE) or self._listed(lines)):
            return None
        return ()

    def _failure(self, name: str, body: list[str]) -> None:
        test_class = self._class
        if old := _JUNIT4_NAME.match(name):
            name, test_class = f"{old[2]}.{old[1]}", old[2]
        elif "." in name.partition("(")[0]:
            test_class = name.partition("(")[0].partition("[")[0]
            test_class = test_class if test_class == self._class else test_class.rpartition(".")[0]
        elif test_class:
            name = f"{test_class}.{name}"
        self.failed(stack.failure(name, body, test_class))
        for word in _WORD.findall(test_class.rpartition(".")[2]):
            self._explained.setdefault(word, []).append("\n".join([name, *body]))

    def _listed(self, lines: Lines) -> bool:
        """The closing list repeats the failures, but after `| tail` it is all that is left of them."""
        if not (entry := lines.match(_LISTED)):
            return False
        test_class, method, number, message = entry.groups("")
        more = [line for line in lines.take_until(_FROM_MAVEN) if not BLANK.match(line)]
        methods = _WORD.findall(method.partition("->")[0])[-1:]
        for text in self._explained.get(test_class.partition("$")[0], ()):
            if all(each.strip() in text for each in (*methods, *more)):
                return True
        place = f"line {number}" if number else ""
        self.failed(Failure(test_class + method, place, [line for line in (message, *more) if line]))
        return True

    def progress(self) -> Iterable[str]:
        return [f"no result for {self._started}"] if self._started else ()

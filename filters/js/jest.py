"""jest: the default, verbose and agent reporters."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Filter, Lines, Pattern, Run
from rtk.filters.js.coverage import Coverage
from rtk.filters.js.explain import Explanation
from rtk.filters.js.frames import NodeStack, site, with_short_stacks
from rtk.filters.js.report import NOT_LOADED, JsRunner, failed_files, reporters, take_tree, titles
from rtk.filters.js.scripts import asks_for_names
from rtk.filters.shapes.results import MOST_RECORDED, Failure
from rtk.filters.shapes.testrun import tally
from rtk.filters.shapes.text import BLANK, plural
from rtk.filters.table import Call

_UNTOUCHED = "--json --listTests --list-tests --showConfig --show-config --debug --init --clearCache -h -v".split()

_SUITE = r" {1,2}(?:\S+ {1,2})?(\S+\.(?:[cm]?[jt]sx?|vue|coffee))(?: \([\d.]+ ?m?s\))?$"
_PASSED_FILE = Pattern(r" ?PASS" + _SUITE)
_FAILED_FILE = Pattern(r" ?FAIL" + _SUITE)
_RESULT = Pattern(r" {2,}(?:[✓✕] |○ skipped |✎ todo )")
_FAILURE = Pattern(r"  ● (\S.*)")
_CROSSED = Pattern(r" +✕ (.*?)(?: \(\d+ ms\))?$")
_NOTICE = Pattern(r"(?:Validation|Deprecation) Warning|Multiple configs")
_BODY = Pattern(r"    |\s*$")
_CONSOLE = Pattern(r"(  |    )(console\.\w+)$")
_INDENTED = {4: _BODY, 6: Pattern(r" {6}| {4}> +\d+ \||\s*$")}
_EXCERPT = Pattern(r" +(?:(?:> +)?\d+ )?\|(?: |$)")
_NOISE = Pattern(
    r"Snapshot Summary$| › \d+ snapshots? (?:failed|written|updated)(?: from \d+ test suites?)?\.(?: Inspect your.*)?$"
)
_REPEAT = Pattern(r"Summary of all failing tests$")
_SUITES = Pattern(
    r"Test Suites: (?=\d)(?:(?P<failed>\d{1,9}) failed, )?(?:\d+ skipped, )?(?:(?P<passed>\d{1,9}) passed, )?.*total$"
)
_TESTS = Pattern(r"Tests: +(\d.*total)$")
_SNAPSHOTS = Pattern(r"Snapshots: +(\d.*total)$")
_CLOSING = Pattern(r"Time: +[\d.]+ ?m?s|Ran all test suites")


def select(call: Call) -> Filter | None:
    watching = any(call.has(flag) and call.value(flag) != "false" for flag in ("--watch", "--watchAll", "--watch-all"))
    if watching or call.has(*_UNTOUCHED) or not {"default", "summary"}.issuperset(reporters(call)):
        return None
    return Filter(
        lambda run: [Jest(run, certain=True), Coverage(run), NodeStack(run)], names_passes=asks_for_names(call)
    )


class Jest(JsRunner):
    name = "jest"
    opens = r" ?(?:PASS|FAIL) |  ● | {2,}[✓✕○✎] | +console\.\w+$|Test Suites: |Snapshot Summary|Summary of all| › \d"
    totals, one_pass, one_failure = _SUITES, _PASSED_FILE, _FAILED_FILE

    def __init__(self, run: Run, certain: bool = False) -> None:
        super().__init__(run, certain)
        self._file: str | None = ""  # None under a file that passed
        self._repeating = self._broken_files = False
        self._known: set[int] = set()
        self._passed_files: list[str] = []

    def progress(self) -> Iterable[str]:
        files = self._passed_files
        return [f"{plural(len(files), 'file')} passed in these lines, the last {files[-1]}"] if files else ()

    def read(self, lines: Lines) -> Iterable[str] | None:
        if passed := lines.take_while(_PASSED_FILE):
            self._file = None
            self._passed_files += titles(passed)
            if ticks := titles(take_tree(lines, _RESULT)):
                self.passed(ticks)
            else:
                self.record_passes(titles(passed))
        elif failed := lines.match(_FAILED_FILE):
            self._file = self.run.relative(failed[1])
            if not self._repeating or hash(self._file) not in self._known:
                self.announced(Failure(self._file, is_test=False))
            self._results(lines)
        elif suites := lines.match(_SUITES):
            self._passed_files = []
            return self._summary(suites[0], lines)
        elif lines.match(_REPEAT):
            self._repeating = True
        elif not (self._console(lines) or lines.take_while(_NOISE) or self._failure(lines) or self._results(lines)):
            return None
        lines.take_while(BLANK)
        return ()

    def _results(self, lines: Lines) -> bool:
        results = take_tree(lines, _RESULT)
        self.ticked(results)
        for line in results:
            if crossed := _CROSSED.match(line):
                self.announced(Failure(crossed[1], self._file or ""))
        return bool(results)

    def _failure(self, lines: Lines) -> bool:
        head = _FAILURE.match(lines.peek() or "")
        if head and head[1] == "Console":
            return bool(lines.next())
        if not head or self._file is None or _NOTICE.match(head[1]):
            return False
        lines.next()
        broken = head[1] == "Test suite failed to run"
        self._broken_files |= broken
        why = Explanation(lines.take_while(_BODY), self._file, self.run)
        key = hash((head[1], *why.detail))
        if not (self._repeating and key in self._known):
            self.explain(NOT_LOADED if broken else head[1], self._file, why)
        if len(self._known) < MOST_RECORDED:
            self._known.update((key, hash(self._file)))
        return True

    def _console(self, lines: Lines) -> bool:
        head = lines.match(_CONSOLE)
        if head is None:
            return False
        margin = len(head[1]) + 2
        text = lines.take_while(_INDENTED[margin])
        while text and not text[-1].strip():
            text.pop()
        origin = []
        while text and (frame := site(text[-1], self.run)):
            origin.append(frame)
            text.pop()
        if not origin:
            return False
        text = with_short_stacks((line[margin - 1 :] for line in _without_excerpt(text)), self.run)
        own = [frame for frame in reversed(origin) if not frame.library] or origin[-1:]
        self.printed(" ".join([head[2], *(frame.place for frame in own)]), text)
        return True

    def _summary(self, suites: str, lines: Lines) -> Iterable[str] | None:
        counted = lines.match(_TESTS)
        if counted is None:
            return None
        snapshots = lines.match(_SNAPSHOTS)
        lines.take_while(_CLOSING)
        tests, files = tally(counted[1]), tally(suites).get("failed", 0)
        remarks = failed_files(files, tests, self._broken_files)
        if snapshots and (changed := [f"{n} {what}" for what, n in tally(snapshots[1]).items() if what != "passed"]):
            remarks.append(f"snapshots: {', '.join(changed)}")
        self.counted(tests, remarks, green=not files)
        self._file, self._repeating, self._broken_files = "", False, False
        return ()


def _without_excerpt(text: list[str]) -> list[str]:
    """console.warn and console.error quote the code around the call, below the message."""
    end = len(text) - (text[-1:] == [""])
    start = end
    while start and _EXCERPT.match(text[start - 1]):
        start -= 1
    if any(line.lstrip().startswith(">") for line in text[start:end]):
        end = start - (text[start - 1 : start] == [""])
    return text[:end]

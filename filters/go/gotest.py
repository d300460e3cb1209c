"""`go test`, with or without -v."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from rtk.filters.contract import Lines, Pattern, Run, pointer
from rtk.filters.go.quoted import quoted_runs
from rtk.filters.go.testlog import failure, logged
from rtk.filters.shapes.quoted import MARK, Span
from rtk.filters.shapes.results import MOST_RECORDED
from rtk.filters.shapes.testrun import Runner, counts
from rtk.filters.shapes.text import indent

_MARKER = Pattern(r"=== (?:RUN  |PAUSE|CONT |NAME ) (\S*)$")
# A verdict is indented by four spaces for each test around it. One that stands further in is quoted in a log.
_MARGIN = r"(?:(?=-)|" + "|".join(rf" {{{4 * n}}}(?=--- \w{{4}}: (?:[^/ \n]*+/){{{n}}})" for n in range(1, 9)) + ")"
_PASS = Pattern(rf"{_MARGIN}--- PASS: [^ ]++ \([0-9.]++s\)$")
_QUIET = Pattern(rf"=== (?:RUN  |PAUSE|CONT |NAME ) [^ ]*+$|{_PASS.source}")
_QUIET_LINES = Pattern(rf"(?:=== (?:RUN  |PAUSE|CONT |NAME ) [^ \n]*+\n|{_MARGIN}--- PASS: [^ \n]++ \([0-9.]++s\)\n)*+")
_STARTED_TESTS = Pattern(r"\n=== RUN   ([^/\n]+)(?=\n)")
_PASSED_TESTS = Pattern(r"\n--- PASS: (\S+)")
_ALL_PASSED = Pattern(r"--- PASS: (\S+)")
_VERDICT = Pattern(rf"({_MARGIN})--- (FAIL|SKIP): ((?:Test|Example|Fuzz|Benchmark)\S*)(?: \([\d.]+s\))?$")
_LOG = Pattern(r"    \S+\.go:\d+: ")
_PACKAGE_OK = Pattern(r"ok  \t(\S+)\t(\(cached\)|[\d.]+s)(?:\t(coverage: .*?))?( \[no tests to run\])?$")
_PACKAGE_FAILED = Pattern(r"FAIL\t(\S+)(?:\t[\d.]+s| (\[\w+ failed\]))$")
_TIMED = Pattern(r"\t[\d.]+s$")
_IN_MILLISECONDS = Pattern(r"\.\d{3}s$")
_NO_TESTS = Pattern(r"\?   \t\S+\t\[no test files\]$|\t(\S+)\t\t(coverage: .+)")
_CLOSING = Pattern(r"(?:PASS|FAIL|exit status 1|testing: warning: no tests to run)$")
_COVERAGE = Pattern(r"coverage: ")
_AFTER_PRINT = Pattern(  # a test printed something and did not end its line
    rf"(?!{MARK})(\S.{{0,1000}})(=== (?:RUN  |PAUSE|CONT |NAME ) Test\S+|--- (?:PASS|FAIL|SKIP): Test\S* \([\d.]+s\))$"
)
_KNOWN = "|".join(
    each.source for each in (_QUIET, _VERDICT, _PACKAGE_OK, _PACKAGE_FAILED, _NO_TESTS, _CLOSING, _AFTER_PRINT)
)
_OUTPUT_END = Pattern(_KNOWN + r"|panic: |fatal error: |goroutine \d+ .*\]:$|={18}$")
_OWN_LINE = Pattern(_KNOWN)
_QUIET_OR_LOG = Pattern(r"=== (?:RUN  |PAUSE|CONT |NAME ) |    \S+\.go:\d+: | *--- PASS: | {8}(?! *--- )")
_TOP_LEVEL = Pattern(r"=== RUN   [^/]*$")
_MOST_CHATTY = 300
_MOST_RUNNING = 5000
_LONGEST_NAME = 1000


class GoTest(Runner):
    """Go has no totals, only a line for each package. So the counts are ours, and only for whole output."""

    name, labelled = "go test", True
    opens = f"{_KNOWN}|{_LOG.source}|{_COVERAGE.source}"
    header = Pattern(r"=== RUN   (?:Test|Example|Fuzz)|--- (?:FAIL|PASS): (?:Test|Example|Fuzz)\S* \([\d.]+s\)$")
    names_passes = True
    totals = Pattern("|".join(each.source for each in (_PACKAGE_OK, _PACKAGE_FAILED, _NO_TESTS)))

    def __init__(self, run: Run, certain: bool = False) -> None:
        super().__init__(run, certain)
        self._tests: Counter[str] = Counter()
        self._packages: Counter[str] = Counter()
        self._seen: set[str] = set()  # the packages of this run
        self._current = ""  # under -v, the test whose output comes next
        self._running: dict[str, None] = {}
        self._logs: dict[str, list[str]] = {}  # of tests that have no verdict yet
        self._failed: list[tuple[str, list[str]]] = []
        self._chatty = self._read_singly_until = 0
        self._in_package = self._package_failed = False

    def quotes(self, lines: Sequence[str], inside: bool) -> list[Span]:
        return quoted_runs(lines)

    def read(self, lines: Lines) -> Iterable[str] | None:
        line = lines.peek() or ""
        if _QUIET.match(line):
            self._progress(self._chatty_passes(lines) or lines.take_block(_QUIET_LINES))
            self._output(lines)
        elif _VERDICT.match(line):
            self._outcomes(lines.next(), lines)
        elif found := lines.match(_AFTER_PRINT):
            self._after_print(found[1], found[2], lines)
        elif _LOG.match(line):
            self._output(lines)
        else:
            return self._package_end(lines)
        return ()

    def _chatty_passes(self, lines: Lines) -> list[str]:
        """Once the logs of passing tests have had their share, the rest are stored in bulk, for speed."""
        start = lines.at
        if self.run.fits or self._chatty < _MOST_CHATTY or lines.dropped + start < self._read_singly_until:
            return []
        if self._current or self._logs:
            return lines.take_while(_PASS)
        stretch = lines.take_while(_QUIET_OR_LOG)
        self._read_singly_until, lines.at = lines.dropped + lines.at, start
        while stretch and not _TOP_LEVEL.match(stretch.pop()):  # the last test may yet fail
            pass
        text = "\n".join(["", *stretch])
        if text.count("\n=== RUN ") != text.count("--- PASS: ") or not (key := stretch and self.run.keep(stretch)):
            return []
        self.printed(pointer("the logs of more tests that passed", key))
        lines.at += len(stretch)
        return stretch

    def _after_print(self, printed: str, report: str, lines: Lines) -> None:
        if self._current:
            self._logs.setdefault(self._current, []).append(printed)
        else:
            self.printed(printed)
        if _VERDICT.match(report):
            self._outcomes(report, lines)
        else:
            self._progress([report])
            self._output(lines)

    def _progress(self, quiet: list[str]) -> None:
        text = "\n".join(["", *quiet, ""])  # a few searches over one text are much quicker than a loop over lines
        self._in_package = True
        count = text.count("--- PASS: ")
        self._tests["passed"] += count
        wanted = self._logs or len(self.result.passes) < MOST_RECORDED
        names = _ALL_PASSED.findall(text) if wanted else _ALL_PASSED.findall(quiet[-1])
        self.passed(names, count)
        for name in filter(self._logs.__contains__, names) if self._logs else ():
            self._chatty += 1
            self._print(f"PASS {name}", self._logs.pop(name))
        if len(self._running) > _MOST_RUNNING:
            self._running.clear()
        if len(self._running) == 1 and f"\n--- PASS: {next(iter(self._running))} " in text:
            self._running.clear()
            count -= 1
        if self._running or text.count("\n=== RUN ") != count + bool(_TOP_LEVEL.match(quiet[-1])):
            passed = set(_PASSED_TESTS.findall(text))
            for name in passed.intersection(self._running):
                del self._running[name]
            self._running.update({name: None for name in _STARTED_TESTS.findall(text) if name not in passed})
        marker = _MARKER.match(quiet[-1])
        self._current = marker[1] if marker else ""
        if self._current:
            self._running[self._current.partition("/")[0]] = None

    def _output(self, lines: Lines) -> None:
        if self._current and (output := lines.take_until(_OUTPUT_END)):
            self._logs.setdefault(self._current, []).extend(output)

    def _outcomes(self, line: str, lines: Lines) -> None:
        """Without -v, each log stands under its test's verdict, and the indentation says whose it is."""
        self._current, self._in_package = "", True
        ended: list[tuple[str, str, list[str]]] = []
        owners: list[tuple[int, list[str]]] = []
        while True:
            if verdict := _VERDICT.match(line):
                self._running.pop(verdict[3], None)
                log = self._logs.pop(verdict[3], [])
                owners.append((indent(line), log))
                ended.append((verdict[2], verdict[3], log))
            else:
                owners[-1][1].append(line[owners[-1][0] :])
            following = lines.peek() or ""
            while owners and owners[-1][0] + 4 > indent(following):
                owners.pop()
            if not (_VERDICT.match(following) or (owners and not _QUIET.match(following))):
                break
            line = lines.next()
        for outcome, name, log in ended:
            if outcome == "FAIL":
                self._package_failed = True
                self._failed.append((name, log))
            else:
                self._tests["skipped"] += 1
                text = logged(log, self.run)
                if len(text) > 1:
                    self._print(f"SKIP {name}", log)
                else:
                    self.skipped(name, "".join(text))

    def _print(self, title: str, log: list[str]) -> None:
        text = logged(log, self.run)
        if len(text) == 1:
            self.printed(f"{title} {text[0]}")
        else:
            self.printed(title, [f" {line}" for line in text])

    def _package_end(self, lines: Lines) -> list[str] | None:
        if self._may_be_a_scripts(lines.peek() or ""):
            return None
        if ok := lines.match(_PACKAGE_OK):
            self._packages["with no tests to run" if ok[4] else "ok"] += 1
            self._packages["cached"] += ok[2] == "(cached)" and not ok[4]
            self._running.clear()
            return self._close(ok[1], _coverage(ok[1], ok[3]), lines)
        if failed := lines.match(_PACKAGE_FAILED):
            self._packages["failed"] += 1
            return self._close(failed[1], [f"FAIL {failed[1]} {failed[2] or ''}".rstrip()], lines)
        if untested := lines.match(_NO_TESTS):
            self._packages["without tests"] += 1
            return self._close(untested.string.split("\t")[1], _coverage(untested[1], untested[2]), lines)
        line, following = lines.next(), lines.peek() or ""
        if _COVERAGE.match(line):
            return [] if _PACKAGE_OK.match(following) and line in following else None
        if line.startswith("testing: "):  # the package's line says so too
            return [] if following == "PASS" and (lines.peek(1) or "").endswith("[no tests to run]") else None
        if line == "PASS":
            self._in_package |= bool(_PACKAGE_OK.match(following))
            return [] if self._in_package or _COVERAGE.match(following) else None
        if line == "FAIL" and self._packages["failed"] and not self._in_package:  # the last line of the run
            self._end()
            return []
        return [] if self._package_failed else None

    def _may_be_a_scripts(self, line: str) -> bool:
        """A script may report its own steps in this form. go gives a path, mostly, and three decimals."""
        found = _PACKAGE_OK.match(line) or _PACKAGE_FAILED.match(line)
        if not found or self._in_package or not _TIMED.search(line):
            return False
        signs = [self.certain, "/" in found[1], bool(_IN_MILLISECONDS.search(line))]
        return sum(signs) < 2

    def _close(self, package: str, last: list[str], lines: Lines) -> list[str]:
        self._report_held()
        self.noted([*self._without_result(), *last])
        self._running, self._current, self._in_package, self._package_failed = {}, "", False, False
        if len(self._seen) < MOST_RECORDED:
            self._seen.add(package)
        following = lines.peek() or ""
        again = self.totals.match(following) and following.split("\t")[1].partition(" ")[0] in self._seen
        if again or (not self._packages["failed"] and self.ends_here(lines, _OWN_LINE)):  # else FAIL ends it
            self._end()
        return [*self.flush()] if last and self.running and lines.peek() != "FAIL" else []

    def _without_result(self) -> list[str]:
        inside = f" (last in {self._current})" if "/" in self._current else ""
        return [f"no result for {', '.join(self._running)}{inside}"] if self._running else []

    def _report_held(self) -> None:
        for name, log in self._logs.items():
            self._print(f"RUN {name}", log)
        parents = {name[:at] for name, _ in self._failed for at, char in enumerate(name[:_LONGEST_NAME]) if char == "/"}
        for name, log in self._failed:
            if log or name not in parents:
                self._tests["failed"] += 1
                self.failed(failure(name, log, self.run))
        self._logs, self._failed = {}, []

    def _end(self) -> None:
        tests = {name: self._tests[name] for name in ("failed", "passed", "skipped")}
        packages = _package_counts(self._packages, looks_green=bool(tests["passed"]) and not tests["failed"])
        green = not self._packages["failed"]
        if self.run.partial:
            hidden = [f"{tests['passed']} passes"] if tests["passed"] else []
            self.ended({}, "in these lines: " + "; ".join([*hidden, packages or "1 package failed"]), green)
            self.result.totals = None
        else:
            parts = [counts(tests) if any(tests.values()) else "", packages]
            self.ended(tests, "; ".join(filter(None, parts)) or "1 package failed", green)
        self._tests, self._packages, self._seen = Counter(), Counter(), set()

    def flush(self) -> Iterable[str]:
        self._report_held()
        return super().flush()

    def awaits(self, partial: str) -> bool:
        """go writes its own lines whole, so half of one only means that a read ended there."""
        return self._in_package and any(own.startswith(partial.lstrip(" ")[:4]) for own in ("=== ", "--- "))

    def progress(self) -> Iterable[str]:
        finished = _package_counts(self._packages, looks_green=True)
        return [*([f"before that, {finished}"] if finished else []), *self._without_result()]

    def finish(self) -> Iterable[str]:
        if self.running and self._packages and not self._in_package:
            self._end()
        return super().finish()


def _coverage(package: str | None, coverage: str | None) -> list[str]:
    return [f"{package} {coverage.removesuffix(' of statements')}"] if coverage else []


def _package_counts(packages: Counter[str], looks_green: bool) -> str:
    names = [name for name in ("failed", "ok", "with no tests to run", "without tests") if packages[name]]
    if names == ["failed"] and packages["failed"] == 1 and not looks_green:
        return ""  # the line above has named it
    parts = [f"{packages[name]} {name}" for name in names]
    if packages["cached"]:
        parts[names.index("ok")] += f" ({packages['cached']} cached)"
    if parts:
        parts[0] = parts[0].replace(" ", " package " if packages[names[0]] == 1 else " packages ", 1)
    return ", ".join(parts)

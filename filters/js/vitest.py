"""vitest: the default, verbose and agent reporters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from rtk.filters.contract import Filter, Lines, Pattern, Run
from rtk.filters.js.coverage import Coverage
from rtk.filters.js.explain import ADVICE, Explanation
from rtk.filters.js.frames import NodeStack, with_short_stacks
from rtk.filters.js.report import NAMELESS, JsRunner, failed_files, reporters, titles
from rtk.filters.js.scripts import asks_for_names
from rtk.filters.shapes.fit import shortened
from rtk.filters.shapes.quoted import Outline
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.testrun import tally
from rtk.filters.shapes.text import BLANK, plural, trimmed
from rtk.filters.table import Call

_OTHER_COMMANDS = frozenset({"watch", "dev", "bench", "list", "init"})
_REPORTERS = frozenset({"default", "verbose", "basic", "dot", "tree", "agent", "minimal"})

_START = Pattern(r" RUN  v\d+\.\d+")
_DOTS = Pattern(r"[x*-]*·[·x*-]*$")
_QUIET = Pattern(rf" +[✓↓□] (?:.*\dms$|(?!.*(?:\(retry x|MB heap used)))|{_DOTS.source}")
_OF_A_FILE = Pattern(r" [✓❯×↓□] (?:\|[^|]+\| | \S+  )?\S.{0,400}?\.\w+(?::\d+(?::\d+)?)?(?: +[(>]|$)")
_NOISE = Pattern(r"\s*$| +Coverage enabled with \w+$| {3,}❯ .* \(\d+\)(?: \d+ms)?$")
_FLAKY = Pattern(r" +✓ (.*\(retry x\d+\).*)")
_FILE = Pattern(r" ❯ (?:\|[^|]+\| | \S+  )?(\S.*?)  ?\(\d+ tests?\b[^()]*\)(?: \d+ms)?$")
_FILE_COUNTS = Pattern(r" [✓❯↓] .{1,400}\((\d{1,9}) tests?((?: \| \d{1,9} [a-z]+)*)\)")
_FAILED = Pattern(r"(?: +×| {3}❯(?= \S+ > )) (.+?)(?: \d+ms)?(?: \(retry x\d+\))?$")  # the arrow: before version 2
_REASON = Pattern(r" +→ ")
_AFTER_REASON = Pattern(r"$| +[✓↓□❯×] |⎯|std(?:out|err) \| | +(?:Test Files|Snapshots)  ")
_PRINT = Pattern(r"std(?:out|err) \| \S")
_AFTER_PRINT = Pattern(rf"std(?:out|err) \| |⎯|{_OF_A_FILE.source}|{_DOTS.source}| +(?:Test Files|Snapshots)  ")
_SECTION = Pattern(r"⎯+ Failed (Suites|Tests) \d+ ⎯+$")
_RULE = Pattern(r"⎯+(?:\[\d+/\d+\]⎯)?$")
_HEADING = Pattern(r"⎯+ (Unhandled \w+|Uncaught Exception|Startup Error) ⎯+$")
_FAIL = Pattern(r" FAIL  (\|[^|]+\| | \S+  )?(\S.*?)(?: > (.*)| \[ [^\[]* \])$")
_AFTER_BODY = Pattern(r"⎯| FAIL  | Test Files  ")
_LECTURE = Pattern(
    r"Vitest caught \d+ unhandled errors? during|This might cause false positive tests\."
    r"|- (?:[Tt]he error was thrown,? (?:while Vitest was|after the test completed)|If the error occurred after)"
)
_BLAME = Pattern(r'This error originated in (".*") test file\. It|The (?:last|latest) test [^"]*(".*")\. (?:It|This) ')
_TOTAL = Pattern(r" *(Snapshots|Test Files|Tests|Type Errors|Errors|Start at|Duration)  (\S.*)")
_CLOSING = Pattern(
    r" Test Files  \d+ (?:passed|failed|skipped)|      Tests  \d+ (?:passed|failed|skipped).*\(\d+\)$"
    r"|⎯+ Failed (?:Suites|Tests) \d+ ⎯|   Duration  [\d.]+m?s \(transform "
)
_INSIDE_BODY = Pattern(r" +(?:\d+)?\| | ❯ \S.*:\d+:\d+$|- Expected|\w*Error: ")
_CODE_OR_BLANK = Pattern(r" +\d+\||$")
_CARET = Pattern(r" +\| +\^")
_TITLE_IN_CODE = Pattern(r" +\d+\| +((?:it|test)[.(].*)")
_END_OF_BODY = Pattern(r"⎯+\[\d+/\d+\]⎯$")
_TUNING = Pattern(r" +(?:Isolate  \d+ workers spawned|at least ~[\d.]+m?s faster with)")


def select(call: Call) -> Filter | None:
    other_command = call.args[:1] != ["run"] and _OTHER_COMMANDS.intersection(call.args)
    if other_command or call.has("-h", "-v", "--ui", "--standalone", "-w"):
        return None
    if call.has("--watch") and call.value("--watch") != "false":
        return None
    if not _REPORTERS.issuperset(reporters(call)):
        return None
    return Filter(
        lambda run: [Vitest(run, certain=True), Coverage(run), NodeStack(run)], names_passes=asks_for_names(call)
    )


class Vitest(JsRunner):
    name = "vitest"
    opens = (
        r"$| +[✓↓□❯×] | RUN  v| FAIL  |⎯|std(?:out|err) \| | +Coverage enabled|[x*-]*·"
        rf"| +(?:Test Files|Snapshots|Tests|Start at|Duration)  |{_INSIDE_BODY.source}"
    )
    header, totals = _START, _CLOSING
    outline = Outline(_START.source, r"   Duration  [\d.]+m?s")

    def __init__(self, run: Run, certain: bool = False) -> None:
        super().__init__(run, certain)
        self._file = ""
        self._listing = True  # whether a file's line came before: a test may print ticks of its own
        self._broken_files = False
        self._inside = False  # the output's start has been passed
        self._files = self._tests = 0  # as the files' own lines count them, for a run whose totals are cut off
        self._outcomes: Counter[str] = Counter()

    def progress(self) -> Iterable[str]:
        files, tests, outcomes = self._take_counts()
        others = "".join(f", {name}: {n}" for name, n in outcomes.items())  # not in the form of the real totals
        return [f"{plural(files, 'file')} in these lines (tests: {tests}{others})"] if files else ()

    def _take_counts(self) -> tuple[int, int, Counter[str]]:
        taken = self._files, self._tests, self._outcomes
        self._files, self._tests, self._outcomes = 0, 0, Counter()
        return taken

    def _count_file(self, line: str) -> bool:
        if found := _FILE_COUNTS.match(line):
            self._files += 1
            self._tests += int(found[1])
            self._outcomes.update(tally(found[2]))
        return bool(found)

    def read(self, lines: Lines) -> Iterable[str] | None:
        if lines.match(_START):
            self.began()
            self._inside = True
            self._file, self._listing, self._broken_files = "", False, False
        elif section := lines.match(_SECTION):
            self._broken_files |= section[1] == "Suites"
        elif heading := lines.match(_HEADING):
            self._stray_error(heading[1], lines)
        elif printing := lines.match(_PRINT):
            self.printed(printing.string, with_short_stacks(trimmed(lines.take_until(_AFTER_PRINT)), self.run))
            self._listing = False
        elif _TOTAL.match(lines.peek() or ""):
            return self._summary(lines)
        elif not (lines.match(_RULE) or self._failure(lines) or self._failure_without_name(lines)):
            return self._progress(lines)
        lines.take_while(BLANK)
        return ()

    def _progress(self, lines: Lines) -> Iterable[str] | None:
        line = lines.peek() or ""
        self._listing = self._listing or bool(_OF_A_FILE.match(line))
        if (self._listing or _DOTS.match(line)) and (quiet := lines.take_while(_QUIET)):
            for each in quiet:
                record = self.record_passes if self._count_file(each) else self.passed
                record(titles([each]))
        elif flaky := lines.match(_FLAKY):
            self.noted([f"flaky: {flaky[1]}"])
        elif file := lines.match(_FILE):
            self._file = file[1]
            self._count_file(file.string)
            self._broken_files |= "(0 test)" in file.string
            if "failed" not in file.string:
                self.announced(Failure(file[1], is_test=False))
        elif failed := lines.match(_FAILED):
            return self._announce(failed[1].removeprefix(f"{self._file} > "), lines)
        elif not lines.take_while(_NOISE):
            return None
        return ()

    def _announce(self, name: str, lines: Lines) -> list[str]:
        reasons = []
        while reason := lines.match(_REASON):
            reasons.append(reason.string[reason.end() :])
            lines.match(ADVICE)
        if reasons:
            lines.take_while(BLANK)
            if not _AFTER_REASON.match(lines.peek() or ""):  # the message goes on, and its rest needs a heading
                return [f"FAIL {name} {self._file}".rstrip(), *(f" {reason}" for reason in reasons)]
        self.announced(Failure(name, self._file, reasons))
        return []

    def _failure(self, lines: Lines) -> bool:
        heads = []
        while head := lines.match(_FAIL):
            heads.append(head)
        if not heads:
            return False
        self._inside = True
        why = Explanation(lines.take_until(_AFTER_BODY), heads[0][2], self.run)
        where = why.where
        for head in heads:
            project, file, name = (head[1] or "").strip(), head[2], head[3] or ""
            self.explained(f"{project} {file} > {name}".lstrip())
            why.where = where if file == heads[0][2] else None
            self.explain(f"{project} {name}".strip(), file, why)
        return True

    def _failure_without_name(self, lines: Lines) -> bool:
        """`tail` may begin inside a failure."""
        start = lines.at
        if not self.run.partial or self._inside or not _INSIDE_BODY.match(lines.buffer[start]):
            return False
        self._inside, body = True, lines.take_until(_AFTER_BODY)
        if not _END_OF_BODY.match(lines.peek() or ""):
            lines.at = start
            return False
        if all(map(_CODE_OR_BLANK.match, body)):  # the lines below the failing one, often the next test's title
            body = []
        why = Explanation(body, "", self.run)
        caret = next((at for at, line in enumerate(body) if _CARET.match(line)), 0)
        why.detail += [f"above it: {found[1]}" for line in body[:caret] if (found := _TITLE_IN_CODE.match(line))][-1:]
        self.explain(NAMELESS, "", why)
        return True

    def _stray_error(self, heading: str, lines: Lines) -> None:
        body = [line for line in lines.take_until(_AFTER_BODY) if not _LECTURE.match(line)]
        blamed = [found for line in body if (found := _BLAME.match(line))]
        why = Explanation([line for line in body if not _BLAME.match(line)], "\0", self.run)
        notes = [f"while running {each[1]}" if each[1] else f"last test: {each[2]}" for each in blamed]
        if why.detail or notes:
            self.failed(Failure(f"({heading})", detail=shortened(why.detail, self.run), output=notes, is_test=False))

    def _summary(self, lines: Lines) -> Iterable[str] | None:
        rows: dict[str, str] = {}
        while (row := _TOTAL.match(lines.peek() or "")) and row[1] not in rows:
            rows[row[1]] = row[2]
            lines.next()
        if "Tests" not in rows and not (self.run.partial and set(rows) <= {"Start at", "Duration"}):
            return None
        while lines.take_while(BLANK) or lines.take_while(_TUNING):
            pass
        if "Tests" not in rows:
            return ()
        tests, files = tally(rows["Tests"]), tally(rows.get("Test Files", "")).get("failed", 0)
        errors = sum(tally(rows.get("Errors", "")).values())
        remarks = failed_files(files, tests, self._broken_files)
        if errors:
            remarks.append(plural(errors, "unhandled error"))
        remarks += [f"{row.lower()}: {rows[row]}" for row in ("Type Errors", "Snapshots") if row in rows]
        self.counted(tests, remarks, green=not files and not errors)
        self._listing, self._broken_files = True, False
        self._take_counts()
        return ()

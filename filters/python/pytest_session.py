"""A pytest run from its header to its counts: which section a line belongs to, and the last words."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Lines, Pattern, Run
from rtk.filters.python import pytest_sections as sections
from rtk.filters.python.pytest_explanation import explained
from rtk.filters.python.pytest_failure import CAPTURED, read_block, read_captured
from rtk.filters.python.pytest_progress import HEADER, MARKS, NODE, VERBOSE, WORKERS, Progress, is_progress_so_far
from rtk.filters.python.pytest_summary import OUTCOME, ShortSummary, as_heading
from rtk.filters.shapes.names import by_parent
from rtk.filters.shapes.quoted import Outline
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.testrun import Runner, tally

_FIRST_COUNT = (
    r"(?:\d+ (?:x?passed|x?failed|skipped|deselected|warnings?|errors?)|no tests ran"
    r"|(?:no|\d+(?:/\d+)?) tests? collected(?: \(\d+ deselected\))?)"
)
_COUNTS = rf"(?:=+ )?({_FIRST_COUNT}(?:, \d+ [a-z]+(?: [a-z]+)?)*) in \d+\.\d+s(?: \([\w:, ]+\))?(?: =+)?$"
_OWN_TITLES = (
    r"test session starts|FAILURES|ERRORS|PASSES|XPASSES|XFAILURES|warnings summary(?: \(final\))?|tests coverage"
    r"|short test summary info|slowest (?:\d+ )?durations|rerun test summary info"
)
_SUMMARY = Pattern(_COUNTS)
_TITLE = Pattern(rf"={{3,}} ({_OWN_TITLES}) ={{3,}}$")
_HEADING = Pattern(r"(?=.{40})(?!_ _ _ )_++ (.+) _+$")
_COVERAGE_TITLE = Pattern(r"[-_]{3,} coverage: platform \w+, python \S+ [-_]{3,}$")
_ALARM = Pattern(r"!{3,} (.+) !{3,}$")
_BOUNDARY = Pattern(rf"[-_=!]|{_COUNTS}")
_OTHER_TITLE = Pattern(r"={3,} \S.* ={3,}$")
_REMARK = Pattern(r"(SKIPPED|XFAIL|XPASS|RERUN) ")
_ONE_LINE_FAILURE = Pattern(r"(/[^:]+):(\d+): (.*)")
_MESSAGE_BODY = Pattern(r"    ")
_WORKER_CRASH = Pattern(r"worker '\w+' crashed while running '(.+)'$")
_NOISE = Pattern(r"$|\(to show a full traceback on KeyboardInterrupt use --full-trace\)$")
_OWN_LINE = Pattern(
    rf"[=_!]+ |$|{_COUNTS}|{MARKS}|{NODE}|(?:\S+\.py )?[.FEsxXR]+ *$|{HEADER}|{WORKERS}|rootdir: "
    r"|\[gw\d|(?:SUB)?(?:FAILED|ERROR|PASSED|SKIPPED|XFAIL|XPASS)|Name +Stmts|[\d.]+s \w"
    r"|[^\s:]+\.py(?:: \d+ warnings?|:\d+)$|[-_]{3,} coverage: "
    r"|\(to show a full |-{3,} Captured |  \S+:\d+: \w*Warning: |-- Docs: "
)
_STARTS = "test session starts"
_SHORT_SUMMARY = "short test summary info"
_FAILURES = ("FAILURES", "ERRORS")


class Session(Runner):
    name, labelled = "pytest", True
    opens = _OWN_LINE.source
    header = Pattern(rf"={{3,}} {_STARTS} ={{3,}}$|(?=.*[.FEsx] *\[.*%\]$){MARKS}|{VERBOSE}")
    totals = Pattern(rf"={{3,}} {_SHORT_SUMMARY} ={{3,}}$|(?==){_COUNTS}")
    closing = _SUMMARY
    names_passes = True
    outline = Outline(
        first=rf"={{3,}} {_STARTS} ={{3,}}$",
        last=_COUNTS,
        progress=rf"{MARKS}|={{3,}} ERRORS ={{3,}}$",
        quiet="(?!=)",
        failing=r"={3,} (?:FAILURES|ERRORS) ={3,}$",
        green=r"(?!.*(?:failed|error))",
    )

    def __init__(self, run: Run, certain: bool = False, listing: bool = False, every_frame: bool = False) -> None:
        super().__init__(run, certain)
        if certain:
            self.opens = ""
        self._listing, self._every_frame = listing, every_frame
        self._new_session()

    def _new_session(self) -> None:
        self._progress, self._summary = Progress(self), ShortSummary(self)
        self._section = _STARTS
        self._width = 0  # of pytest's rules; unknown until a title has come

    def owns(self, line: str) -> bool:
        if not (self.certain or self.running or self.header.match(line) or self.totals.match(line)):
            return False
        self.running = not _SUMMARY.match(line)
        return bool(line and _OWN_LINE.match(line))

    def read(self, lines: Lines) -> Iterable[str] | None:
        start = lines.at
        if self._section == _STARTS and not self._listing and not _OWN_LINE.match(lines.buffer[start]):
            return None  # what a test prints under -s is turned away at once
        for read in (self._read_frame, self._read_content, self._read_untitled):
            if (notes := read(lines)) is not None:
                self.noted(notes)
                return ()
            lines.at = start
        return None

    def _read_frame(self, lines: Lines) -> list[str] | None:
        """The lines that begin and end a run or a section."""
        if title := lines.match(_TITLE):
            if title[1] == _STARTS:
                self.began()
                self._new_session()
            self._section, self._width = title[1], len(title[0])
            self._progress.in_header = title[1] == _STARTS
            return [f"{title[1]}:"] if title[1].startswith("slowest") else []
        if summary := lines.match(_SUMMARY):
            self._name_failing_files(only_if_none=True)
            self.ended(tally(summary[1].replace("errors", "error").replace("error", "errors")), summary[1])
            self._new_session()
            return []
        if lines.match(_COVERAGE_TITLE):
            self._section = "tests coverage"
            return []
        if alarm := lines.match(_ALARM):
            self.result.stopped = True
            place = lines.match(_ONE_LINE_FAILURE) if alarm[1] == "KeyboardInterrupt" else None
            return [self.run.relative(place[0]) if place else alarm[1]]
        return [] if lines.match(_NOISE) else None

    def _read_content(self, lines: Lines) -> list[str] | None:
        section = self._section
        if section == _STARTS:
            return (self._listing and sections.take_collected(lines)) or self._progress.take(lines)
        if section in (*_FAILURES, "XFAILURES", "PASSES", "XPASSES"):
            return self._read_test(lines)
        if section.startswith("warnings"):
            return sections.take_warnings(lines, self.run)
        if section == "tests coverage":  # remarks queue up behind the failures, which still wait for their names
            return sections.take_coverage(lines) or [lines.next()]
        if section.startswith("slowest"):
            return sections.take_durations(lines) or [lines.next()]
        if section.endswith("summary info"):
            if remark := _REMARK.match(lines.peek() or ""):
                self.skips = {key: names for key, names in self.skips.items() if key[0] != remark[1]}
                return sections.take_reasons(lines, remark[1]) or [lines.next()]
            if passed := sections.take_passed(lines):
                self.result.passes = self.result.passes or passed
                self.names_passes = False  # they are named here
                return [f"PASSED {row}" for row in by_parent(passed)]
            return self._summary.read(lines)
        return None

    def _read_untitled(self, lines: Lines) -> list[str] | None:
        """Output whose start was cut off begins inside a section."""
        line = lines.peek() or ""
        if self._width or not self.run.ended:
            return None
        if OUTCOME.match(line) and ".py" in line:
            self._section = _SHORT_SUMMARY
        elif _HEADING.match(line):
            start, self._width = lines.at, len(line)
            lines.next()
            self._section = "FAILURES" if any(each.startswith("E  ") for each in self._read_block(lines)) else _STARTS
            lines.at, self._width = start, self._width if self._section == "FAILURES" else 0
        elif CAPTURED.match(line):
            self.printed("captured:", [f" {each}" for each in read_captured(Lines(self._read_block(lines)), self.run)])
            return []
        else:
            return sections.take_warnings(lines, self.run)
        return self._read_content(lines)

    def _read_test(self, lines: Lines) -> list[str] | None:
        if not (found := lines.match(_HEADING)):
            if self._section != "FAILURES" or not (failure_lines := self._take_line_style(lines)):
                return None
            self.printed(failure_lines[0], failure_lines[1:])
            return []
        heading, text = found[1], self._read_block(lines)
        if self._section in ("PASSES", "XPASSES"):
            rest = Lines(text)
            printed = [line for line in rest.take_until(CAPTURED) if line and not line.startswith("[gw")]
            if printed := printed + read_captured(rest, self.run):
                self.printed(f"{heading} passed, and printed:", [f" {line}" for line in printed])
            return []
        if text and (crashed := _WORKER_CRASH.match(text[-1])):  # the heading then names only the file
            heading = as_heading(crashed[1])
        block = read_block(heading, text, self.run, self._every_frame)
        failure = block.failure
        if self._section == "XFAILURES":
            detail = filter(None, (failure.source, *failure.detail, *failure.output))
            return [f"XFAIL {failure.name} {failure.place}", *(f" {line}" for line in detail)]
        failure.name = self._progress.full_name(block.heading) or failure.name
        self._summary.expect(block)
        self.failed(failure)
        return []

    def _read_block(self, lines: Lines) -> list[str]:
        """Up to the next heading or title. A test may print rules too, even those of a whole pytest run."""
        text: list[str] = []
        nested = 0
        while True:
            text += lines.take_until(_BOUNDARY)
            if (line := lines.peek()) is None:
                return text
            title = _TITLE.match(line)
            if title and title[1] == _STARTS:
                nested += 1
            elif nested:
                nested -= bool(_SUMMARY.match(line))
            elif title or _SUMMARY.match(line) or _COVERAGE_TITLE.match(line) or self._is_own_rule(line):
                return text
            text.append(lines.next())

    def _is_own_rule(self, line: str) -> bool:
        """pytest's rules are as wide as its titles, unless their words are wider still."""
        if not self._width:
            return bool(_HEADING.match(line))
        if _HEADING.match(line):
            return len(line) == self._width or (len(line) > self._width and line.startswith("_ "))
        return len(line) == self._width and bool(_OTHER_TITLE.match(line) or _ALARM.match(line))

    def _take_line_style(self, lines: Lines) -> list[str] | None:
        """--tb=line. Since pytest 9 the whole message comes first, and then its first line again."""
        first = lines.peek() or ""
        if first.startswith("E   "):
            marked = [lines.next(), *(f"E{line[1:]}" for line in lines.take_while(_MESSAGE_BODY))]
            message = explained(marked, "")
            place = _ONE_LINE_FAILURE.match(lines.peek() or "")
            if not (place and place[3] == first[4:]):
                return message
            lines.next()
            return [f"{self.run.relative(place[1])}:{place[2]}", *(f" {line}" for line in message)]
        place = lines.match(_ONE_LINE_FAILURE)
        return [self.run.relative(place[0])] if place else None

    def _name_failing_files(self, only_if_none: bool) -> None:
        """Progress marks tell the files with failures, where nothing else does."""
        known = {each.place.partition(":")[0] for each in self.result.failures}
        for file in self._progress.failing_files if not (only_if_none and known) else ():
            if file not in known:
                self.announced(Failure(file, is_test=False))

    def progress(self) -> Iterable[str]:
        return [*self._progress.facts(), *([] if self.run.partial else ["no summary came"])]

    def finish(self) -> Iterable[str]:
        summed_up = self._section == _SHORT_SUMMARY
        if self.running and self._progress.failing_files and self._progress.failures > len(self.result.failures):
            self._name_failing_files(only_if_none=summed_up)
        if self.running and self._progress.complete and not self.run.partial and (summed_up or not self.run.status):
            self.ended(self._progress.tally())  # -qq prints no totals
        return super().finish()

    def awaits(self, partial: str) -> bool:
        return (self.running or self.certain) and self._section == _STARTS and is_progress_so_far(partial)

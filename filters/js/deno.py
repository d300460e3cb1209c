"""deno test, check and lint."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Filter, Lines, Noise, Pattern, Run
from rtk.filters.js.explain import Explanation
from rtk.filters.js.frames import NodeStack, site
from rtk.filters.js.report import UNCAUGHT, JsRunner
from rtk.filters.shapes.kinds import KindsCondenser
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.testrun import tally
from rtk.filters.shapes.text import BLANK, indent
from rtk.filters.table import Call

_PROGRESS = r"Check \S+\.[cm]?[jt]sx?$|Download https?://\S+$"
_FILE = Pattern(r"running \d+ tests? from (\S+)$")
_OUTCOME = Pattern(r"(\./\S+ => )? *(\S.*) \.\.\.(?: (ok|ignored|FAILED)(?: \(due to .*\))? \([\dµms]+\))?$")
_OUTPUT = Pattern(r"------- ((?:pre-test |post-test )?output) -------$")
_OUTPUT_END = Pattern(r"----- (?:pre-test |post-test )?output end -----$")
_UNCAUGHT = Pattern(r"Uncaught error from (\S+) FAILED$")
_SECTION = Pattern(r" (ERRORS|FAILURES) $")
_HEADING = Pattern(r"(\S.*) => (\S+):(\d+):\d+$|(\S+) \(uncaught error\)$")
_TOTALS = Pattern(r"(?:ok|FAILED) \| (\d+ passed.* \| \d+ failed.*?) \([\dµms]+\)$")
_STEPS = Pattern(r" \(\d+ steps?\)")
_AFTER_BODY = Pattern("|".join(each.source for each in (_HEADING, _SECTION, _TOTALS)))
_LECTURE = Pattern(r"This error was not caught from a test and|It most likely originated from a dangling promise")
_CARET = Pattern(r"\s*(?:\^|~+)$")

_TYPE_ERROR = Pattern(r"(?:error: )?(TS\d+) \[ERROR\]: (.*)")
_LINT = Pattern(r"error\[([a-z][a-z-]+)\]: (.*)")
_ARROW = Pattern(r" *--> (.+\.[cm]?[jt]sx?):(\d+):\d+$")
_DRAWING = Pattern(r" *\d* +\|(?: |$)|\s*$| +docs: https://\S+$")
_HINT = Pattern(r" +(?:= hint|info): (.*)")


def select(call: Call) -> Filter | None:
    if call.has("--watch", "--json", "--compact", "--rules", "--reporter", "--inspect-brk", "--inspect-wait", "-h"):
        return None
    tests = [DenoTest] if call.subcommand == "test" else []
    return Filter(
        lambda run: [*(each(run, certain=True) for each in tests), Findings(run), Noise(run, _PROGRESS), NodeStack(run)]
    )


class DenoTest(JsRunner):
    name = "deno"
    opens = "|".join(
        ["$", *(x.source for x in (_FILE, _OUTCOME, _OUTPUT, _UNCAUGHT, _AFTER_BODY)), "error: Test failed"]
    )
    header, totals = _FILE, _TOTALS

    def __init__(self, run: Run, certain: bool = False) -> None:
        super().__init__(run, certain)
        self._titles: list[str] = []
        self._parallel = False  # then each result names its file, and comes after what the test printed

    def read(self, lines: Lines) -> Iterable[str] | None:
        if totals := lines.match(_TOTALS):
            self.ended(tally(_STEPS.sub("", totals[1])), totals[1].replace(" | 0 failed", "").replace(" |", ","))
        elif output := lines.match(_OUTPUT):
            owner = "" if self._parallel or not self._titles else f" of {' ... '.join(self._titles)}"
            self.printed(f"{output[1]}{owner}:", lines.take_until(_OUTPUT_END))
            lines.match(_OUTPUT_END)
        elif heading := lines.match(_HEADING):
            self._failure(heading[1] or UNCAUGHT, self.run.relative(heading[2] or heading[4]), heading[3], lines)
        elif uncaught := lines.match(_UNCAUGHT):
            self.announced(Failure(UNCAUGHT, uncaught[1], is_test=False))
        elif outcome := lines.match(_OUTCOME):
            self._parallel = bool(outcome[1])
            return self._outcome(outcome[0], outcome[2], outcome[3], lines.peek() or "")
        elif not (lines.match(_FILE) or lines.match(_SECTION) or lines.take_while(BLANK)):
            return None
        return ()

    def _outcome(self, line: str, title: str, outcome: str | None, following: str) -> Iterable[str] | None:
        if not (outcome or _OUTPUT.match(following) or _OUTCOME.match(following)):
            return None
        self._titles[indent(line) // 2 :] = [title]
        name = " ... ".join(self._titles)
        if outcome == "ok":
            self.passed([name])
        elif outcome == "ignored":
            self.skipped(name)
        elif outcome and "(due to " not in line:
            self.announced(Failure(name))
        return ()

    def _failure(self, name: str, file: str, line: str | None, lines: Lines) -> None:
        body = [each for each in lines.take_until(_AFTER_BODY) if not _LECTURE.match(each)]
        if not any(body):  # the closing list
            if name not in self.failed_names:
                self.announced(Failure(name, f"{file}:{line}" if line else file))
            return
        for at in range(len(body) - 2, 0, -1):  # the code and its caret, in the layout of the other runners
            if _CARET.match(body[at]) and (frame := site(body[at + 1], self.run)):
                body[at - 1 : at + 1] = [f"> {frame.line.partition(':')[0]} | {body[at - 1]}"]
        body[0] = body[0].removeprefix("error: ")
        self.explain(name, file, Explanation(body, file, self.run), line or "")

    def read_after_totals(self, lines: Lines) -> Iterable[str] | None:
        lines.take_while(BLANK)
        return () if lines.peek() is None or (self.result.failures and lines.next() == "error: Test failed") else None


class Findings(KindsCondenser):
    opens = f"{_TYPE_ERROR.source}|{_LINT.source}"

    def take(self, lines: Lines) -> Iterable[str] | None:
        if not ((head := lines.match(_TYPE_ERROR)) or (head := lines.match(_LINT))):
            return None
        notes: list[str] = []
        if place := lines.match(_ARROW):
            while lines.take_while(_DRAWING) or _HINT.match(lines.peek() or ""):
                notes += [hint[1]] if (hint := lines.match(_HINT)) and "underscore like" not in hint[1] else []
            self.add(place[1], place[2], f"{head[2]} {head[1]}", notes)
            return ()
        while (line := lines.peek()) and not _CARET.match(lines.peek(1) or "") and line.startswith("  "):
            notes.append(lines.next().strip())
        if not (_CARET.match(lines.peek(1) or "") and (frame := site(lines.peek(2) or "", self.run))):
            return None
        lines.at += 3
        lines.take_while(BLANK)
        self.add(frame.path, frame.line, f"{head[1]} {head[2].removesuffix('.')}", notes)
        return ()

"""minitest, alone or under `rails test`."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Filter, Lines, Pattern, Run
from rtk.filters.ruby.stack import FRAME, frames
from rtk.filters.shapes.quoted import Outline
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.stack import called_by_test
from rtk.filters.shapes.testrun import Runner
from rtk.filters.shapes.text import BLANK
from rtk.filters.table import Call

_OPTIONS = Pattern(r"Run options: .*--seed[ =](\d+)")
_NOISE = Pattern(r"# Running:$|[.FES]++$|Finished in [\d.]+s, [\d.]+ runs/s, [\d.]+ assertions/s\.$")
_RESULT = Pattern(r"(\S[^#]*+#.*) = [\d.]+ s = ([.FES])$")
_HEADING = Pattern(r"(?: {0,2}\d+\) )?(Failure|Error|Skipped):$")
_NAME = Pattern(r"(\S[^#]*+#.*?)(?: \[(.{1,500}:\d+)\])?:$")
_RERUN = Pattern(r"(?:bin/)?rails test (\S+:\d+)$")
_TOTALS = Pattern(r"(\d{1,9}) runs, \d+ assertions, (\d{1,9}) failures, (\d{1,9}) errors, (\d{1,9}) skips$")
_END = Pattern("|".join([_HEADING.source, _RERUN.source, _TOTALS.source, _RESULT.source, "Finished in "]))
_FRAME = Pattern(rf"    {FRAME}")
_IN_TEST = Pattern(r"\S*(?:test|spec)\S*\.rb:\d+")
_RAISED = "---Backtrace---"
_ADVICE = "You have skipped tests. Run with --verbose for details."


def select(call: Call) -> Filter | None:
    if call.has("-h", "-b", "--backtrace"):
        return None
    return Filter(lambda run: [Minitest(run, certain=True)], by_shape=True)


class Minitest(Runner):
    name = "minitest"
    opens = rf"$|Run options: |{_NOISE.source}|.* s = [.FES]$|{_HEADING.source}|\d+ runs, |You have skipped "
    header = _OPTIONS
    totals = _TOTALS
    outline = Outline(_OPTIONS.source, _TOTALS.source)
    names_passes = True

    def __init__(self, run: Run, certain: bool = False) -> None:
        super().__init__(run, certain)
        self._seed = ""

    def read(self, lines: Lines) -> Iterable[str] | None:
        lines.take_while(BLANK)
        if options := lines.match(_OPTIONS):
            self.began()
            self._seed = options[1]
        elif result := lines.match(_RESULT):
            if result[2] == ".":
                self.passed([result[1]])
            elif result[2] != "S":
                self.announced(Failure(result[1]))
        elif heading := lines.match(_HEADING):
            return self._entry(heading[1], lines)
        elif totals := lines.match(_TOTALS):
            ran, failed, errors, skipped = map(int, totals.groups())
            seed = f" (seed {self._seed})" if self._seed and failed + errors else ""
            self.ended({"failed": failed, "errors": errors, "skipped": skipped, "ran": ran}, totals[0] + seed)
        elif not lines.match(_NOISE):
            return None
        return ()

    def _entry(self, kind: str, lines: Lines) -> Iterable[str] | None:
        if not (test := lines.match(_NAME)):
            return None
        body = [line for line in lines.take_until(_END) if line.strip()]
        rerun = lines.match(_RERUN)
        if kind == "Skipped":
            self.skipped(test[1], " ".join(body))
            return ()
        if _RAISED in body and body[-1] == "-" * 15:  # by assert_raises, for an exception of another class
            at = body.index(_RAISED)
            raised = frames(body[at + 1 : -1], self.run)
            inner = [frame for frame in raised if not frame.text.startswith(f"{self.run.relative(test[2] or '')} ")]
            body = [*body[:at], *called_by_test(inner)]
        start = next((at for at, line in enumerate(body) if _FRAME.match(line)), len(body))
        stack = frames((line.removeprefix("    ") for line in body[start:]), self.run)
        place = self.run.relative(test[2] or "")
        own = [at for at, frame in enumerate(stack) if not frame.library]
        if not place and own and (found := _IN_TEST.match(stack[own[-1]].text)):
            place, stack = found[0], stack[: own[-1]]
        if rerun and rerun[1].partition(":")[0] != place.partition(":")[0]:  # the test is not where it failed
            place = f"{rerun[1]} (at {place})" if place else rerun[1]
        self.failed(Failure(test[1], place, body[:start], frames=called_by_test(stack)))
        return ()

    def read_after_totals(self, lines: Lines) -> Iterable[str] | None:
        lines.take_while(BLANK)
        return () if lines.peek() is not None and lines.next() == _ADVICE else None

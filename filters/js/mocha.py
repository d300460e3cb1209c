"""mocha's spec and dot reporters."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Filter, Lines, Pattern
from rtk.filters.js.coverage import Coverage
from rtk.filters.js.explain import Explanation
from rtk.filters.js.frames import NodeStack, site
from rtk.filters.js.report import JsRunner, take_tree
from rtk.filters.js.scripts import asks_for_names
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.text import BLANK, indent
from rtk.filters.table import Call

# node --test has the same tick, with a fraction of a millisecond after the name.
_TICK = Pattern(r" {2,}[✔✓√] (?!.*\(\d+\.\d+ms\))")
_RESULT = Pattern(rf"{_TICK.source}| {{4,}}\d+\) ")
_PENDING = Pattern(r" {4,}- ")
_RESULT_OR_PENDING = Pattern(f"{_RESULT.source}|{_PENDING.source}")
_MARKS = Pattern(r"  [․.,!]+$")
_PASSING = Pattern(r"  (?P<passed>\d{1,9}) passing \(\d+m?[smh]\)$")
_OTHERS = Pattern(r"  (\d{1,9}) (pending|failing)$")
_FAILURE = Pattern(r"  (\d{1,9})\) (.*)")
_TITLE = Pattern(r" {7,}\S")
_OWN_DIFF = ("      + expected - actual", "      actual expected")
_DEEPEST = 12


def select(call: Call) -> Filter | None:
    if call.has("-w", "--watch", "-h", "-V", "--list-reporters", "--list-interfaces", "--dry-run", "--inspect-brk"):
        return None
    if call.value("-R", "--reporter") not in (None, "spec", "dot", "min"):
        return None
    return Filter(
        lambda run: [Mocha(run, certain=True), Coverage(run), NodeStack(run)], names_passes=asks_for_names(call)
    )


class Mocha(JsRunner):
    name = "mocha"
    opens = r"$|  [^ ]| {4,}(?:[✔✓√-]|\d+\)) "
    totals, one_pass = _PASSING, _TICK
    _unexplained = 0
    _result_lines: Pattern | None = None

    def read(self, lines: Lines) -> Iterable[str] | None:
        lines.take_while(BLANK)
        if passing := lines.match(_PASSING):
            found = {"passed": int(passing[1])}
            while other := lines.match(_OTHERS):
                found["failed" if other[2] == "failing" else "pending"] = int(other[1])
            self._unexplained = found.get("failed", 0)
            self._result_lines = None
            self.ended(found)
        elif self.run.partial and _TITLE.match(lines.peek(1) or "") and (head := lines.match(_FAILURE)):
            self._failure(int(head[1]), head[2], lines)  # `tail` has cut off the totals, which come before the failures
        elif results := take_tree(lines, self._results(lines)):
            self.ticked(results)
            for mark, _, name in (line.strip().partition(" ") for line in results if not _TICK.match(line)):
                if mark == "-":
                    self.skipped(name)
                else:
                    self.announced(Failure(name))
        elif not lines.take_while(_MARKS):
            return None
        lines.take_while(BLANK)
        return ()

    def _results(self, lines: Lines) -> Pattern:
        """A test may print a list with dashes too. They mark pending tests only if the totals count as many."""
        if self._result_lines is None:
            ahead = Lines(lines.buffer[lines.at :])
            dashes = sum(bool(_PENDING.match(line)) for line in ahead.take_until(_PASSING))
            self._result_lines = _RESULT_OR_PENDING if ahead.peek(1) == f"  {dashes} pending" else _RESULT
        return self._result_lines

    def read_after_totals(self, lines: Lines) -> Iterable[str] | None:
        if not (self._unexplained and (head := lines.match(_FAILURE))):
            return None
        self._failure(int(head[1]), head[2], lines)
        return ()

    def _failure(self, number: int, title: str, lines: Lines) -> None:
        titles = [title]
        while not titles[-1].endswith(":") and len(titles) < _DEEPEST and (more := lines.match(_TITLE)):
            titles.append(more.string.strip())
        body: list[str] = []
        in_stack, margin = False, ""
        while (line := lines.peek()) is not None:
            # A message may hold a numbered list too.
            if line.startswith(f"  {number + 1}) ") and (line.endswith(":") or _TITLE.match(lines.peek(1) or "")):
                break
            if in_stack and line and not indent(line):
                break
            in_stack |= site(line, self.run) is not None
            if line.startswith(
                "+ actual - expected"
            ):  # Node's diff is part of the message, which mocha does not indent
                margin = " " * 6
            elif in_stack or line in _OWN_DIFF:
                margin = ""
            body.append(margin + lines.next())
        self._unexplained -= 1
        name = " › ".join(titles).removesuffix(":")
        self.explain(name, "", Explanation(body, "", self.run))

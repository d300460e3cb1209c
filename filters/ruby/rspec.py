"""RSpec's progress and documentation formats."""

from __future__ import annotations

from collections.abc import Iterable
from textwrap import dedent

from rtk.filters.contract import Filter, Lines, Pattern, Run, pointer
from rtk.filters.ruby.stack import FRAME, frames
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.stack import Frame, called_by_test
from rtk.filters.shapes.testrun import Runner, tally
from rtk.filters.shapes.text import BLANK, trimmed
from rtk.filters.table import Call

_SEED = Pattern(r"Randomized with seed (\d+)$")
_MARKS = Pattern(r"[.F*]++$")
_SECTION = Pattern(r"Failures:$|Pending: \(Failures listed here are expected .*\)$")
_ENTRY = Pattern(r"  (\d+)\) (.*)")
_BODY = Pattern(r" {5}|$")
_FRAME = Pattern(rf"# {FRAME}")
_FINISHED = Pattern(r"Finished in .* \(files took .* to load\)$")
_TOTALS = Pattern(r"(\d{1,9}) examples?, (\d{1,9}) failures?(?:, (\d{1,9}) pending)?(, \d+ errors? occurred .*)?$")
_RERUN = Pattern(r"rspec '?(\S+?)'? # (.*)")
_GROUP = Pattern(r"[\w#./](?!.*:$|n error occurred )")
_EXAMPLE = Pattern(r"(?:  )++[\w#.:/](?!.*(?:=>|[,{\[]$))")  # not the inside of a value that a test printed
_FAILED = Pattern(r" ++(.*) \(FAILED - (\d+)\)$")
_MOST_NAMES = 12  # lines


def select(call: Call) -> Filter | None:
    if call.has("--dry-run", "--bisect", "--init", "-v", "-h", "-b", "--backtrace"):
        return None
    if call.value("-f", "--format") not in (None, "p", "progress", "d", "doc", "documentation"):
        return None
    return Filter(lambda run: [RSpec(run, certain=True)], by_shape=True)


class RSpec(Runner):
    name = "rspec"
    header = _SECTION
    totals = Pattern(f"{_FINISHED.source}|{_TOTALS.source}")

    def __init__(self, run: Run, certain: bool = False) -> None:
        super().__init__(run, certain)
        self._section = self._seed = self._key = ""
        self._in_tree = self._has_marks = False
        self._tree_lines = 0
        self._first_names: list[str] = []
        self._numbered: dict[str, str] = {}
        self._by_name: dict[str, Failure] = {}

    def read(self, lines: Lines) -> Iterable[str] | None:
        after_blank = bool(lines.take_while(BLANK))
        if section := lines.match(_SECTION):
            self._section, self._in_tree = section[0], False
        elif (self._section or self.run.partial) and (entry := lines.match(_ENTRY)):
            self._entry(entry[1], entry[2], lines)
        elif totals := lines.match(_TOTALS):
            self._totals(totals[0])
        elif seed := lines.match(_SEED):
            self._seed = seed[1]
        elif lines.match(_FINISHED) or lines.match(_MARKS):
            self._has_marks = True
        elif not self._tree(lines, after_blank):
            return None
        return ()

    def _tree(self, lines: Lines, after_blank: bool) -> bool:
        """The names in the documentation format. What a test prints may look the same, so they can be recalled."""
        if not self.certain or self._section or self._has_marks:
            return False
        group = after_blank and _GROUP.match(lines.peek() or "") and _EXAMPLE.match(lines.peek(1) or "")
        if not (group or self._in_tree) or (after_blank and not group):
            self._in_tree = self._in_tree and not after_blank
            return False
        tree = [lines.next()] if group else []
        tree += lines.take_while(_EXAMPLE)
        if not (tree and (key := self.run.keep(tree))):
            return False
        self._key, self._in_tree = key, True
        self._tree_lines += len(tree)
        self._first_names += tree[: _MOST_NAMES - len(self._first_names)]
        for found in filter(None, map(_FAILED.match, tree)):
            self._numbered[found[2]] = found[1]
            self.announced(Failure(found[1]))
        return True

    def _entry(self, number: str, name: str, lines: Lines) -> None:
        body = dedent("\n".join(trimmed(lines.take_while(_BODY)))).split("\n")
        if self._section.startswith("Pending") or (not self._section and body[0].startswith("# ")):
            place = found.text.partition(" ")[0] if (found := self._own_frame(body)) else ""
            self.skipped(f"{name} {place}".rstrip(), body[0].removeprefix("# "), "PENDING")
            return
        name = name.removesuffix(" FIXED") if body[0].startswith("Expected pending ") else name
        self.explained(self._numbered.pop(number, name))
        source = body.pop(0)[15:] if body[0].startswith("Failure/Error: ") and body[1:2] == [""] else ""
        start = next((at for at, line in enumerate(body) if _FRAME.match(line)), len(body))
        end = next((at for at in range(start, len(body)) if not _FRAME.match(body[at])), len(body))
        stack = frames((line[2:] for line in body[start:end]), self.run)
        own = next((at for at, frame in enumerate(stack) if "_spec.rb:" in frame.text), None)
        place = "" if own is None else stack[own].text.partition(" ")[0]
        detail = [line for line in body[:start] if line.strip() not in ("", "(compared using ==)")]
        inner = called_by_test(stack[:own]) + [line for line in body[end:] if line.strip("#- ")]
        if source and not all(frame.library for frame in stack[:own]):  # it is from the innermost frame of the project
            inner, source = [f"Failure/Error: {source}", *inner], ""
        self._by_name[name] = Failure(name, place, dedent("\n".join(detail)).splitlines(), source=source, frames=inner)
        self.failed(self._by_name[name])

    def _own_frame(self, body: list[str]) -> Frame | None:
        stack = frames((line[2:] for line in body if _FRAME.match(line)), self.run)
        return next((frame for frame in stack if "_spec.rb:" in frame.text), None)

    def _totals(self, line: str) -> None:
        found = {name.split()[0].rstrip("s"): count for name, count in tally(line).items()}
        totals = {"failed": found["failure"], "errors": found.get("error", 0), "skipped": found.get("pending", 0)}
        seed = f" (seed {self._seed})" if self._seed and found["failure"] else ""
        self._point_to_tree()
        self.ended({**totals, "ran": found["example"]}, line + seed)
        self._section = ""

    def _point_to_tree(self) -> None:
        self.noted(self._first_names if self._tree_lines <= _MOST_NAMES else self.progress())
        self._tree_lines, self._first_names = 0, []

    def progress(self) -> Iterable[str]:
        return [pointer(f"{self._tree_lines} lines of names", self._key)] if self._tree_lines else ()

    def read_after_totals(self, lines: Lines) -> Iterable[str] | None:
        """The list of failed examples adds what to run each by, and after `| tail` it is all there is."""
        lines.take_while(BLANK)
        if lines.peek() == "Failed examples:":
            lines.next()
        elif rerun := lines.match(_RERUN):
            address = self.run.relative(rerun[1])
            known = self._by_name.get(rerun[2])
            if known is None:
                self.failed(Failure(rerun[2], address))
            elif not known.place and self.holds(known):
                known.place = address
            elif known.place.partition(":")[0] != address.partition(":")[0].partition("[")[0]:
                return [rerun[0]]  # a shared example, which cannot be run by its place
        elif not (seed := _SEED.match(lines.peek() or "")) or seed[1] != self._seed:
            return () if lines.peek() is None else None
        else:
            lines.next()
        return ()

"""pytest's header and progress lines."""

from __future__ import annotations

from collections import Counter, deque

from rtk.filters.contract import Lines, Pattern
from rtk.filters.python.pytest_summary import as_heading
from rtk.filters.shapes.names import joined
from rtk.filters.shapes.results import MOST_RECORDED, Failure
from rtk.filters.shapes.testrun import Runner

NODE = r"[^\s:\[]++::[^\s\[]++(?:\[.{0,2000}\])?"
GAUGE = r"\[ *\d+(?:%|/\d+)\]"
MARKS = rf"(?:(\S+\.\w+) )?([-.,FEsxXRuy]*+) *+{GAUGE}$"
HEADER = (
    r"platform \w+ -- Python \d|(?:cachedir|configfile|testpaths|plugins|asyncio|benchmark|timeout \w+): \S"
    r"|hypothesis profile '|(?:collecting \.\.\. )?collected \d+ items?(?: / \d+ \w+)*$|collecting \.\.\. $"
)
WORKERS = (
    r"created: \d+/\d+ workers?$|\d+ workers? \[\d+ items?\]$|scheduling tests via \w+$|bringing up nodes\.\.\.$"
    r"|gw\d+ (?:I|\[\d+\])(?: / gw\d+ (?:I|\[\d+\]))*$"
)

_INHERITED = r"(?: <- \S+)?"
_END = rf" *+(?:{GAUGE}|[\d.]+[mu]?s)?$"
_WORD = r"(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|RERUN)"
_HEADER = Pattern(HEADER)
_WORKERS = Pattern(WORKERS)
_WARNING = Pattern(r"\bWARNING\b|\b[Ww]arning:")
_ROOT = Pattern(r"rootdir: ([^,]+)")
_MARKS = Pattern(MARKS)
_ONLY_DOTS = Pattern(rf"\.++ ++{GAUGE}$")
_BARE_MARKS = Pattern(r"(?:(\S+\.py) )?([.FEsxXR]+) *$")
_AFTER_MARKS = Pattern(r"$|[=!]{3}|\S+\.py |\d+ \w+.* in \d")
VERBOSE = rf"{NODE}{_INHERITED} {_WORD}.* {GAUGE}$|\[gw\d+\] {GAUGE} "
_PASSED = Pattern(rf"{NODE}{_INHERITED} PASSED{_END}")
_VERBOSE = Pattern(rf"({NODE}){_INHERITED} {_WORD}(?: \((.{{0,2000}})\))?{_END}")
_SUBTEST = Pattern(rf"{NODE} SUBPASS(?:ED)?(?:[\[(].{{0,2000}}[\])])?{_END}")
_FAILED_SUBTEST = Pattern(rf"({NODE}) SUBFAILED([\[(].{{0,2000}}[\])]) +{GAUGE}$")
_LONE_PASS = Pattern(rf"PASSED{_END}")
_NAMES_A_TEST = Pattern(rf"{NODE} ")
_STARTED = Pattern(rf"({NODE}){_INHERITED} $")
_FROM_WORKER = Pattern(rf"\[gw\d+\] (?:{GAUGE} )?{_WORD} ({NODE}){_INHERITED} ?$")
_SO_FAR = Pattern(rf"(?:\S+\.\w+ )?[-.,FEsxXRuy]*$|{NODE}{_INHERITED} (?:{_WORD}{_END})?$|collecting \.\.\. $")
_OUTCOMES = {"F": "failed", "E": "errors", ".": "passed", "s": "skipped", "x": "xfailed", "X": "xpassed", "R": "rerun"}


class Progress:
    def __init__(self, runner: Runner) -> None:
        self.complete = False
        self.in_header = False  # later, under -s, a test may print lines that look like it
        self.failing_files: dict[str, None] = {}  # where the run is not verbose
        self._runner = runner
        self._marks: Counter[str] = Counter()
        self._file = self._collected = ""
        self._parallel = False
        self._awaited = ""  # a test whose prints came between its name and its outcome
        self._running: dict[str, None] = {}
        self._failing: dict[str, deque[str]] = {}

    def take(self, lines: Lines) -> list[str] | None:
        if passed := lines.take_while(_PASSED):
            self._runner.passed([line.partition(" PASSED")[0].partition(" <- ")[0] for line in passed])
            return []
        if found := lines.match(_MARKS):
            dots = lines.take_while(_ONLY_DOTS)
            self.complete = (dots or [found[0]])[-1].endswith("[100%]")
            return self._count(found[1], found[2] + "." * "".join(dots).count("."))
        if found := lines.match(_VERBOSE):
            return self._note(found[1], found[2], found[3] or "")
        if found := lines.match(_FAILED_SUBTEST):
            return self._note(f"{found[1]} {found[2]}", "FAILED", "")
        if found := lines.match(_FROM_WORKER):
            self._running.pop(found[2], None)
            return self._note(found[2], found[1], "")
        if self._parallel and len(self._running) < MOST_RECORDED and (found := lines.match(_STARTED)):
            self._running[found[1]] = None
            return []
        if named := _NAMES_A_TEST.match(lines.peek() or ""):
            self._awaited = named[0].rstrip()
        elif self._awaited and lines.match(_LONE_PASS):
            awaited, self._awaited = self._awaited, ""
            return self._note(awaited, "PASSED", "")
        if found := lines.match(_BARE_MARKS):  # under -s these letters may be a test's own, but then a mark follows
            following = lines.peek()
            return None if following is None or not _AFTER_MARKS.match(following) else self._count(found[1], found[2])
        if lines.match(_WORKERS):
            self._parallel = True
            return []
        if self.in_header and _WARNING.search(lines.peek() or ""):  # such as of a file of settings that is ignored
            return [lines.next()]
        if self.in_header and (found := lines.match(_ROOT)):
            return [] if found[1] == self._runner.run.cwd else [found.string]
        if self.in_header and (found := lines.match(_HEADER)):
            self._collected = "".join(found[0].partition("collected ")[1:])
            self.in_header = not self._collected
            return []
        return [] if lines.match(_SUBTEST) else None

    def _count(self, file: str | None, marks: str) -> list[str]:
        self._file = file or self._file
        self._marks.update(marks)
        self._runner.passed(count=marks.count("."))
        if self._file and ("F" in marks or "E" in marks) and len(self.failing_files) < MOST_RECORDED:
            self.failing_files[self._file] = None
        return []

    def _note(self, node: str, word: str, reason: str) -> list[str]:
        if word == "PASSED":
            self._runner.passed([node])
        elif word not in ("FAILED", "ERROR"):
            self._runner.skipped(node if word in ("XPASS", "RERUN") else node.partition("::")[2], reason, word)
        else:
            self._runner.announced(Failure(node))
            if len(self._failing) < MOST_RECORDED:
                self._failing.setdefault(as_heading(node), deque()).append(node)
        return []

    def full_name(self, heading: str) -> str:
        """The ID that a verbose run gave for the failure with this heading. Workers report in any order."""
        nodes = self._failing.get(heading)
        return nodes.popleft() if nodes and (len(nodes) == 1 or not self._parallel) else ""

    @property
    def failures(self) -> int:
        return self._marks["F"] + self._marks["E"]

    def facts(self) -> list[str]:
        return [
            *filter(None, [self._collected]),
            *([f"its progress marked {self.failures} as failing"] if self.failures else []),
            *([f"no result for {joined(self._running)}"] if self._running else []),
        ]

    def tally(self) -> dict[str, int]:
        return {name: self._marks[mark] for mark, name in _OUTCOMES.items() if self._marks[mark]}


def is_progress_so_far(partial: str) -> bool:
    return bool(_SO_FAR.match(partial))

"""`cargo test`: Rust's built-in test harness, summed over all the test binaries."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from rtk.filters.contract import Lines, Pattern, Run
from rtk.filters.rust.failure import failure
from rtk.filters.shapes.quoted import MARK, Outline
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.testrun import Runner, counts
from rtk.filters.shapes.text import EMPTY, trimmed

_TARGET = Pattern(r"     Running (?:unittests )?(\S+\.rs) \(.*\)$|   Doc-tests [\w-]+$")
_START = Pattern(r"running (\d{1,9}) tests?$")
_PASSED = Pattern(r"test \S+(?: - .+)? \.\.\. ok$")
_IGNORED = Pattern(r"test (\S+(?: - .+?)?) \.\.\. ignored(?:, (.*))?$")
_FAILED = Pattern(r"test (\S+(?: - .+)?) \.\.\. FAILED$|(\S+(?: - .+)?) --- FAILED$")
_MODE = Pattern(r" - (?:should panic|compile fail|compile)$")
_DOTS = Pattern(r"([.iF]+)(?: \d+/\d+)?$| \d+/\d+$")
_HEADING = Pattern(r"(failures|successes):$")
_SECTION = Pattern(r"---- (.+) stdout ----$")
_LISTED = Pattern(r"    ([\w#]+(?:::[\w#]+)*|\S+ - .*\(line \d+\))$")
_RESULT = Pattern(
    r"test result: (?:ok|FAILED)\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured; (\d+) filtered out"
    r"(?:; finished in [\d.]+s)?$"
)
_SECTION_END = Pattern(f"{_SECTION.source}|{_HEADING.source}|{_RESULT.source}")
_RERUN = Pattern(r"error: (?:doc)?test failed, to rerun pass `(.+)`$")
_TARGETS_FAILED = Pattern(r"error: \d+ targets? failed:$")
_FAILED_TARGET = Pattern(r"    `(.+)`$")
_DOCTEST_TIME = Pattern(r"all doctests ran in [\d.]+s; merged doctests compilation took [\d.]+s$")
_UNDER_WAY = Pattern(r"[.iF]+$|test \S+(?: - .+)? \.\.\. $")
_AFTER_BLANK = Pattern(f"{_START.source}|{_SECTION_END.source}")
_COUNTED = ("passed", "failed", "ignored", "measured", "filtered out")
_GOES_ON = Pattern("|".join(each.source for each in (_TARGET, _START, _RERUN, _TARGETS_FAILED, _DOCTEST_TIME)))


class Libtest(Runner):
    name, labelled = "cargo test", True
    opens = (
        r"$|test |running \d|     Running |   Doc-tests |failures:|successes:|---- |    [\w`]|error: |all doctests "
        r"|[.iF]+(?:$| \d)| \d+/\d|\S+(?: - .+)? --- FAILED$"
    )
    header = Pattern(r"     Running (?:unittests )?\S+\.rs \(.*-[0-9a-f]{16}(?:\.exe)?\)$")
    totals = _RESULT
    outline = Outline(_START.source, _RESULT.source, failing=r"failures:$|test .* FAILED$", green="test result: ok")

    def __init__(self, run: Run, certain: bool = False) -> None:
        super().__init__(run, certain)
        self._binaries: list[dict[str, int]] = []  # the counts of those that have ended
        self._so_far: Counter[str] = Counter()  # of the binary that is running
        self._size: int | None = None  # how many tests it has, while one is running
        self._file = self._heading = ""
        self._described: set[str] = set()
        self._targets: dict[str, None] = {}
        self._just_failed = False

    def read(self, lines: Lines) -> Iterable[str] | None:
        if lines.peek() == "":
            lines.next()
            return () if _AFTER_BLANK.match(lines.peek() or "") else None
        in_binary = self._size is not None or (self.run.partial and not self._binaries)
        if not ((in_binary and self._inside_binary(lines)) or self._between_binaries(lines)):
            return None
        if self._binaries and self._size is None and self.ends_here(lines, _GOES_ON):
            self._end()
        return ()

    def _between_binaries(self, lines: Lines) -> bool:
        if target := lines.match(_TARGET):
            following = lines.peek()
            if (lines.peek(1) or "").startswith(MARK):  # it heads a run that a test quotes
                return False
            if following and not (_TARGET.match(following) or _RERUN.match(following)):
                return False  # a harness of the project's own: the line says whose output follows
            self._end_binary()
            self._file = target[1] or ""
        elif start := lines.match(_START):
            self._end_binary()
            self._size = int(start[1])
        elif _RERUN.match(lines.peek() or "") and lines.peek(1) == "" and lines.peek(2) == "Caused by:":
            if not self.run.partial:  # the binary died
                self._end_binary()
            return False
        elif self._just_failed and (rerun := lines.match(_RERUN)):
            self._targets[rerun[1]] = None
            if lines.peek() == "" and _TARGETS_FAILED.match(lines.peek(1) or ""):
                lines.next()
        elif self._targets and lines.match(_TARGETS_FAILED):
            while target := lines.match(_FAILED_TARGET):
                self._targets[target[1]] = None
        else:
            return bool(lines.match(_DOCTEST_TIME))
        return True

    def _inside_binary(self, lines: Lines) -> bool:
        if passed := lines.take_while(_PASSED):
            self._so_far["passed"] += len(passed)
            self.passed([line[5:-7] for line in passed])
        elif ignored := lines.match(_IGNORED):
            self._so_far["ignored"] += 1
            self.skipped(ignored[1], ignored[2] or "", "ignored")
        elif failed := lines.match(_FAILED):
            self._so_far["failed"] += 1
            self.announced(Failure(_MODE.sub("", failed[1] or failed[2]), self._file))
        elif dots := lines.match(_DOTS):
            self._so_far.update(
                {name: (dots[1] or "").count(mark) for mark, name in zip(".Fi", _COUNTED, strict=False)}
            )
            self.passed(count=(dots[1] or "").count("."))
        elif heading := lines.match(_HEADING):
            self._heading = heading[1]
            lines.match(EMPTY)
        elif (section := lines.match(_SECTION)) and self._heading == "successes":
            self.printed(f"{section[1]} passed, and printed:", trimmed(_take_output(lines)))
        elif section:
            self._described.add(section[1])
            self.failed(failure(section[1], _take_output(lines), self.run, self._file))
        elif self._heading and (listed := lines.match(_LISTED)):
            if self._heading == "failures" and listed[1] not in self._described:
                self.announced(Failure(listed[1], self._file))
        elif result := lines.match(_RESULT):
            self._so_far, self._size = Counter(dict(zip(_COUNTED, map(int, result.groups()), strict=True))), 0
            self._end_binary()
            self._just_failed = result[2] != "0"
            lines.match(EMPTY)
        else:
            return False
        return True

    def _end_binary(self) -> None:
        self._just_failed = False
        if self._size is not None:
            missing = max(0, self._size - self._so_far.total())
            if not (missing and self.run.partial):
                self._binaries.append({**self._so_far, "without a result": missing})
            self._so_far, self._size, self._heading, self._file, self._described = Counter(), None, "", "", set()

    def _end(self) -> None:
        totals = {name: sum(each.get(name, 0) for each in self._binaries) for name in (*_COUNTED, "without a result")}
        apart = self.run.partial or self.run.repeated
        text = self._by_binary() if apart else counts(totals)
        if any(totals.values()) and sum(totals.values()) == totals["ignored"] + totals["filtered out"]:
            text = text if apart else f"no tests ran: {text}"
        self.ended(totals, text + (f"; rerun with {', '.join(self._targets)}" if self._targets else ""))
        self._binaries, self._targets = [], {}

    def _by_binary(self) -> str:
        """Where some may be missing or belong to another run, their sum would pass for the total."""
        ran = [counts(each) for each in self._binaries if sum(each.values()) > each.get("filtered out", 0)]
        idle = len(self._binaries) - len(ran)
        return " | ".join(ran + [f"{idle} with no test to run"] * bool(idle and not ran))

    def progress(self) -> Iterable[str]:
        return [f"earlier binaries: {self._by_binary()}"] if self._binaries else ()

    def awaits(self, partial: str) -> bool:
        return self._size is not None and bool(_UNDER_WAY.match(partial))

    def finish(self) -> Iterable[str]:
        if self.run.status and not self.run.partial:  # the binary died
            self._end_binary()
        if self._binaries and self._size is None:
            self._end()
        return super().finish()


def _take_output(lines: Lines) -> list[str]:
    """What a test printed. It may say "failures:" itself; the harness follows that with names and an empty line."""
    output = lines.take_until(_SECTION_END)
    while _HEADING.match(lines.peek() or ""):
        ahead = 1
        while _LISTED.match(lines.peek(ahead) or ""):
            ahead += 1
        if not lines.peek(ahead):
            break
        output += [lines.next(), *lines.take_until(_SECTION_END)]
    return output

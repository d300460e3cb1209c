"""bun test. A failure's error comes before the line that names it."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Lines, Pattern, Run
from rtk.filters.js.bun import EXCERPT, in_jest_layout
from rtk.filters.js.explain import Explanation
from rtk.filters.js.frames import with_short_stacks
from rtk.filters.js.report import JsRunner
from rtk.filters.shapes.quoted import Outline
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.text import BLANK

_START = Pattern(r"bun test v\d\S+ \(\w+\)$")
_FILE = Pattern(r"(?:::group::)?(\S+[._](?:test|spec)\.[cm]?[jt]sx?):$")
_PASSED = Pattern(r"\(pass\) |✓ .* \[[\d.]+m?s\]$")
_OTHER = Pattern(r"\((skip|todo)\) (.*)")
_FAILED = Pattern(r"(?:\(fail\)|✗(?=.*s\]$)) (.*?)(?: \[[\d.]+m?s\])?$")
_REMARK = Pattern(r"  \^ (.*)")
_ERROR = Pattern(rf"{EXCERPT}|(?:error|\w*Error): ")
_STRAY = Pattern(r"# Unhandled error between tests$")
_RULE = Pattern(r"-{31}$")
_REPEAT = Pattern(r"\d+ tests? (?:skipped|todo|failed):$")
_COUNT = Pattern(r" +(\d{1,9}) (pass|fail|skip|todo|errors?|filtered out|expect\(\) calls)$")
_RAN = Pattern(r"Ran \d+ tests? across \d+ files?\. \[[\d.]+m?s\]$")
_OWN = Pattern("|".join(x.source for x in (_START, _FILE, _PASSED, _OTHER, _FAILED, _STRAY, _REPEAT, _COUNT, _RAN)))
_COUNTED = {"pass": "passed", "fail": "failed", "skip": "skipped", "error": "errors"}


class BunTest(JsRunner):
    name = "bun"
    opens = f"$|{_OWN.source}|{_ERROR.source}"
    header, totals = _START, _RAN
    outline = Outline(_START.source, _RAN.source)

    def __init__(self, run: Run, certain: bool = False) -> None:
        super().__init__(run, certain)
        self._file = ""
        self._repeating = False  # after a long run, bun lists once more the tests that did not pass

    def read(self, lines: Lines) -> Iterable[str] | None:
        if lines.match(_START):
            self.began()
            self._repeating = False
        elif passed := lines.take_while(_PASSED):
            self.ticked(passed)
        elif file := lines.match(_FILE):
            self._file = file[1]
        elif other := lines.match(_OTHER):
            if not self._repeating:
                self.skipped(other[2], outcome=other[1].upper())
        elif lines.match(_REPEAT):
            self._repeating = True
        elif lines.match(_STRAY) and lines.match(_RULE):
            self.explain(self._file, "", self._why(lines.take_until(_RULE)))
            lines.match(_RULE)
        elif _COUNT.match(lines.peek() or ""):
            return self._totals(lines)
        elif not lines.take_while(BLANK):
            return self._failure(lines)
        return ()

    def _failure(self, lines: Lines) -> Iterable[str] | None:
        body = lines.take_until(_OWN) if _ERROR.match(lines.peek() or "") else []
        if not (failed := lines.match(_FAILED)):
            return with_short_stacks(body, self.run) or None  # an error that a test only printed
        body += [remark[1]] if (remark := lines.match(_REMARK)) else []
        if not self._repeating:
            self.explain(failed[1], self._file, self._why(body))
        elif failed[1] not in self.failed_names:
            self.failed(Failure(failed[1], detail=body))
        return () if body else self.flush()  # its error stands just above, in lines that we could not read

    def _why(self, body: list[str]) -> Explanation:
        return Explanation(in_jest_layout(body), self._file, self.run)

    def _totals(self, lines: Lines) -> Iterable[str] | None:
        found: dict[str, int] = {}
        while count := lines.match(_COUNT):
            found[_COUNTED.get(count[2], count[2])] = int(count[1])
        if "passed" not in found or "failed" not in found:
            return None
        found.pop("expect() calls", None)
        lines.match(_RAN)
        self.ended(found)
        return ()

    def read_after_totals(self, lines: Lines) -> Iterable[str] | None:
        """A row on snapshots parts the totals from their last line."""
        return () if lines.match(_RAN) else None

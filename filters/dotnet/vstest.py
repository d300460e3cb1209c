"""dotnet test: VSTest's console logger, and the lines that xUnit adds to it."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Lines, Pattern
from rtk.filters.dotnet.phrases import PHRASES, phrase
from rtk.filters.dotnet.stack import frames
from rtk.filters.shapes.failures import captured
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.stack import called_by_test
from rtk.filters.shapes.testrun import Runner, counts
from rtk.filters.shapes.text import BLANK, trimmed

_HEADER = Pattern(r"\S.{0,600}\.(?:dll|exe)\W{0,3}\(\.NET\w+, ?Version=v[\d.]+\).{0,30}$")
_BANNER = Pattern(phrase("banner", value=r"\d[\w.() -]{0,40}") + "$")
_OUTCOMES = {word: name for name in ("passed", "failed", "skipped") for word in PHRASES[name]}
_RESULT = Pattern(rf"  ({phrase('passed', 'failed', 'skipped')}) (\S.*?)( \[[<\d][^\[\]]{{0,20}}\])?$")
_SECTIONS = {f"  {text}": name for name in ("message", "stack", "stdout", "stderr") for text in PHRASES[name]}
_NUMBER = r"\D{3,40}+(\d{1,12}+)"
_SUMMARY = Pattern(rf"\S[^\d!]{{1,30}}!{_NUMBER * 4}.{{1,60}} - (\S+\.(?:dll|exe) ?\(\S+\))$")
_VERDICT = Pattern(f"(?:({phrase('run_passed')})|{phrase('run_failed')})$")
_TOTALS = {name: Pattern(f" *{phrase(f'total_{name}')}$") for name in ("passed", "failed", "skipped")}
_TOTAL = Pattern(phrase("total") + "$")
_TIME = Pattern(f" *{phrase('total_time', value='[^ ]{1,20}')}$")
_DIGITS = Pattern(r"\d+")
_XUNIT = r"\[xUnit\.net [\d:.]+\] "
_XUNIT_STEP = Pattern(rf"{_XUNIT}(?:xUnit\.net VSTest Adapter v|  (?:Discovering|Discovered|Starting|Finished): )")
_XUNIT_RESULT = Pattern(rf"{_XUNIT}    (\S.*) \[(FAIL|SKIP)\]$")
_XUNIT_DETAIL = Pattern(rf"{_XUNIT}(?:      | *$)")
_TEST_FRAME = Pattern(r"(.+:\d+) \S+$")
_END_OF_FAILURE = Pattern(f"{_RESULT.source}|{_SUMMARY.source}|{_VERDICT.source}|{_XUNIT}|{_HEADER.source}")


class VSTest(Runner):
    name, names_passes = "dotnet test", True
    opens = ""  # in another language a line may start with anything
    header = Pattern(f"{_HEADER.source}|{_XUNIT}")
    totals = Pattern(f"{_SUMMARY.source}|{_TOTAL.source}")

    def read(self, lines: Lines) -> Iterable[str] | None:
        if lines.peek() == "":  # after a result, before the totals
            return self.read(lines) if lines.take_while(BLANK) and lines.peek() is not None else None
        if lines.match(_HEADER) or lines.match(_BANNER) or lines.match(_XUNIT_STEP):
            pass
        elif summary := lines.match(_SUMMARY):
            totals = dict(zip(("failed", "passed", "skipped"), map(int, summary.groups()[:3]), strict=True))
            # A run that was aborted has `Failed!` in front of counts without a failure.
            self._ended(f"{summary[5]}: ", totals, green=not summary[0].startswith(tuple(PHRASES["failed"])))
        elif verdict := lines.match(_VERDICT):
            if not self._long_summary(lines, green=bool(verdict[1])):
                return None
        elif early := lines.match(_XUNIT_RESULT):
            detail = [line.partition("]")[2][7:] for line in lines.take_while(_XUNIT_DETAIL)]
            if early[2] == "FAIL":
                self.announced(Failure(early[1], detail=detail))
            elif detail:
                self.skipped(early[1], " ".join(detail))
        elif not self._test(lines):
            return None
        lines.take_while(BLANK)
        return ()

    def _ended(self, label: str, totals: dict[str, int], green: bool) -> None:
        remark = "" if green or totals.get("failed") else ", but the run failed"
        self.ended(totals, label + counts(totals) + remark, green)

    def _long_summary(self, lines: Lines, green: bool) -> bool:
        if not lines.match(_TOTAL):
            return False
        found = {name: lines.match(pattern) for name, pattern in _TOTALS.items()}
        totals = {name: int(_DIGITS.findall(line[0])[0]) for name, line in found.items() if line}
        lines.match(_TIME)
        self._ended("", totals, green)
        return True

    def _test(self, lines: Lines) -> bool:
        if not (result := lines.match(_RESULT)):
            return False
        outcome, name = _OUTCOMES[result[1]], result[2]
        if outcome == "passed":
            self.passed([name])
            return bool(result[3])
        if outcome == "failed" and not result[3] and lines.peek() not in _SECTIONS:
            return False
        parts: dict[str, list[str]] = {}
        if lines.peek() in _SECTIONS:
            for line in lines.take_until(_END_OF_FAILURE):
                if line in _SECTIONS:
                    section = parts.setdefault(_SECTIONS[line], [])
                else:
                    section.append(line if section else line.strip())
        if outcome == "failed":
            self.failed(self._failure(name, parts))
        elif not any(name in names for names in self.skips.values()):
            self.skipped(name, " ".join(line for part in parts.values() for line in trimmed(part)))
        return True

    def _failure(self, name: str, parts: dict[str, list[str]]) -> Failure:
        stack = frames([f"   {line.lstrip()}" for line in parts.get("stack", [])], self.run)
        own = [at for at, frame in enumerate(stack) if _TEST_FRAME.match(frame.text)]
        place, inner = "", called_by_test(stack)
        if own and all(frame.library for frame in stack[own[-1] + 1 :]):
            place, inner = stack[own[-1]].text.rpartition(" ")[0], called_by_test(stack[: own[-1]])
        output = [line for kind in ("stdout", "stderr") for line in captured(kind, parts.get(kind, []), self.run)]
        return Failure(name, place, trimmed(parts.get("message", [])), frames=inner, output=output)

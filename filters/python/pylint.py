"""pylint: findings by file, without a heading for each module."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Filter, Lines, Pattern
from rtk.filters.python.launcher import launcher_noise
from rtk.filters.python.traceback import Traceback
from rtk.filters.shapes.diagnostics import DiagnosticCondenser
from rtk.filters.table import Call

_UNTOUCHED = ("--msg-template", "--help-msg", "--list-msgs", "--generate-rcfile", "--generate-toml-config", "-h")
_PLACE = r"([^\s:][^:]{0,400}):(\d+):\d+: ([CRWEFI]\d{4}): "
_FINDING = Pattern(rf"{_PLACE}(.* \([a-z0-9-]+\))$")  # a message of several lines has its name on the last
_MODULE = Pattern(r"\*{13} Module \S+$")
_RULE = Pattern(r"-{10,}$")
_RATING = Pattern(r"Your code has been rated at ")


def select(call: Call) -> Filter | None:
    if call.has(*_UNTOUCHED) or call.value("-f", "--output-format") not in (None, "text", "colorized"):
        return None
    return Filter(lambda run: [*launcher_noise(call, run), Findings(run), Traceback(run)])


class Findings(DiagnosticCondenser):
    opens = rf"{_PLACE}|\*{{13}} Module |$"

    def take(self, lines: Lines) -> Iterable[str] | None:
        if lines.match(_MODULE):
            return () if _FINDING.match(lines.peek() or "") else None
        if found := lines.match(_FINDING):
            path, line, code, message = found.groups()
            self.add(path, line, f"{code} {message}", minor=code[0] not in "EF")
            return ()
        if lines.next() or not (lines.match(_RULE) and (rating := lines.match(_RATING))):
            return None
        lines.at += lines.peek() == ""
        return [*self.flush(), rating.string]

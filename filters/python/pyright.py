"""pyright: findings by file, with each path once and relative."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Filter, Lines, Pattern
from rtk.filters.python.launcher import launcher_noise
from rtk.filters.shapes.diagnostics import DiagnosticCondenser
from rtk.filters.table import Call

_UNTOUCHED = ("--outputjson", "--watch", "-w", "--verifytypes", "--stats", "--dependencies", "--verbose", "-h")
_PATH = r"(?:/|\w:\\)[^:]{1,400}\.(?:pyi?|ipynb)"
_FINDING = Pattern(rf"  ({_PATH}):(\d+):\d+ - (error|warning|information): (.*)")
_REASON = Pattern(r"[ \xa0]{4}")  # it indents with no-break spaces
_RULE = Pattern(r" \(report\w+\)$")
_UNKNOWN_ATTRIBUTE = Pattern(r'Attribute "\w+" is unknown$')


def select(call: Call) -> Filter | None:
    return None if call.has(*_UNTOUCHED) else Filter(lambda run: [*launcher_noise(call, run), Findings(run)])


class Findings(DiagnosticCondenser):
    opens = rf"(?:  )?{_PATH}"

    def take(self, lines: Lines) -> Iterable[str] | None:
        if not (found := lines.match(_FINDING)):
            heading = lines.next()
            return () if (lines.peek() or "").startswith(f"  {heading}:") else None
        path, line, severity, message = found.groups()
        reasons = [each.replace("\xa0", " ")[4:] for each in lines.take_while(_REASON)]
        if reasons and (rule := _RULE.search(reasons[-1])):
            message, reasons[-1] = message + rule[0], reasons[-1][: rule.start()]
        if message.startswith("Cannot access attribute"):  # and the reason only repeats it
            reasons = [each for each in reasons if not _UNKNOWN_ATTRIBUTE.match(each)]
        self.add(path, line, message if severity == "error" else f"{severity}: {message}", reasons, severity != "error")
        return ()

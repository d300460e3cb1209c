"""RuboCop: offenses without their source lines, each message once."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Filter, Lines, Pattern
from rtk.filters.shapes.kinds import KindsCondenser
from rtk.filters.shapes.text import BLANK
from rtk.filters.table import Call

_UNTOUCHED = ("-V", "-v", "-h", "-L", "--list-target-files", "--show-cops", "--stdin", "-s", "--lsp", "--server")
_OFFENSE = Pattern(r"([^\s:][^:]{0,500}):(\d+):\d+: ([IRCWEF]): ((?:\[\w+\] )?(?:[A-Z]\w+/)+\w+: .*)")
_INSPECTING = Pattern(r"Inspecting \d+ files?$")
_MARKS = Pattern(r"[.IRCWEF]*$")
_CARETS = Pattern(r"\s*+\^++$| ++$")
_PARSER = Pattern(r"\(Using Ruby [\d.]+ parser; ")


def select(call: Call) -> Filter | None:
    if call.has(*_UNTOUCHED) or call.value("-f", "--format") not in (None, "p", "progress", "c", "clang"):
        return None
    return Filter(lambda run: [RuboCop(run)], by_shape=True)


class RuboCop(KindsCondenser):
    opens = r"[^\s:][^:]*:\d+:\d+: [IRCWEF]: |Inspecting \d|Offenses:$"

    def take(self, lines: Lines) -> Iterable[str] | None:
        if lines.match(_INSPECTING):
            lines.take_while(_MARKS)
        elif offense := lines.match(_OFFENSE):
            path, line, severity, message = offense.groups()
            notes = lines.take_while(_PARSER)
            if _CARETS.match(lines.peek(1) or "") and not _OFFENSE.match(lines.peek() or ""):
                lines.at += 2
            self.add(path, line, f"{severity}: {message}", notes, minor=severity in "IRC")
        elif lines.next() != "Offenses:":
            return None
        lines.take_while(BLANK)
        return ()

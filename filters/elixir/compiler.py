"""mix compile: findings without their drawn frames, and no line for each dependency that compiled."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Lines, Pattern
from rtk.filters.shapes.kinds import KindsCondenser
from rtk.filters.shapes.text import BLANK

_STEP = Pattern(
    r"==> \w+$|Compiling \d+ files? \(\.\w+\)$|Generated \w+ app$|===> (?:Analyzing applications\.\.\.|Compiling \w+)$"
)
_START = Pattern(r"[.*?]*+( *+)(warning|error): (.*)")  # ExUnit's marks may stand in front
_PLACE = Pattern(r" *+└─ (?:\(\w+ [\w.+-]+\) )?([^\s:]+)(?::(\d+))?(?::\d+)?(?:: (.*))?$")
_SOURCE = Pattern(r" *+\d+ │ (.*)")
_DRAWING = Pattern(r" *+(?:│[ ~^]*+|typing violation found at:)?$")
_LONGEST = 80  # lines


class Compiler(KindsCondenser):
    opens = rf"{_STEP.source}|[.*?]*+ *+(?:warning|error): "
    share_for_minor = 0.3

    def take(self, lines: Lines) -> Iterable[str] | None:
        if not (steps := lines.take_while(_STEP)):
            return self._finding(lines)
        if lines.peek() is None:
            return [*self.flush(), steps[-1]]
        # Paths in what follows are relative to the application that was named last.
        named = [step for step in steps if step.startswith("==> ")]
        return [*self.flush(), named[-1]] if named else ()

    def _finding(self, lines: Lines) -> Iterable[str] | None:
        if not (start := lines.match(_START)):
            return None
        margin, severity, message = start.groups()
        body: list[str] = []
        while not (place := lines.match(_PLACE)):
            line = lines.peek()
            if line is None or len(body) > _LONGEST or _START.match(line):
                return None
            body.append(lines.next())
        if sum(bool(_SOURCE.match(line)) for line in body) > 1:  # the drawing relates several lines
            return None
        notes = [line.removeprefix(margin) for line in body if not (_DRAWING.match(line) or _SOURCE.match(line))]
        if severity == "error":
            notes += [source[1].strip() for line in body if (source := _SOURCE.match(line))]
        places = [place]
        while another := lines.match(_PLACE):
            places.append(another)
        for each in places:
            self.add(each[1], each[2] or "", f"{severity}: {message}", notes)
        lines.take_while(BLANK)
        return ()

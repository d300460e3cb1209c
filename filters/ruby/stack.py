"""Ruby's backtraces."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.shapes.stack import Frame, folded, is_library

FRAME = r"(\S.{0,500}?):(\d+)(?::in [`'](.*)')?$"  # the opening quote changed in Ruby 3.4
_FRAME = Pattern(FRAME)
_FROM = Pattern(rf"\tfrom {FRAME}")


def frames(lines: Iterable[str], run: Run) -> list[Frame]:
    """A line has a frame for each block and each method in C that it passes through; they become one."""
    found: list[Frame] = []
    last = ""
    for line in lines:
        if not (frame := _FRAME.match(line)):
            found.append(Frame(line))
            last = ""
            continue
        path = run.relative(frame[1])
        place = f"{path}:{frame[2]}"
        label = "" if "<top (required)>" in (frame[3] or "") else frame[3] or ""
        if place == last and found[-1].text != f"{place} {label}":
            found.pop()
        found.append(Frame(f"{place} {label}".rstrip(), is_library(path) or "/gems/" in path or "/lib/ruby/" in path))
        last = place
    return found


class Trace(Condenser):
    opens = r"\tfrom "

    def take(self, lines: Lines) -> Iterable[str] | None:
        found = frames((line[6:] for line in lines.take_while(_FROM)), self.run)
        return [f"  {line}" for line in folded(found)] if len(found) > 2 else None

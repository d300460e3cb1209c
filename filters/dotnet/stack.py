"""Stack traces of .NET."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.shapes.stack import Frame, folded

_CALL = r" {3,}at ([\w<][^\s(]*+)\([^()]*+\)(?:\+\w+\(\))?"
_FRAME = Pattern(rf"{_CALL}(?: in (.+):line (\d+))?$")
_RETHROWN = r" *--- End of stack trace from previous location[a-z ]* ---$"
STACK = Pattern(f"{_FRAME.source}|{_RETHROWN}")
_LIBRARIES = ("System.", "Microsoft.", "Xunit.", "NUnit.", "FluentAssertions.", "Moq.", "Castle.", "InvokeStub_")


def frames(lines: Iterable[str], run: Run) -> list[Frame]:
    """A line that is no frame, such as the border of an inner exception, stays in its place."""
    found: list[Frame] = []
    for line in lines:
        if frame := _FRAME.match(line):
            method, path, number = frame.groups()
            own = bool(path) and not path.startswith("/_/")  # where packages say that they were built
            text = f"{run.relative(path)}:{number} {'.'.join(method.split('.')[-2:])}" if own else method
            found.append(Frame(text, library=not own and method.startswith(_LIBRARIES)))
        elif line.strip() and not STACK.match(line):
            found.append(Frame(line.strip()))
    return found


class Trace(Condenser):
    opens = _CALL

    def take(self, lines: Lines) -> Iterable[str] | None:
        found = frames(lines.take_while(STACK), self.run)
        return [f"  {line}" for line in folded(found, keep=0)] if len(found) > 2 else None

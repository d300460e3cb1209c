"""prisma: its results, warnings and errors without the greetings and advertisements."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Filter, Lines, Pattern, Run
from rtk.filters.js.frames import NodeStack
from rtk.filters.shapes.text import BLANK
from rtk.filters.table import Call

_COMMANDS = (
    "generate", "validate", "format", "migrate dev", "migrate deploy", "migrate status", "migrate resolve",
    "db push", "db pull",
)  # fmt: skip
_GREETING = r"Prisma schema loaded from |Loaded Prisma config from |Environment variables loaded from "
_NOISE = Pattern(
    _GREETING + r"|Start by importing your Prisma Client|Tip: .*https://pris\.ly/|Help us improve the Prisma ORM"
    r"|Running generate\.\.\. \(Use --skip-generate|Prisma CLI Version : |\[Context: \w+\]$| +\| $"
)
_DURATION = Pattern(r" in [\d.]+m?s$")
_UPDATE = Pattern(r"│ +Update available ")
_BOX = Pattern(
    r"┌─+┐$|└─+┘$|│ +(?:│|Update available |This is a major update|https://pris\.ly/|Run the following|npm i )"
)


def select(call: Call) -> Filter | None:
    words = " ".join(call.args[:2]) + " "
    if not words.startswith(tuple(f"{command} " for command in _COMMANDS)) or call.has("--watch", "--print", "-h"):
        return None
    return Filter(lambda run: [Prisma(run), NodeStack(run)])


class Prisma(Condenser):
    opens = (
        _GREETING + r"|Start by importing|Tip: |Help us|Running generate|Prisma CLI|\[Context: | +\| $|┌─|✔ Generated P"
    )

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._greeted = False

    def take(self, lines: Lines) -> Iterable[str] | None:
        line, shown = lines.peek() or "", []
        self._greeted |= line.startswith(("Prisma schema loaded from ", "Loaded Prisma config from "))
        if line.startswith("✔ Generated Prisma Client"):
            shown = [_DURATION.sub("", lines.next()[2:])]
        elif not self._greeted:
            return None
        elif line.startswith("┌") and _UPDATE.match(lines.peek(1) or ""):
            lines.take_while(_BOX)
        elif not lines.take_while(_NOISE):
            return None
        lines.take_while(BLANK)
        return shown

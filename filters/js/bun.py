"""bun: tests, installs, scripts by shape, and the excerpt of code above an error."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Filter, Lines, Noise, Pattern
from rtk.filters.js.coverage import Coverage
from rtk.filters.js.scripts import Banner, asks_for_names, runs_untouched
from rtk.filters.table import Call

EXCERPT = r" *\d+ \|(?: |$)"
_ROW = Pattern(EXCERPT)
_CARET = Pattern(r" +\^$")
_FRAME = Pattern(r" +at \S")
_DIFF_HEAD = Pattern(r"- Expected  - \d+$")
_DIFF_ROW = Pattern(r"[-+ ] |@@ ")
_ADDED = Pattern(r"(\+|installed) (\S+@\S+)(?: \(v\S+ available\))?$")
_INSTALL_NOISE = (
    r"$|bun (?:install|add|remove|update) v\d\S+ \(\w+\)$|Resolving dependencies$"
    r"|Resolved, downloaded and extracted \[\d+\]$"
)


def select(call: Call) -> Filter | None:
    if call.has("--watch", "--hot", "--json", "--verbose", "--inspect-brk", "--inspect-wait", "-h"):
        return None
    if call.subcommand == "test":
        from rtk.filters.js.buntest import BunTest  # an install does not pay for it

        return Filter(lambda run: [BunTest(run, certain=True), Coverage(run)], names_passes=asks_for_names(call))
    if call.subcommand != "run":
        return Filter(lambda run: [Noise(run, _INSTALL_NOISE), Added(run)])
    script = next((word for word in call.rest if not word.startswith("-")), "")
    if runs_untouched(call, script, call.value("--cwd")):
        return None
    return Filter(lambda run: [Banner(run)], by_shape=True, names_passes=asks_for_names(call))


class Added(Condenser):
    opens = _ADDED.source

    def take(self, lines: Lines) -> Iterable[str]:
        rows = [row.split() for row in lines.take_while(_ADDED)]
        return [" ".join([rows[0][0], *(row[1] for row in rows)])]


class Excerpt(Condenser):
    """Only the line that the caret points at stays."""

    opens = EXCERPT

    def take(self, lines: Lines) -> Iterable[str]:
        rows = lines.take_while(_ROW)
        return rows[-1:] if lines.match(_CARET) else rows


def in_jest_layout(body: list[str]) -> list[str]:
    """Bun puts the code above the message and the legend below the diff. jest does it the other way round."""
    lines, text = Lines(body), list[str]()
    marked: list[str] = []
    while (line := lines.peek()) is not None:
        if rows := lines.take_while(_ROW):
            if lines.match(_CARET):
                text, marked = text + marked, [f"> {rows[-1].lstrip()}"]
            else:
                text += rows
        elif _DIFF_HEAD.match(line) and (lines.peek(1) or "").startswith("+ Received"):
            start = len(text) - 1
            while start > 0 and _DIFF_ROW.match(text[start - 1]):
                start -= 1
            text[start:start] = [lines.next(), lines.next(), ""]
        elif marked and _FRAME.match(line):
            text, marked = [*text, *marked, lines.next()], []
        else:
            text.append(lines.next())
    return text + marked

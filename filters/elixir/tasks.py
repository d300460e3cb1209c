"""mix deps.get and mix credo."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern
from rtk.filters.shapes.kinds import KindsCondenser
from rtk.filters.shapes.text import BLANK, plural

_RESOLVING = Pattern(r"Resolving Hex dependencies\.\.\.$|Resolution completed in [\d.]+s$")
_PACKAGE = Pattern(r"  \w+ \d[\w.+-]*$")  # without a remark such as RETIRED!
_GETTING = Pattern(r"\* Getting \w+ \(Hex package\)$")

_ISSUE = Pattern(r"┃ \[([A-Z])\] [↑↗→↘↓?] (.*)")
_PLACE = Pattern(r"┃ +(\S+?)(?::(\d+))?(?::\d+)?(?: #\((.*)\))?$")
_MORE = Pattern(r"┃ {7}(?!\S+\.exs?\b)(.*)")
_CREDO_NOISE = Pattern(
    r"┃ *$|Checking \d+ source files?(?: \(this might take a while\))? \.\.\.$"
    r"|  (?:Software Design|Code Readability|Refactoring opportunities|Warnings - please take a look|Consistency) *$"
    r"|Please report incorrect results: \S+$|Analysis took [\d.]+ seconds? \(.*\)$"
    r"|Use `mix credo explain` to explain issues, `mix credo --help` for options\.$"
)


class Dependencies(Condenser):
    opens = rf"{_RESOLVING.source}|Unchanged:$|{_GETTING.source}"

    def take(self, lines: Lines) -> Iterable[str] | None:
        if lines.take_while(_RESOLVING):
            return ()
        if fetched := lines.take_while(_GETTING):
            return [f"* Getting {', '.join(line.split()[2] for line in fetched)}"]
        heading, packages = lines.next(), lines.take_while(_PACKAGE)
        if len(packages) < 5:
            return None
        return [heading, *self.run.cut(packages, plural(len(packages), "package"))]


class Credo(KindsCondenser):
    opens = rf"┃|{_CREDO_NOISE.source}"

    def take(self, lines: Lines) -> Iterable[str] | None:
        if issue := lines.match(_ISSUE):
            message = " ".join([issue[2], *(line[8:] for line in lines.take_while(_MORE))])
            if not (place := lines.match(_PLACE)):
                return None
            self.add(place[1], place[2] or "", f"[{issue[1]}] {message}")
        elif not lines.match(_CREDO_NOISE):
            return None
        lines.take_while(BLANK)
        return ()

"""The lists and descriptions of packages that pip and uv print alike."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern
from rtk.filters.table import Call

_DASHES = Pattern(r"-+(?: -+)+ *$")
_ROW = Pattern(r"[\w.-]+ +\d\S*(?: |$)")
_FIELD = Pattern(r"(Name|Version|Summary|Home-page|Author(?:-email)?|License(?:-Expression)?|Location): ?(.*)")
_VERBOSE = Pattern(r"-v+$|--verbose$")


def is_verbose(call: Call) -> bool:
    return any(_VERBOSE.match(word) for word in call.args)


class PackageTable(Condenser):
    """The table without its padding. The heading stays if there is more than names and versions."""

    opens = r"Package +Version\b"

    def take(self, lines: Lines) -> Iterable[str] | None:
        columns = lines.next().split()
        if not lines.match(_DASHES):
            return None
        rows = [" ".join(row.split(None, 3)).rstrip() for row in lines.take_while(_ROW)]
        return rows if rows and len(columns) == 2 else [" ".join(columns), *rows]


class PackageDetails(Condenser):
    """`show`, with name, version and summary on one line, and without the fields that are empty."""

    opens = _FIELD.source

    def take(self, lines: Lines) -> Iterable[str] | None:
        shown: list[str] = []
        previous = ""
        while field := lines.match(_FIELD):
            name, value = field[1], field[2].strip()
            if (previous, name) in (("Name", "Version"), ("Version", "Summary")) and shown:
                shown[-1] += value and (f" {value}" if name == "Version" else f": {value}")
            elif name == "Name":
                shown.append(value)
            elif value:
                shown.append(f"{name}: {self.run.relative(value) if name == 'Location' else value}")
            previous = name
        return shown

"""kubectl get, logs, describe and apply."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.core.shell.options import Options, short
from rtk.filters.contract import Condenser, Filter, Lines, Pattern, Run
from rtk.filters.shapes.listing import by_folder
from rtk.filters.shapes.log import Log
from rtk.filters.shapes.table import PaddedTable, cells, column_starts, unpadded
from rtk.filters.shapes.text import indent
from rtk.filters.table import Call

_UNCHANGED = Pattern(r"([a-z0-9.-]+/\S+) unchanged$")
_FIELD = Pattern(r"( *+)([A-Za-z][\w ./()-]{0,60}:)(?: ++(.*))?$")
_PADDED_FIELD = Pattern(r" *+[A-Z][\w ./()-]{0,60}:(?:  |$)")
_UNDERLINE = Pattern(r" ++-++(?: ++-++)++ *+$")
_END_OF_DATA = Pattern(r"BinaryData$|Events:")
_USERS_TEXT = frozenset({"Annotations:", "Command:", "Args:", "Environment:", "Message:"})


def select(call: Call) -> Filter | None:
    is_logs = call.subcommand == "logs"  # where -f is --follow, not --filename
    options = Options(call.args, short("cklLnosv" if is_logs else "fklLnosv") + " --output")
    output = options.value("-o --output", "wide").removeprefix("=")
    if output != "wide" or options.has("-h -w --watch --watch-only --raw --template"):
        return None
    if is_logs:
        endless = options.has("-f --follow") and not call.finished
        return None if endless else Filter(lambda run: [Log(run, timed=not options.has("--timestamps"))])
    if call.subcommand == "get":
        return Filter(lambda run: [PaddedTable(run)], cap=1)
    if call.subcommand == "describe":
        return Filter(lambda run: [Description(run)])
    return None if "edit-last-applied" in call.rest else Filter(lambda run: [Unchanged(run)])


class Unchanged(Condenser):
    """What `apply` left alone, by kind. What it changed keeps a line of its own."""

    opens = _UNCHANGED.source

    def take(self, lines: Lines) -> Iterable[str] | None:
        names = [line.rpartition(" ")[0] for line in lines.take_while(_UNCHANGED)]
        return [f"unchanged: {'; '.join(by_folder(names))}"] if len(names) > 2 else None


class Description(Condenser):
    """Only kubectl's own padding goes: a ConfigMap's data, a script or an annotation keeps its spaces."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._in_data = False
        self._text_below: int | None = None  # the indent of the field whose value is being printed

    def take(self, lines: Lines) -> Iterable[str] | None:
        if self.run.partial and not lines.at + lines.dropped:  # `tail` may have cut into a ConfigMap's data
            self._in_data = next((line for line in lines.buffer if line in ("Data", "BinaryData")), "") == "BinaryData"
        line = lines.next()
        self._in_data = line == "====" or (self._in_data and not _END_OF_DATA.match(line))
        if self._in_data or (self._text_below is not None and (indent(line) > self._text_below or not line)):
            return [line]
        self._text_below = None
        if field := _FIELD.match(line):
            self._text_below = indent(line) if field[2] in _USERS_TEXT else None
            return [f"{field[1]}{field[2]} {field[3]}" if field[3] else field[1] + field[2]]
        return self._table(line, lines) if indent(line) and _UNDERLINE.match(lines.peek() or "") else None

    def owns(self, line: str) -> bool:
        return bool(_PADDED_FIELD.match(line))

    def _table(self, header: str, lines: Lines) -> list[str] | None:
        starts = column_starts(header)
        lines.next()
        rows = [cells(header, starts) or []]
        while (line := lines.peek()) and (row := cells(line, starts)):
            rows.append(row)
            lines.next()
        table = unpadded(rows) if rows[0] and len(rows) > 1 else None
        return table and [header[: starts[0]] + row for row in table]

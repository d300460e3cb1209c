"""psql: aligned tables without their padding. Cells stay as psql shows them, so `-P null=...` still tells."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rtk.core.shell.options import Options, short
from rtk.filters.contract import Condenser, Filter, Lines, Pattern
from rtk.filters.shapes.log import Repeats
from rtk.filters.shapes.table import unpadded
from rtk.filters.shapes.text import EMPTY
from rtk.filters.table import Call

_VALUED = short("cdfFhLopPRTUv") + " --command --file --pset --set --variable"
_UNTOUCHED = (
    "-A --no-align --csv -H --html -t --tuples-only -z --field-separator-zero -0 --record-separator-zero "
    "-s --single-step -W --password"
)
_OWN_FORMAT = Pattern(r"(?i)\\watch|\\copy|\bstdout\b|\\[at]\b|(?:^|-P|pset[ =])(?:format|tuples_only)\b")
_RULE = Pattern(r"-{3,}+(?:\+-{3,}+)*+$")
_FOOTER = Pattern(r"\(\d+ rows?\)$")
_NUMBER = Pattern(r" *+-?\$?\d[\d.,]*+(?:e[-+]\d+)?$")
_RECORD = Pattern(r"(-\[ RECORD \d+ \])[-+]*$")
_FIELD = Pattern(r"([^|]*+)\| (.*)")
_FOR_THE_END = 500  # characters, for the pointer and the count of rows
_NEWLINE = "↵"  # psql's own mark in its Unicode style; the usual + could be the end of a value


def select(call: Call) -> Filter | None:
    options = Options(call.args, _VALUED)
    if not options.has("-c --command -f --file -l --list") or options.has(_UNTOUCHED):
        return None
    if any(map(_OWN_FORMAT.search, call.args)):
        return None
    return Filter(lambda run: [Aligned(run), Expanded(run), Repeats(run)], data=True)


def _on_screen(line: str) -> Sequence[str]:
    """The line by screen columns, which is how psql pads."""
    if line.isascii():
        return line
    from unicodedata import category, east_asian_width  # seldom needed

    columns = [""]
    for char in line:
        if category(char) in ("Mn", "Me", "Cf"):
            columns[-1] += char
        else:
            columns += [char, ""] if east_asian_width(char) in "WF" else [char]
    return columns[1:]


def _cells(line: str, widths: list[int]) -> list[tuple[str, bool]] | None:
    """Each cell with its padding, and whether it goes on in the next line. None if this is no row."""
    columns = _on_screen(line)
    row: list[tuple[str, bool]] = []
    start = 0
    for width in widths:
        field = "".join(columns[start : start + width])
        mark = "".join(columns[start + width - 1 : start + width])
        start += width + 1
        border = "".join(columns[start - 1 : start])
        is_last = len(row) == len(widths) - 1
        if not field.startswith(" ") or mark not in ("", " ", "+") or border != ("" if is_last else "|"):
            return None
        row.append((field[1 : -1 if mark else None], mark == "+"))
    return row


def _trimmed(column: Sequence[tuple[str, bool]], is_last: bool) -> list[str]:
    """Spaces before a text are part of it, and so are those after the last cell, which is not padded."""
    filled = [text for text, _ in column if text.strip()]
    flush_right = len({len(text.rstrip(" ")) for text in filled}) == 1 and not any(text[-1] == " " for text in filled)
    if flush_right and any(map(_NUMBER.match, filled)) and not any(more for _, more in column):
        return [text.strip(" ") for text, _ in column]
    return [text.rstrip(" ") + _NEWLINE if more else text if is_last else text.rstrip(" ") for text, more in column]


def _rows(screen_rows: list[list[tuple[str, bool]]]) -> list[list[str]]:
    columns = list(zip(*screen_rows, strict=True))
    trimmed = [_trimmed(column, at == len(columns) - 1) for at, column in enumerate(columns)]
    rows: list[list[str]] = []
    goes_on = False
    for screen_row, *row in zip(screen_rows, *trimmed, strict=True):
        if goes_on:
            row = [before + after for before, after in zip(rows.pop(), row, strict=True)]
        rows.append(row)
        goes_on = len(row) > 1 and any(more for _, more in screen_row)
    return rows


class Aligned(Condenser):
    opens = " "

    def take(self, lines: Lines) -> Iterable[str] | None:
        is_title = not _RULE.match(lines.peek(1) or "")
        shown = [lines.next().strip()] if is_title else []
        header, rule = lines.peek() or "", lines.peek(1) or ""
        widths = [len(dashes) for dashes in rule.split("+")]
        titles = _cells(header, widths) if _RULE.match(rule) else None
        if titles is None:
            return None
        lines.at += 2
        screen_rows = []
        while (line := lines.peek()) and (row := _cells(line, widths)):
            screen_rows.append(row)
            lines.next()
        rows = unpadded([[title.strip() for title, _ in titles], *_rows(screen_rows)])
        if rows is None:
            return None
        shown += self._within_budget(rows)
        if footer := lines.match(_FOOTER):
            shown.append(footer[0])
            lines.match(EMPTY)
        return shown

    def _within_budget(self, rows: list[str]) -> list[str]:
        if self.run.text_fits:
            return rows
        space = self.run.text_limit - _FOR_THE_END
        for at, row in enumerate(rows):
            space -= len(row) + 1
            if space < 0 and at > 1:
                return rows[:at] + self.run.cut(rows[at:])
        return rows


class Expanded(Condenser):
    """`-x`: a line for each column."""

    opens = _RECORD.source

    def take(self, lines: Lines) -> Iterable[str]:
        shown = [_RECORD.sub(r"\1", lines.next())]
        width = (lines.peek() or "").find("|")
        while (field := _FIELD.match(lines.peek() or "")) and len(field[1]) == width:
            shown.append(f"{field[1].rstrip()}|{field[2]}")
            lines.next()
        return shown

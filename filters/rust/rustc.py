"""Reads one of rustc's messages: its parts, and the labels that are drawn under the source."""

from __future__ import annotations

from rtk.filters.contract import Lines, Pattern

HEAD = Pattern(r"(error|warning)(?:\[(E\d+)\])?: (.+)")
_PART = Pattern(r"(note|help):(?: (.*))?$")
_FOOTNOTE = Pattern(r"( +)= (note|help|warning): (.*)")
_PLACE = Pattern(r" *(?:-->|:::) (.+?):(\d+):(\d+)$")
_SOURCE = Pattern(r" *(\d+) +([|+~-])(?: (.*))?$")
_DRAWING = Pattern(r" +\|(?: (.*))?$|\.\.\.[ |]*$")
_UNDERLINES = Pattern(r"(?:[ |_/]*[-^+~]+(?=[ |_]|$))*(?:[ |]|[_/]+(?=[ |]|$))*")


class Label:
    """`code` is the underlined source, where that can be told. A primary label is under `^^^`."""

    __slots__ = ("code", "line", "path", "primary", "text")

    def __init__(self, path: str, line: str, text: str, code: str, primary: bool) -> None:
        self.path, self.line, self.text, self.code, self.primary = path, line, text, code, primary


class Part:
    """The message itself, or a note or help below it. `source` holds (line, mark, text); the mark is one of `|+-~`."""

    __slots__ = ("code", "column", "error_code", "gaps", "kind", "labels", "line", "more", "path", "source", "text")

    def __init__(self, kind: str, text: str, error_code: str = "") -> None:
        self.kind, self.text, self.error_code = kind, text, error_code
        self.path = self.line = self.column = self.code = ""
        self.more: list[str] = []
        self.labels: list[Label] = []
        self.source: list[tuple[str, str, str]] = []
        self.gaps: set[int] = set()  # the entries of `source` before which rustc left lines out


def read_message(lines: Lines) -> list[Part] | None:
    """Stops at the first line that it does not know. Other tools copy the layout, so the file must be Rust's."""
    head = lines.match(HEAD)
    place = head and _PLACE.match(lines.peek() or "")
    if not (head and place and place[1].endswith(".rs")):
        return None
    parts = [Part(head[1], head[3], head[2] or "")]
    _read_snippet(lines, parts[0])
    while True:
        if found := lines.match(_PART):
            parts.append(Part(found[1], found[2] or ""))
            _read_rest_of_text(lines, parts[-1], len("note: "))
        elif found := lines.match(_FOOTNOTE):
            parts.append(Part(found[2], found[3]))
            _read_rest_of_text(lines, parts[-1], found.start(3))
        else:
            return parts
        _read_snippet(lines, parts[-1])


def _read_rest_of_text(lines: Lines, part: Part, indent: int) -> None:
    while (line := lines.peek()) and line.startswith(" " * indent):
        if _DRAWING.match(line) or _PLACE.match(line) or _FOOTNOTE.match(line):
            return
        if text := lines.next().strip():
            part.more.append(text)


def _read_snippet(lines: Lines, part: Part) -> None:
    path, number, source, underlines = "", "", "", ""
    while True:
        if found := lines.match(_PLACE):
            path = found[1]
            if not part.path:
                part.path, part.line, part.column = found.groups()
        elif found := lines.match(_SOURCE):
            number, source, underlines = found[1], found[3] or "", ""
            part.source.append((number, found[2], source))
        elif found := lines.match(_DRAWING):
            row = found[1] or ""
            if found[0].startswith("..."):
                part.gaps.add(len(part.source))
            drawn = _UNDERLINES.match(row[:1000])
            art, text = row[: drawn.end() if drawn else 0].rstrip(), row[drawn.end() if drawn else 0 :]
            column = len(row) - len(text)
            if art.strip(" |_/"):
                underlines, column = art, len(art) - 1
                if not part.code and (path, number) == (part.path, part.line):
                    part.code = _underlined(source, art, art.find("^"))
            if text:
                primary = underlines[column : column + 1] == "^"
                part.labels.append(Label(path, number, text, _underlined(source, underlines, column), primary))
        else:
            return


def _underlined(source: str, underlines: str, column: int) -> str:
    """Nothing for a span that overlaps another or runs over lines, or where wide characters shift the columns."""
    if not (0 <= column < len(underlines) and source.isascii()) or underlines[column] not in "^-":
        return ""
    start = underlines.rfind(" ", 0, column) + 1
    span = underlines[start:].partition(" ")[0]
    return "" if span.strip(underlines[column]) else source[start : start + len(span)]

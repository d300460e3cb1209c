"""The expected and received values of an assertion, as jest, vitest and playwright show them."""

from __future__ import annotations

from itertools import groupby

from rtk.filters.contract import Pattern, Run, pointer
from rtk.filters.shapes.text import indent

_MINUS = Pattern(r"- (Expected|Snapshot)(?: \w+)?:?(?: +- \d+)?$")
_PLUS = Pattern(r"\+ Received(?: \w+)?:?(?: +\+ \d+)?$")
_ROW = Pattern(r"[-+ ](?: |$)|@@ -\d|$")
_OPENING = Pattern(r".*[\[{]$|\s*<[^/]")
_IDENTITY = Pattern(r'\s*"(?:id|key|name|type|code|path)": .*,$')
_BRACKET = Pattern(r"  (?:(?:Object )?\{|\})$")  # without an array's, a list of lists would read as a list
RESTATED = Pattern(r"expected (?:.{1,400} to (?:deeply|strictly) equal |'.{0,400} to be ')")
_ABRIDGED = Pattern(r"…|\[(?:Object|Array)\]|Array\(|Object \(")
_WORD = Pattern(r"\w+")
_CONTEXT = 1
_SHORTEST_GAP = 2
_WORTH_A_POINTER = 5
_GAP = "  …"


def with_short_diffs(lines: list[str], run: Run) -> list[str]:
    """A message whose diffs keep the changed lines, what encloses them and their neighbours."""
    shown: list[str] = []
    at = 0
    while at < len(lines):
        minus = _MINUS.match(lines[at])
        if minus and (end := _end_of_restatement(lines, at, next(filter(None, reversed(shown)), ""))):
            at = end
            continue
        if not (minus and at + 1 < len(lines) and _PLUS.match(lines[at + 1])):
            shown.append(lines[at])
            at += 1
            continue
        start = at = at + 2
        while at < len(lines) and _ROW.match(lines[at]):
            at += 1
        rows = _without_spacing(lines[start:at])
        while shown and not shown[-1]:
            shown.pop()
        if shown and _is_restated(rows, shown[-1]):
            continue
        if shown and len(rows) > 1 and RESTATED.match(shown[-1]):
            shown.pop()  # vitest's one-line form of the same two values, with their ends cut off
        shown += [f"-{minus[1].lower()} +received", *_changes(rows, run)]
    return shown


def _end_of_restatement(lines: list[str], start: int, message: str) -> int:
    """vitest lays out both values again, even where its message has them whole. 0 if these lines add something."""
    if not RESTATED.match(message) or _ABRIDGED.search(message) or "'" in message[:10]:
        return 0
    words = set(_WORD.findall(f"{message} Expected Received Object Array"))
    end = next((at for at in range(start, len(lines)) if lines[at].startswith("at ")), len(lines))
    return end if words.issuperset(_WORD.findall(" ".join(lines[start:end]))) else 0


def _without_spacing(rows: list[str]) -> list[str]:
    """A row of spaces is an empty line of the value, so only empty rows go."""
    text = "\n".join(rows).strip("\n")
    return text.split("\n") if text else []


def _is_restated(rows: list[str], message: str) -> bool:
    if [row[:1] for row in rows] != ["-", "+"]:
        return False
    expected, received = rows[0][2:], rows[1][2:]
    return any(
        message == f"expected {quote}{received}{quote} to {verb} {quote}{expected}{quote}"
        for quote in ("", "'")
        for verb in ("be", "deeply equal", "strictly equal")
    )


def _changes(rows: list[str], run: Run) -> list[str]:
    """Equal lines are left out only if they outweigh the pointer to them."""
    if len(rows) > 2 and _BRACKET.match(rows[0]) and _BRACKET.match(rows[-1]):
        rows = rows[1:-1]
    if not any(row.startswith(("-", "+")) for row in rows):
        return rows
    wanted = _worth_reading(rows)
    kept: list[str] = []
    left_out = 0
    for shown, stretch in groupby(enumerate(rows), lambda numbered: numbered[0] in wanted):
        part = [row or " " for _, row in stretch]
        if shown or len(part) < _SHORTEST_GAP:
            kept += part
        else:
            kept.append(_GAP)
            left_out += sum(not row.startswith("@@") for row in part)
    if left_out >= _WORTH_A_POINTER and (key := run.keep(rows)):
        kept.append(pointer(f"{left_out} equal lines", key))
    else:
        kept = [row or " " for row in rows]
    return [_GAP if row.startswith("@@") else row for row in kept]


def _worth_reading(rows: list[str]) -> set[int]:
    wanted: set[int] = set()
    enclosing: list[int] = []
    for at, row in enumerate(rows):
        if row.startswith("@@"):
            enclosing = []
            continue
        while enclosing and indent(rows[enclosing[-1]][1:]) >= indent(row[1:]):
            enclosing.pop()
        if row.startswith(("-", "+")):
            wanted.update(enclosing, range(at - _CONTEXT, at + _CONTEXT + 1))
        elif _OPENING.match(row):
            enclosing.append(at)
        elif _IDENTITY.match(row):  # tells which element of a list differs
            wanted.add(at)
    return wanted

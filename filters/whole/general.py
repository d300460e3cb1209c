"""Steps for a tool's messages of any kind. `folders.py` and `repeats.py` have more."""

from __future__ import annotations

import re

from rtk.filters.channel import without_colour
from rtk.filters.contract import Pattern, Run, pointer

_OVERWRITTEN = Pattern(r"(?m)^[^\r\n]*\r[^\n]+")
_PROGRESS = Pattern(r"\d ?%|^\s*$|^\s*[⠀-⣿|/\\-]\s|\d ?/ ?\d")
_TROUBLE = Pattern(r"(?i)\b(?:error|fail|warn|fatal|denied|cannot|could not|retry)")
_TO_FIRST_COLUMN = Pattern(r"\x1b\[[01]?G")
_NUMBERS = Pattern(r"[\d.,\s]+")
_PADDING = Pattern(r"(?m)^ +(?=\d+\t)")
_RULE = Pattern(r"(?m)^(?=.*[|+─━═]) *[-=─━═|+:┌-╋╞-╪]{20,} *$|^⎯{5}.*⎯$")
_RULES_GAIN = 24  # bytes, since a character for drawing boxes is a token or more
_DASHES = Pattern(r"(([-=─━═⎯])\2\2)\2+")
_VERY_LONG = Pattern(r"(?m)^.{1000,}$")
_CODE = Pattern(r"function\(|\)=>|[;{}](?:var|let|const|return|if)\b")
_MINIFIED_START = 200
_LEAST_GAIN = 60  # characters; for less, output is better left as the tool wrote it
_AT_ONCE = 1 << 20
_SAMPLE = 4096


def is_json(text: str) -> bool:
    """As far as its ends tell. Equal lines there are values, which a count would spoil."""
    return text.startswith(("{\n", "[\n")) and text[-3:].removesuffix("\n").endswith(("\n}", "\n]"))


def last_progress(text: str) -> str:
    """Without the readings of a progress meter that a later one wrote over."""
    if "\r" not in text or text.count("\r") == text.count("\r\n"):
        return text
    return _OVERWRITTEN.sub(_last_reading, text)


def without_redrawing(text: str) -> str:
    """A program may go back to the start of the line with an escape code. Merely dropping that would join two texts."""
    returns = _TO_FIRST_COLUMN.sub("\r", text) if "\x1b" in text else text
    return text if returns == text else last_progress(without_colour(returns))


def _last_reading(found: re.Match[str]) -> str:
    line = found[0].removesuffix("\r")
    if len(line) > _AT_ONCE:
        return found[0]
    *earlier, last = line.rstrip("\r ").split("\r")
    outline = _NUMBERS.sub("", last)
    others = (part for part in earlier if _NUMBERS.sub("", part) != outline)
    kept = [part for part in others if not _PROGRESS.search(part) or _TROUBLE.search(part)]
    return "\r".join([*kept, last]) + found[0][len(line) :]


def counted_repeats(text: str) -> str:
    """`line [x9]` for a run of equal lines."""
    pieces, start = [], 0
    while start < len(text):
        end = text.find("\n", start + _AT_ONCE) + 1 or len(text)
        piece = text[start:end]
        in_the_middle = start > 0 and end < len(text)  # of so much that it will be cut, unless it is all repeats
        pieces.append(piece if in_the_middle and _counted(piece[:_SAMPLE]) == piece[:_SAMPLE] else _counted(piece))
        start = end
    return "".join(pieces)


def _counted(text: str) -> str:
    first = text[: text.find("\n") + 1]
    if len(text) > _SAMPLE and first.strip() and (times := len(text) // len(first)) > 2 and text == first * times:
        return f"{first.rstrip()} [x{times}]\n"
    lines = text.split("\n")
    same = bytes(map(str.__eq__, lines, lines[1:-1]))  # a byte for each line, so that runs are found in C
    shown: list[str] = []
    done = at = 0
    while (start := same.find(b"\1\1", at)) >= 0:
        at = same.find(b"\0", start) if same.find(b"\0", start) >= 0 else len(same)
        line, times = lines[start], at - start + 1
        if line.strip() and (len(line) + 1) * (times - 1) >= _LEAST_GAIN:
            shown += [*lines[done:start], f"{line.rstrip(chr(13))} [x{times}]"]
            done = at + 1
    return "\n".join(shown + lines[done:]) if done else text


def short_rules(text: str) -> str:
    """Rules stay, since they may part a table's rows, but not their width."""
    short = _RULE.sub(lambda rule: _DASHES.sub(r"\1", rule[0]), text) if len(text) < _AT_ONCE else text
    return short if len(text.encode(errors="replace")) - len(short.encode(errors="replace")) >= _RULES_GAIN else text


def without_minified(text: str, run: Run) -> str:
    """The start of each line of minified code, which a tool quotes as the place of an error."""
    return _VERY_LONG.sub(lambda line: _cut_if_minified(line[0], run), text) if len(text) < _AT_ONCE else text


def _cut_if_minified(line: str, run: Run) -> str:
    is_dense = line.count(" ") < len(line) // 15 and len(_CODE.findall(line)) > len(line) // 150
    key = run.keep([line]) if is_dense else None
    what = f"{len(line) - _MINIFIED_START} more characters of minified code"
    return f"{line[:_MINIFIED_START]}… {pointer(what, key)}" if key else line


def without_padding(text: str) -> str:
    """The spaces before the numbers of `nl` and `cat -n`."""
    return _PADDING.sub("", text)

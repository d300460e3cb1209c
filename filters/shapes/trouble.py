"""Which lines of a log tell of errors, and which of those to keep first when it must be cut."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from rtk.filters.contract import Pattern

ERROR_WORDS = (
    "error", "err!", "fail", "panic", "fatal", "exception", "traceback", "assert", "denied", "refused", "critical",
    "emerg", "severe", "killed", "timed out", "out of memory", "segmentation", "deadlock", "unable to", "cannot ",
    "could not",
)  # fmt: skip
WORDS = (*ERROR_WORDS, "warn")
"""In lower case. A line without any of these is routine, unless only a number or a letter gives its level."""

_MENTION = Pattern("|".join(ERROR_WORDS))
_ERROR = Pattern(
    r"\b(?:ERROR|ERR|FATAL|CRIT(?:ICAL)?|SEVERE|EMERG|PANIC|FAIL(?:ED)?)\b|(?:[Ee]rror|Exception|[Ff]atal|panic)[:\]]"
    r"""|(?:level|severity)"?[=:] ?"?(?:error|fatal|[56]0\b)|Traceback |^[EF]\d{4} |" 5\d\d """
    r"""|status\w{0,5}"?[=:] ?"?5\d\d\b"""
)
_WARNING = Pattern(r'(?i)warn|^w\d{4} |"level": ?40\b')
_NONE = Pattern(r"\b(?:0|no) (?:errors?|fail\w*)|(?:errors?|fail\w*)\"?[=:] ?(?:0\b|null|none|false|\[\])")
_PARTICULARS = Pattern(r"[0-9a-f-]{8,}+|\d++")
_LONGEST = 1000  # characters of a line that are searched
_FLOOD = 50  # lines that differ only in their numbers

_STATED, _MENTIONED, _WARNED, _ROUTINE = range(4)


def _level(line: str) -> int:
    line = line[:_LONGEST]
    if _ERROR.search(line):
        return _STATED
    lower = line.lower()
    if _MENTION.search(lower) and _MENTION.search(_NONE.sub("", lower)):
        return _MENTIONED
    return _WARNED if _WARNING.search(line) else _ROUTINE


def ranked(lines: Sequence[str]) -> list[int]:
    """The indices of the errors and warnings, the most telling first. A line that repeats an earlier one is left out.

    Errors about different records outrank warnings, but a flood of them must not hide a single line of another kind.
    """
    firsts = {line: at for at, line in reversed(list(enumerate(lines)))}
    seen: Counter[str] = Counter()
    ranks: list[tuple[bool, int, bool, int]] = []
    for at in sorted(firsts.values()):
        level = _level(lines[at])
        if level == _ROUTINE:
            continue
        kind = _PARTICULARS.sub("", lines[at][:_LONGEST])
        earlier = seen[kind]
        seen[kind] += 1
        if level == _STATED or (level == _MENTIONED and earlier < _FLOOD) or not earlier:
            ranks.append((earlier >= _FLOOD, level, earlier > 0, at))
    return [at for *_, at in sorted(ranks)]


def with_errors(what: str, lines: Iterable[str], at_least: bool = False) -> str:
    """What a cut holds: `90 lines cut, 3 of them mentioning errors`."""
    count = sum(_level(line) <= _MENTIONED for line in lines)
    return f"{what}, {'at least ' * at_least}{count} of them mentioning errors" if count else what

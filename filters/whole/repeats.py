"""What a tool's messages say more than once: whole blocks, and the starts of a log's lines."""

from __future__ import annotations

from collections import Counter
from os.path import commonprefix

from rtk.filters.contract import Pattern

LIBRARY_WARNING = Pattern(
    r"(?m)^(?P<place>\S+\.py:\d+):? (?P<python>\w*(?:Deprecation|Future|User|Import)Warning): .*(?:\n  \S.*)?$"
    r"|^\(node:\d+\) (?:\[\w+\] )?(?P<node>(?:Deprecation|Experimental)Warning): .*(?:\n\(Use `node --trace.*)?$"
    r"|^npm warn (?:Unknown \w+ config|config) .*$"
)
_WORD = Pattern(r"[^\W\d]{3}")  # rows of numbers are results, and stay
_LARGEST = 200_000  # characters
_LEAST_GAIN = 120  # characters
_QUOTED = 48  # characters of the lines that name a block
_LOG_START = Pattern(r"[^\n]{0,60}?(?:\d\d:\d\d:\d\d|\d{4}[-/]\d\d[-/]\d\d|\b(?:DEBUG|INFO|TRACE)\b)")
_UP_TO_A_TIME = Pattern(r".*\d{4}-\d\d-\d\dT(?=[\d:.]*$)")
_LAST_WORD = Pattern(r"\S*$")
_FROM_SEVERITY = Pattern(r"(?i)(?:error|fatal|fail|warn|panic).*")
_SHORTEST_START = 10
_LONGEST_START = 120
_FEWEST_LINES = 5


def folded_blocks(text: str) -> str:
    """One line for lines that stand above word for word."""
    lines = text.split("\n") if len(text) <= _LARGEST else []
    if len(set(lines)) == len(lines):
        return text
    namesakes = Counter(map(_name, set(lines)))
    first_places: dict[str, int] = {}
    is_folded = [False] * len(lines)
    shown: list[str] = []
    at = 0
    while at < len(lines):
        first = first_places.setdefault(lines[at], at) if namesakes[_name(lines[at])] == 1 else at
        block = lines[at : at + _length_of_repeat(lines, first, at, is_folded)]
        if block and sum(map(len, block)) >= len(reference := _reference(block)) + _LEAST_GAIN:
            shown.append(reference)
            is_folded[at : at + len(block)] = [True] * len(block)
            at += len(block)
        else:
            shown.append(lines[at])
            at += 1
    return "\n".join(shown)


def _name(line: str) -> str:
    """Lines of a log begin alike, so its end is quoted too."""
    line, half = line.strip(), _QUOTED // 2
    return line if len(line) <= _QUOTED else f"{line[:half]}…{line[-half:]}"


def _length_of_repeat(lines: list[str], first: int, at: int, is_folded: list[bool]) -> int:
    if first == at or not _WORD.search(lines[at][:_QUOTED]):
        return 0
    count, most = 0, min(at - first, len(lines) - at)
    while count < most and lines[first + count] == lines[at + count] and not is_folded[first + count]:
        if LIBRARY_WARNING.match(lines[at + count]):  # a later stage may shorten it
            break
        count += 1
    while count and not any(map(str.isalnum, lines[at + count - 1])):
        count -= 1
    return count


def _reference(block: list[str]) -> str:
    if len(block) == 1:
        return f'[again the line "{_name(block[0])}" from above]'
    return f'[again the {len(block)} lines above from "{_name(block[0])}" to "{_name(block[-1])}"]'


def shared_log_starts(text: str) -> str:
    """The job, process or date with which neighbouring lines of a log begin, said once above them."""
    if len(text) > _LARGEST:
        return text
    lines, shown, at = text.split("\n"), [], 0
    while at < len(lines):
        start = _shared_start(lines[at : at + _FEWEST_LINES]) if at + _FEWEST_LINES <= len(lines) else ""
        end = at + 1
        while start and end < len(lines) and lines[end].startswith(start):
            end += 1
        heading = f'[the next {end - at} lines each start with "{start}"]'
        if len(start) * (end - at) >= len(heading) + _LEAST_GAIN // 2:
            shown += [heading, *(line[len(start) :] for line in lines[at:end])]
        else:
            shown += lines[at:end]
        at = end
    return "\n".join(shown)


def _shared_start(lines: list[str]) -> str:
    """Up to a space, or to the time after a date. A line keeps the word that marks it as a problem."""
    if lines[0][:_SHORTEST_START] != lines[-1][:_SHORTEST_START] or not _LOG_START.match(lines[0]):
        return ""
    start = _FROM_SEVERITY.sub("", commonprefix(lines)[:_LONGEST_START])  # noqa: RUF071
    start = date[0] if (date := _UP_TO_A_TIME.match(start)) else _LAST_WORD.sub("", start)
    return start if len(start.strip()) >= _SHORTEST_START else ""

"""Logs: repeats are counted, and past the budget the start, the errors and the end stay."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rtk.filters.contract import Condenser, Lines, Pattern, Run, pointer
from rtk.filters.shapes.fit import gap, size
from rtk.filters.shapes.trouble import ranked, with_errors

_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z| ?[+-]\d\d:?\d\d| UTC)?"
_DATE = r"\d{4}[-/]\d\d[-/]\d\d[T ]|\d\d/\w{3}/\d{4}[: ]|\d\d \w{3} \d{4} |[A-Z][a-z]{2} [ \d]\d |[IWEF]\d{4} "
# Only a time in one of the places where loggers put theirs: any other is part of the message.
_STAMP = Pattern(
    rf'(?:|.{{0,80}}?(?:\[|[|\]] |^\d+:[A-Z] |\b(?:time|ts|timestamp)(?:=|": ?)"?))'
    rf"((?:{_DATE})?{_CLOCK}|(?:(?<=[=:])|(?<=: ))1\d{{9}}[.\d]*+(?=[,}} ]))"
)
_INDENTED = Pattern(r"(?: ?\t| {2,}+)(?!INFO|WARN|\d+ \S+\])")  # loggers pad levels and thread numbers
_ANY = Pattern("")
_LONGEST_ENTRY = 80
_LONGEST_CYCLE = 4
_LEAST_ROOM = 2000
_FOR_A_LOG = 0.8  # of the limit; other commands of the call need the rest


class _Entry:
    """A line and those that continue it, such as a stack. `key` is their text without the time."""

    __slots__ = ("key", "lines", "stamp")

    def __init__(self, line: str, key: str, stamp: str) -> None:
        self.lines = [line]
        self.key = key
        self.stamp = stamp


def _entries(lines: Sequence[str], timed: bool) -> list[_Entry]:
    entries: list[_Entry] = []
    for line in lines:
        found = _STAMP.match(line) if timed else None
        rest = line[found.end() :] if found else line
        key = f"{line[: found.start(1)]}\0{rest}" if found else line
        last = entries[-1] if entries else None
        if last and len(last.lines) < _LONGEST_ENTRY and ((last.stamp and not found) or _INDENTED.match(rest)):
            last.lines.append(line)
            last.key += f"\n{key}"
        else:
            entries.append(_Entry(line, key, found[1] if found else ""))
    return entries


def _counted(lines: list[str], times: int, until: str = "") -> list[str]:
    note = f"x{times} until {until}" if until else f"x{times}"
    return [f"{lines[0]} [{note}]"] if len(lines) == 1 else [*lines, f"[these {len(lines)} lines {note}]"]


def _fold_timed(entries: list[_Entry]) -> list[_Entry]:
    """Entries that differ only in their time are told once, where the first stood.

    If others came between them, the last stays in its place too, since it tells how things ended.
    """
    firsts: dict[str, int] = {}
    places: dict[int, list[int]] = {}
    for at, entry in enumerate(entries):
        if entry.stamp and (start := firsts.setdefault(entry.key, at)) != at:
            places.setdefault(start, [start]).append(at)
    folded: set[int] = set()
    for group in places.values():
        if group[-1] - group[0] >= len(group):
            group.pop()
        if len(group) > 2:
            first = entries[group[0]]
            first.lines = _counted(first.lines, len(group), entries[group[-1]].stamp)
            folded.update(group[1:])
    return [entry for at, entry in enumerate(entries) if at not in folded]


def _fold_neighbours(blocks: list[list[str]]) -> list[list[str]]:
    result = []
    at = 0
    while at < len(blocks):
        block, step = blocks[at], 1
        for length in range(1, _LONGEST_CYCLE + 1) if block in blocks[at + 1 : at + 1 + _LONGEST_CYCLE] else ():
            cycle, times = blocks[at : at + length], 1
            while blocks[at + times * length : at + (times + 1) * length] == cycle:
                times += 1
            if times > 2:
                lines = [line for each in cycle for line in each]
                block, step = min(lines * times, _counted(lines, times), key=size), times * length
                break
        result.append(block)
        at += step
    return result


def _blocks(lines: Sequence[str], timed: bool) -> list[list[str]]:
    return _fold_neighbours([entry.lines for entry in _fold_timed(_entries(lines, timed))])


def _worth_keeping(blocks: list[list[str]], room: int) -> set[int]:
    """A little of both ends, then the errors, then more of the end."""
    backwards = range(len(blocks) - 1, -1, -1)
    kept: set[int] = set()
    left = room
    for places, share in (
        (backwards, room // 6),
        (range(len(blocks)), room // 12),
        (ranked(["\n".join(block) for block in blocks]), room),
        (backwards, room // 6),
    ):
        share = min(share, left)
        for at in places:
            cost = 0 if at in kept else size(blocks[at]) + 20  # with the note of a gap
            if cost <= share:
                kept.add(at)
                share -= cost
                left -= cost
            elif isinstance(places, range):  # the start and the end have no holes
                break
    return kept


def room_for_a_log(run: Run) -> int:
    return int(run.text_limit * _FOR_A_LOG)


def condensed(run: Run, lines: Sequence[str], room: int, timed: bool = True) -> list[str]:
    """The log in about `room` characters. Without `timed`, lines that differ in their time are not repeats."""
    blocks = _blocks(lines, timed)
    whole = [line for block in blocks for line in block]
    if size(whole) <= room or run.text_fits:
        return whole
    kept = _worth_keeping(blocks, room)
    result: list[str] = []
    missing: list[str] = []
    skipped = 0
    for at, block in enumerate(blocks):
        if at in kept:
            result += [gap(skipped), *block] if skipped else block
            skipped = 0
        else:
            missing += block
            skipped += len(block)
    key = run.keep(missing)
    if key is None:
        return whole
    return [*result, pointer(with_errors(f"{len(missing)} lines cut", missing), key)]


class Log(Condenser):
    """Takes every line, so it is the last of a filter's condensers. It keeps to the budget by itself."""

    def __init__(self, run: Run, timed: bool = True) -> None:
        super().__init__(run)
        self._timed = timed
        self._room = room_for_a_log(run)

    def take(self, lines: Lines) -> Iterable[str]:
        result = condensed(self.run, lines.take_while(_ANY), max(self._room, _LEAST_ROOM), self._timed)
        self._room -= size(result)
        return result


class Repeats(Condenser):
    """Counts a line that is printed again and again, in output that need not be a log."""

    opens = r"\S.{6,}[^,]$"  # not the items of a list or the body of some code

    def take(self, lines: Lines) -> Iterable[str] | None:
        line = lines.next()
        times = 1
        while lines.peek() == line:
            lines.next()
            times += 1
        return _counted([line], times) if times > 2 else None

"""The lines of `ls -l`, GNU or BSD: name and size, with the usual owner, mode and date told once."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from rtk.filters.contract import Pattern
from rtk.filters.files.budget import Block
from rtk.filters.shapes.listing import quoted

_MONTH = r"[^\W\d]{3,5}\.?"
_ENTRY = Pattern(
    r"([-dl])([-r][-w][-xsS][-r][-w][-xsS][-r][-w][-xtT])([.+@]?) +(\d+) +((?:\S{1,64} +){0,4}?)"
    r"(\d[\d.,]{0,24}[BkKMGTP]?) "
    rf"({_MONTH} +\d\d?|[ \d]?\d\.? {_MONTH}|\d{{4}}-\d\d-\d\d) +"
    r"(\d\d:\d\d:\d\d\.\d+ [-+]\d{4}|\d\d:\d\d|\d{4}) (.+)"
)
_TOTAL = Pattern(r"total \d[\d.,]*[BkKMGTP]?$")
_FEWEST = 3  # entries that are worth a legend


class Entry:
    __slots__ = ("date", "kind", "links", "mode", "name", "owner", "size")

    def __init__(self, fields: tuple[str, ...]) -> None:
        self.kind, bits, mark, self.links, owner, self.size, day, time, self.name = fields
        self.mode = _octal(bits) + mark.strip(".")  # the dot is on every file where SELinux is on
        names = owner.split()
        self.owner = (":" if len(names) == 2 else " ").join(names)
        self.date = " ".join([*day.split(), time])


class Usual:
    """What most of the entries share."""

    def __init__(self, entries: list[Entry]) -> None:
        self.owner = _commonest(each.owner for each in entries)
        self.modes = {kind: _commonest(each.mode for each in entries if each.kind == kind) for kind in "-d"}
        self.date = _commonest(each.date for each in entries)

    def legend(self) -> str:
        modes = [f"{what} {self.modes[kind]}" for kind, what in (("-", "files"), ("d", "dirs")) if self.modes[kind]]
        facts = [self.owner, *modes, self.date]
        return f"[name size; unless noted: {', '.join(filter(None, facts))}]" if any(facts) else "[name size]"

    def notes(self, entry: Entry) -> list[str]:
        notes = []
        if entry.kind != "l" and entry.mode != self.modes[entry.kind]:
            notes.append(f"mode {entry.mode}")
        if entry.owner != self.owner:
            notes.append(entry.owner)
        if entry.kind == "-" and entry.links != "1":
            notes.append(f"({entry.links} links)")
        if entry.date != self.date:
            notes.append(entry.date)
        return notes


class LongListing:
    def __init__(self, folder_sizes: bool, totals: bool) -> None:
        self._folder_sizes = folder_sizes
        self._totals = totals

    def blocks(self, sections: list[tuple[str, list[str]]]) -> list[Block]:
        """A block for each folder. A line that is no plain file, folder or link stays as it is."""
        entries = {line: entry for _, lines in sections for line in lines if (entry := _parse(line))}
        if len(entries) < _FEWEST:
            entries = {}
        usual = Usual(list(entries.values()))
        blocks = [Block([usual.legend()], pinned=True)] if entries else []
        for folder, lines in sections:
            if len(lines) > 1 and not self._totals and _TOTAL.match(lines[0]):
                lines = lines[1:]
            result = [self._line(entries[line], usual) if line in entries else line for line in lines]
            if len(result) > 2 and not self._folder_sizes:  # with nothing noted, these two say nothing
                result = [line for line in result if line not in ("./", "../")]
            heading = [f"{quoted(folder)}:"] if folder else []
            blocks.append(Block(heading + result, folder, headed=bool(folder)))
        return blocks

    def _line(self, entry: Entry, usual: Usual) -> str:
        if entry.kind == "l":
            words = [" -> ".join(map(quoted, entry.name.split(" -> ")))]
        elif entry.kind == "d":
            words = [quoted(entry.name.rstrip("/") + "/")]
            if self._folder_sizes:
                words.append(entry.size)
        else:
            words = [quoted(entry.name), entry.size]
        return " ".join(words + usual.notes(entry))


def is_long_line(line: str) -> bool:
    return bool(_ENTRY.match(line) or _TOTAL.match(line))


def _parse(line: str) -> Entry | None:
    found = _ENTRY.match(line)
    if found is None or (found[1] == "l" and found[9].count(" -> ") != 1):
        return None
    return Entry(found.groups())


@cache
def _octal(bits: str) -> str:
    plain = sum(256 >> at for at, bit in enumerate(bits) if bit not in "-ST")
    special = sum(4 >> at for at, bit in enumerate(bits[2::3]) if bit in "sStT")
    return f"{special << 9 | plain:03o}"


def _commonest(values: Iterable[str]) -> str:
    """The value that occurs most, if any occurs twice."""
    counts: dict[str, int] = {}
    for value in values:
        counts[value] = counts.get(value, 0) + 1
    best = max(counts, key=counts.__getitem__, default="")
    return best if counts.get(best, 0) > 1 else ""

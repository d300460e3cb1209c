"""Matching lines, with each file named once: the lines below a path are the tool's own, less that path."""

from __future__ import annotations

import os

from rtk.filters.contract import Pattern, Run, pointer
from rtk.filters.files.budget import Block, Budgeted
from rtk.filters.files.operands import Operands, looks_like_path
from rtk.filters.files.paths import COMPLAINT, as_printed
from rtk.filters.shapes.listing import quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.filters.files.excerpt import Excerpter

_VERY_LONG = 1_500
_LONGEST_PARAGRAPH = 6_000
_LONGEST_PATH = 1_024
_MOST_CANDIDATES = 40
_BINARY = Pattern(r"grep: (.+): binary file matches$|Binary file (.+) matches$")
_RG_BINARY = Pattern(r": (?:WARNING: stopped searching binary file|binary file matches \()")
_NUMBER = Pattern(r"\d+[:-]")
_SUFFIX = Pattern(r"\.[A-Za-z]\w{0,9}$")
_LIKE_A_MATCH = Pattern(r"\d*[:-]|\d+,")


class Search:
    """What the command line says about the lines to expect."""

    recursive = names_operands = nameless = may_be_stdin = False
    numbered = context = only_matching = inverted = False
    fixed = basic = any_case = False

    def __init__(self, patterns: list[str], operands: list[str]) -> None:
        self.patterns = patterns
        self.operands = operands


class Matches(Budgeted):
    def __init__(self, run: Run, search: Search) -> None:
        super().__init__(run, search.operands)
        self._search = search
        self._operands = Operands(search.operands)
        self._with_matches: set[str] = set()  # files seen before a colon, which tell where a name ends before a dash
        marks = "[:-]" if search.context else ":"
        self._after_path = Pattern(rf"({marks})\d+\1" if search.numbered else marks)
        self._excerpter: Excerpter | None = None

    def blocks(self, lines: list[str]) -> list[Block]:
        blocks: list[Block] = []
        path, found = "", list[str]()
        for line in lines:
            if self._search.context and line == "--":
                found.append(line)
                continue
            remark = self._remark(line) if " " in line[:_LONGEST_PATH] and _may_be_remark(line) else None
            owner = "" if remark else path if path and self._continues(path, line) else self._path_of(line)
            if remark or owner != path:
                blocks += self._file(path, found, followed=bool(owner))
                path, found = owner, []
            if remark:
                blocks.append(remark)
            else:
                found.append(line if len(line) < _VERY_LONG else self._shortened(path, line))
        return blocks + self._file(path, found, followed=False)

    def _remark(self, line: str) -> Block | None:
        """A line that the tool wrote itself."""
        if binary := _BINARY.match(line):
            return Block([line], binary[1] or binary[2])
        if binary := _RG_BINARY.search(line):
            return Block([line], line[: binary.start()])
        return Block([line], pinned=True) if COMPLAINT.match(line) else None

    def _continues(self, path: str, line: str) -> bool:
        if not line.startswith(path) or not self._after_path.match(line[len(path) : len(path) + 24]):
            return False
        # A dash may be part of the next name, as in `run` and `run-2-fast`.
        return line[len(path)] == ":" or self._path_of(line) in (path, "")

    def unseen(self, lines: list[str]) -> list[Block]:
        return as_printed(lines, self._path_of)

    def owns(self, line: str) -> bool:
        if (self._search.context and line == "--") or (_may_be_remark(line) and self._remark(line)):
            return True
        return looks_like_path(self._path_of(line))

    def _readings(self, line: str) -> list[str]:
        """The starts of the line that could be the name of a file that was searched."""
        search, operands = self._search, self._operands
        if search.nameless or not (search.recursive or search.names_operands or operands.expand):
            return []
        starts: list[str] = []
        head, at = line[:_LONGEST_PATH], 1
        while len(starts) < _MOST_CANDIDATES and (mark := self._after_path.search(head[at:])):
            at += mark.start() + 1
            starts.append(head[: at - 1])
        # With one file there are no names, and then only numbers show that a line does not begin with one.
        named = search.names_operands or (search.numbered and not _NUMBER.match(head))
        inside = operands.contain if search.operands else bool
        return [path for path in starts if (named and operands.names(path)) or (search.recursive and inside(path))]

    def _path_of(self, line: str) -> str:
        """Names may hold colons and dashes. Of several readings, the one that is a file counts, if it still is."""
        readings = self._readings(line)
        if len(readings) > 1 or self._search.may_be_stdin:
            known = [path for path in readings if path in self._with_matches]
            readings = known or self._existing(readings) or self._likely(readings, line)
        if len(readings) == 1 and line[len(readings[0])] == ":":
            self._with_matches.add(readings[0])
        return readings[0] if len(readings) == 1 else ""

    def _existing(self, paths: list[str]) -> list[str]:
        return [path for path in paths if os.path.isfile(os.path.join(self.run.cwd, path))]

    def _likely(self, readings: list[str], line: str) -> list[str]:
        if named := [path for path in readings if path in self._search.operands]:
            return named
        if self._search.may_be_stdin and not self._search.numbered:
            return []
        likely = [path for path in readings if looks_like_path(path)]
        before_colon = [path for path in likely if line[len(path)] == ":"]
        return before_colon or [path for path in likely if _SUFFIX.search(path)][:1]

    def _shortened(self, path: str, line: str) -> str:
        search = self._search
        if search.only_matching or self.cutting or _is_prose(line):
            return line
        if self._excerpter is None:
            from rtk.filters.files.excerpt import Excerpter  # few searches meet such a line

            self._excerpter = Excerpter(search.patterns, search.fixed, search.basic, search.any_case)
        start = len(path) + 1 if path else 0
        if search.numbered and (number := _NUMBER.match(line[start : start + 24])):
            start += number.end()
        is_context = search.context and line[start - 1 : start] == "-"
        excerpt = self._excerpter.excerpt(line[start:], is_context or search.inverted)
        key = self.run.keep([line]) if excerpt else None
        return f"{line[:start]}{excerpt[0]} {pointer(excerpt[1], key)}" if excerpt and key else line

    def _file(self, path: str, lines: list[str], followed: bool) -> list[Block]:
        if not path:
            return [Block(lines)] if lines else []
        if followed and lines[-1] == "--":  # the next path says as much
            lines = lines[:-1]
        name = quoted(path if path.startswith(".//") else path.removeprefix("./"))
        if _LIKE_A_MATCH.match(name):
            name = f'"{name}"'
        if len(lines) == 1:
            return [Block([name + lines[0][len(path) :]], path)]
        if f"{path}--" in lines:  # without its path it would read as a gap
            return [Block(lines, path)]
        start = len(path) + self._search.numbered
        result = [line if line == "--" else line[start:] for line in lines]
        if self._search.numbered and not self._search.context:
            result = _equal_neighbours_joined(result)
        return [Block([name, *result], path, len(lines), headed=True)]


def _is_prose(line: str) -> bool:
    """A long paragraph is read whole, unlike minified code or data."""
    return len(line) < _LONGEST_PARAGRAPH and line.count(" ") > len(line) // 9 and line.count('"') < len(line) // 100


def _may_be_remark(line: str) -> bool:
    return len(line) < _VERY_LONG and (line.endswith((")", "matches")) or "grep: " in line or "rg: " in line)


def _equal_neighbours_joined(lines: list[str]) -> list[str]:
    """`3,9:text` for `3:text` and `9:text`."""
    runs: list[tuple[list[str], str]] = []
    for line in lines:
        number, _, text = line.partition(":")
        if runs and runs[-1][1] == text and len(runs[-1][0]) < 50:
            runs[-1][0].append(number)
        else:
            runs.append(([number], text))
    return [f"{','.join(numbers)}:{text}" for numbers, text in runs]

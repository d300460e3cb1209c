"""ls: the names of a folder in one row, or a long listing without what its lines have in common."""

from __future__ import annotations

import os
from collections.abc import Mapping

from rtk.core.shell.options import Options
from rtk.filters.contract import Filter, Run
from rtk.filters.files.budget import Block, Budgeted, budgeted
from rtk.filters.files.long_listing import LongListing, is_long_line
from rtk.filters.files.operands import Operands
from rtk.filters.files.paths import COMPLAINT, as_printed, folder_rows, rows
from rtk.filters.shapes.listing import quoted
from rtk.filters.table import Call

_VALUED = "-I --ignore --hide --sort --time --time-style"
_LONG = "-l -g -o -n --numeric-uid-gid --full-time"
_KNOWN = (
    f"{_VALUED} {_LONG} -1 -a -A -B -c -d -F -G -h -H -k -L -p -r -R -S -t -u -U -v -X --all --almost-all --classify "
    "--color --dereference --directory --file-type --group-directories-first --human-readable --ignore-backups "
    "--no-group --recursive --reverse --si"
)


def select(call: Call) -> Filter | None:
    words = Options(call.args, _VALUED)
    if words.unknown(_KNOWN) or words.forces_colour or "" in words.values("--color"):
        return None
    env: Mapping[str, str] = {} if call.finished else os.environ  # after a call, this process has its own
    if env.get("QUOTING_STYLE", "literal") != "literal" or env.get("CLICOLOR_FORCE"):
        return None
    styles = words.values("--time-style") or [env.get("TIME_STYLE", "")]
    if words.has(_LONG) and "+" in styles[-1]:  # nothing tells where such a date ends and the name starts
        return None
    return budgeted(lambda run: Listing(run, words, call.finished), data=False)


class Listing(Budgeted):
    def __init__(self, run: Run, words: Options, may_be_quoted: bool = False) -> None:
        super().__init__(run, words.operands)
        self._may_be_quoted = may_be_quoted  # by QUOTING_STYLE or an alias
        self._long = None
        if words.has(_LONG):
            by_size = words.has("-S") or "size" in words.values("--sort")
            self._long = LongListing(folder_sizes=by_size, totals=words.has("-h --human-readable --si"))
        self.unit = "lines" if self._long else "names"
        self._operands = Operands(words.operands or ["."])
        self._recursive = words.has("-R --recursive")
        many = self._recursive or len(words.operands) > 1 or self._operands.expand
        self._headings = many and not words.has("-d --directory")
        self._folder = ""
        self._after_gap = True

    def blocks(self, lines: list[str]) -> list[Block]:
        if self._may_be_quoted and any(line.endswith(("'", '"')) for line in lines):
            return [Block(lines)]
        sections: list[tuple[str, list[str]]] = [(self._folder, [])]
        complaints = []
        for line in lines:
            if COMPLAINT.match(line) and line.partition(": ")[0].rpartition("/")[2] == "ls":
                complaints.append(Block([line], pinned=True))
                continue
            if self._after_gap and self._is_heading(line):
                self._folder = (line[:-1].rstrip("/") + "/").removeprefix("./") or "./"
                sections.append((self._folder, []))
            elif line or not self._headings:
                sections[-1][1].append(line)
            self._after_gap = not line
        if not sections[0][1]:
            del sections[0]
        if self._long:
            return complaints + self._long.blocks(sections)
        return complaints + [block for folder, names in sections for block in _short(folder, names)]

    def unseen(self, lines: list[str]) -> list[Block]:
        return as_printed(lines, lambda line: "")

    def owns(self, line: str) -> bool:
        return bool(self._long) and is_long_line(line)

    def _is_heading(self, line: str) -> bool:
        if not (self._headings and line.endswith(":")):
            return False
        return self._operands.names(line[:-1]) or (self._recursive and "/" in line)


def _short(folder: str, names: list[str]) -> list[Block]:
    if not folder:
        return folder_rows(names, keep_order=True)
    return rows(folder, names) or [Block([f"{quoted(folder)}:"], folder)]

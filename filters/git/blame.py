"""`git blame`: a commit is described once, and named above each run of its lines. The lines stay exact."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run

_ROW = Pattern(
    r"([\^?*]?[0-9a-f]{7,64})((?: [^(]\S*+)?) ++\((.{1,200}?)"
    r" ++(\d{4}-\d\d-\d\d)( \d\d:\d\d):\d\d( [-+]\d{4}) ++(\d++)\) (.*)"
)


class Blame(Condenser):
    opens = r"[\^?*]?[0-9a-f]{7,64} "

    def __init__(self, run: Run, times: bool) -> None:
        super().__init__(run)
        self._times = times
        self._described: set[str] = set()
        self._last = ""

    def take(self, lines: Lines) -> Iterable[str]:
        shown: list[str] = []
        while row := lines.match(_ROW):
            name, path, author, day, time, zone, number, text = row.groups()
            commit = name + path
            if commit != self._last:
                when = day + time + zone if self._times else day
                shown.append(f"# {commit}" if commit in self._described else f"# {commit} {when} {author}")
            self._described.add(commit)
            self._last = commit
            shown.append(f"{number}\t{text}")
        if lines.peek() is not None:
            self._last = ""
        return shown

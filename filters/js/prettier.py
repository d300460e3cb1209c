"""prettier --check and --write. Without either, its output is the formatted code."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Filter, Lines, Pattern, Run
from rtk.filters.shapes.listing import by_folder
from rtk.filters.shapes.verdict import Concluding
from rtk.filters.table import Call

_START = Pattern(r"Checking formatting\.\.\.$")
_UNTIDY = Pattern(r"\[warn\] \S+$")
_END = Pattern(r"\[warn\] Code style issues (found|fixed) in ")
_CLEAN = Pattern(r"All matched files use Prettier code style!$")
_WRITTEN = Pattern(r"\S+ \d+ms(?: \((?:unchanged|cached)\))*$")


def select(call: Call) -> Filter | None:
    if not call.has("--check", "-c", "--write", "-w") or call.has("-l", "--list-different", "--stdin-filepath"):
        return None
    return Filter(lambda run: [Prettier(run, certain=True)])


class Prettier(Concluding):
    """`certain`: the tool is known to be prettier, so its lines need no introduction."""

    opens = r"Checking formatting|\[warn\] |All matched files use|\S+ \d+ms"

    def __init__(self, run: Run, certain: bool = False) -> None:
        super().__init__(run)
        self._checking = self._writing = certain
        self._untidy: list[str] = []
        self._written: list[str] = []
        self._unchanged = 0

    def take(self, lines: Lines) -> Iterable[str] | None:
        if lines.match(_START):
            self._checking = True
        elif lines.match(_CLEAN):
            self.conclude("formatting ok")
        elif self._checking and (untidy := lines.take_while(_UNTIDY)):
            self._untidy += [line.removeprefix("[warn] ") for line in untidy]
        elif self._checking and (end := lines.match(_END)):
            if end[1] == "fixed":
                fixed, self._untidy = self._untidy, []
                return [*_listed("reformatted", fixed), end.string.removeprefix("[warn] ")]
            if self.run.partial:  # it counts files that were cut off
                return [*self.flush(), end.string]
        else:
            return self._rewritten(lines.take_while(_WRITTEN))
        return ()

    def _rewritten(self, rows: list[str]) -> Iterable[str] | None:
        touched = [row.partition(" ")[0] for row in rows if row.endswith("ms")]
        if not rows or not (self._writing or len(touched) < len(rows)):
            return None
        self._writing = True
        self._written += touched
        self._unchanged += len(rows) - len(touched)
        return ()

    def flush(self) -> Iterable[str]:
        # Prettier 2 lists unchanged files like the others, so "formatted" is all that can be said.
        shown = _listed("needs formatting", self._untidy) + _listed("formatted", self._written)
        self._untidy, self._written = [], []
        return [*shown, *super().flush()]

    def finish(self) -> Iterable[str]:
        if self._unchanged:
            yield self.run.in_sight(f"{self._unchanged} unchanged")
        yield from super().finish()


def _listed(label: str, paths: list[str]) -> list[str]:
    return [f"{label}: {'; '.join(by_folder(paths))}"] if paths else []

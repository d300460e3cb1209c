"""CMake's checks, listed by their result, and the files that it installs, by folder."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.shapes.listing import by_folder

_CHECK = Pattern(r"-- (?:Looking for|Performing Test) (.*)")
_FILE = Pattern(r"-- (Installing|Up-to-date): (.*)")
_WRITTEN = Pattern(r"(-- Build files have been written to: )(.*)")
_RESULTS = ("found", "not found", "Success", "Failed")


class Configure(Condenser):
    opens = "|".join(part.source for part in (_CHECK, _FILE, _WRITTEN))

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._checks: dict[str, list[str]] = {}
        self._files: dict[str, list[str]] = {}

    def take(self, lines: Lines) -> Iterable[str] | None:
        if written := lines.match(_WRITTEN):
            return [*self.flush(), written[1] + self.run.relative(written[2])]
        if file := lines.match(_FILE):
            self._files.setdefault(file[1], []).append(self.run.relative(file[2]))
            return ()
        line = lines.next()
        name, _, result = _CHECK.sub(r"\1", line).rpartition(" - ")
        if result in _RESULTS and name:
            self._checks.setdefault(result, []).append(name)
            return ()
        return () if (lines.peek() or "").startswith(f"{line} - ") else None

    def flush(self) -> Iterable[str]:
        shown = [f"-- {result}: {', '.join(names)}" for result, names in self._checks.items()]
        shown += [f"-- {verb} {row}" for verb, paths in self._files.items() for row in by_folder(paths)]
        self._checks, self._files = {}, {}
        return shown

"""`pnpm -r`: each package's lines carry its name, and are condensed apart from the others'."""

from __future__ import annotations

import os
from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.tasks.task import Task

_START = Pattern(r"((\S+) \S+)\$ ")
_PREFIXED = Pattern(r"(\S+ \S+): ?")
_END = Pattern(r"((\S+) \S+): (?:Done|Failed)$")
_MOST_RUNNING = 500


class Workspace(Condenser):
    opens = r"\S+ \S+[$:](?: |$)"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._running: dict[str, Task] = {}
        self._looked_ahead = False

    def take(self, lines: Lines) -> Iterable[str] | None:
        if self.run.partial and not self._looked_ahead:  # `tail` leaves only the line that ends a script
            self._looked_ahead = True
            for end in filter(None, map(_END.match, lines.buffer[lines.at :])):
                self._start(end[1], end[2])
        line = lines.next()
        if (prefixed := _PREFIXED.match(line)) and (script := self._running.get(prefixed[1])):
            if _END.match(line):
                return _under(line, self._running.pop(prefixed[1]).condensed(last=True))
            script.add(line[prefixed.end() :])
            return ()
        if start := _START.match(line):
            self._start(start[1], start[2])
        return [line] if start else None

    def _start(self, name: str, folder: str) -> None:
        if name not in self._running and len(self._running) < _MOST_RUNNING:
            package = Run(os.path.normpath(os.path.join(self.run.cwd, folder)), self.run.keep)
            package.partial, package.limit = self.run.partial, self.run.limit // 2  # others may fail too
            package.tests, package.diagnostics = self.run.tests, self.run.diagnostics
            self._running[name] = Task(package)

    def flush(self) -> Iterable[str]:
        return self._drain(last=False)

    def finish(self) -> Iterable[str]:
        return self._drain(last=True)

    def _drain(self, last: bool) -> list[str]:
        parts = ((name, script.condensed(last)) for name, script in self._running.items() if last or script.waiting)
        return [line for name, lines in parts if lines for line in _under(f"{name}:", lines)]


def _under(heading: str, lines: list[str]) -> list[str]:
    return [heading, *(f" {line}" for line in lines)]

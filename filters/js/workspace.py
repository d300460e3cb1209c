"""`pnpm -r`: each package's lines carry its name, and are condensed apart from the others'."""

from __future__ import annotations

import os
from collections.abc import Iterable

from rtk.filters.contract import Condenser, Filter, Lines, Pattern, Run
from rtk.filters.engine import Engine

_START = Pattern(r"((\S+) \S+)\$ ")
_PREFIXED = Pattern(r"(\S+ \S+): ?")
_ENDINGS = {"Done": 0, "Failed": 1}
_MOST_RUNNING = 500


class _Script:
    __slots__ = ("engine", "lines", "run")

    def __init__(self, run: Run) -> None:
        self.run = run
        self.lines = Lines([])
        self.engine = Engine(Filter(by_shape=True), run, self.lines)

    def condensed(self, last: bool) -> list[str]:
        self.engine.advance()
        if last:
            self.engine.finish()
        else:
            self.engine.flush()
        return self.engine.drain()


class Workspace(Condenser):
    opens = r"\S+ \S+[$:](?: |$)"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._running: dict[str, _Script] = {}

    def take(self, lines: Lines) -> Iterable[str] | None:
        line = lines.next()
        prefixed = _PREFIXED.match(line)
        if prefixed and (script := self._running.get(prefixed[1])):
            text = line[prefixed.end() :]
            if text not in _ENDINGS:
                script.lines.buffer.append(text)
                return ()
            script.run.status = _ENDINGS[text]
            return _under(line, self._running.pop(prefixed[1]).condensed(last=True))
        start = _START.match(line)
        if not start or start[1] in self._running or len(self._running) >= _MOST_RUNNING:
            return None
        self._running[start[1]] = _Script(Run(os.path.normpath(f"{self.run.cwd}/{start[2]}"), self.run.keep))
        return [line]

    def flush(self) -> Iterable[str]:
        return self._drain(last=False)

    def finish(self) -> Iterable[str]:
        for script in self._running.values():
            script.run.status = self.run.status
        return self._drain(last=True)

    def _drain(self, last: bool) -> list[str]:
        said: list[str] = []
        for name, script in self._running.items():
            if (last or script.lines.buffer) and (lines := script.condensed(last)):
                said += _under(f"{name}:", lines)
        return said


def _under(heading: str, lines: list[str]) -> list[str]:
    return [heading, *(f" {line}" for line in lines)]

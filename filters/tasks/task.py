"""One task of a runner. Its lines are condensed by their shape, apart from those of the other tasks."""

from __future__ import annotations

from rtk.filters.contract import BY_SHAPE, Lines, Run
from rtk.filters.engine import Engine


class Task:
    """Its status stays unknown to the filters inside, since the runner reports that."""

    def __init__(self, outer: Run) -> None:
        self._outer = outer
        self.run = outer.child()
        self._lines = Lines([])
        self._engine = Engine(BY_SHAPE, self.run, self._lines)
        self.add = self._lines.buffer.append

    @property
    def waiting(self) -> bool:
        return bool(self._lines.buffer)

    def condensed(self, last: bool) -> list[str]:
        """What there is to show of the lines that were added. `last`: no more will come."""
        self.run.ended, self.run.spent = last, self._outer.spent
        self._engine.advance()
        if last:
            self._engine.finish()
        else:
            self._engine.flush()
        self._outer.spent = self.run.spent
        return self._engine.drain()

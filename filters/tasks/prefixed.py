"""Runners that put a task's name before each of its lines. The name is then given once, above them."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.shapes.text import trimmed
from rtk.filters.tasks.task import Task

_LIKELY_NAME = Pattern(r"(?!(?:trace|debug|info|notice|warn|warning|error|fatal)$)[a-z@/][\w@:./-]*$")
_MOST_TASKS = 500


class Prefixed(Condenser):
    """A prefix counts only where the runner has named that task itself, since logs have `[INFO]` and the like.

    `certain` says that the command is this runner. Its own lines may then be missing, as they go to stderr, and
    whatever looks like a task's name counts.
    """

    prefix: Pattern
    """Gives the task's name."""
    naming: Pattern
    """A line of the runner's own about a task. It gives the name."""
    heading = "[{}]"

    def __init__(self, run: Run, certain: bool = False) -> None:
        super().__init__(run)
        self._certain = certain
        self.names: set[str] = set()
        self._searched = 0
        self._tasks: dict[str, Task] = {}

    def read_own(self, lines: Lines) -> Iterable[str] | None:
        """Like `take`, for the runner's own lines."""
        raise NotImplementedError

    def take(self, lines: Lines) -> Iterable[str] | None:
        self._learn_names(lines)
        start = lines.at
        if (own := self.read_own(lines)) is not None:
            return own
        lines.at = start
        line = lines.next()
        found = self.prefix.match(line)
        if not (found and self.is_task(found[1])) or (found[1] not in self._tasks and len(self._tasks) >= _MOST_TASKS):
            return None
        self.task(found[1]).add(line[found.end() :])
        return ()

    def task(self, name: str) -> Task:
        if name not in self._tasks:
            self._tasks[name] = Task(self.run)
        return self._tasks[name]

    def is_task(self, name: str) -> bool:
        return name in self.names or (self._certain and bool(_LIKELY_NAME.match(name)))

    def _learn_names(self, lines: Lines) -> None:
        """Looks ahead, because `tail` leaves only the line that ends a task."""
        new = lines.buffer[max(self._searched - lines.dropped, 0) :]
        self._searched = lines.dropped + len(lines.buffer)
        self.names.update(found[1] for found in map(self.naming.match, new) if found)

    def ended(self, name: str) -> list[str]:
        task = self._tasks.pop(name, None)
        return self._under(name, task.condensed(last=True)) if task else []

    def all_ended(self) -> list[str]:
        return [line for name in list(self._tasks) for line in self.ended(name)]

    def _under(self, name: str, lines: list[str]) -> list[str]:
        heading, lines = self.heading.format(name), trimmed(lines)
        if len(lines) <= 1:
            return [f"{heading} {line}" for line in lines]
        return [heading, *(f" {line}" if line else "" for line in lines)]

    def flush(self) -> Iterable[str]:
        waiting = [(name, task) for name, task in self._tasks.items() if task.waiting]
        return [line for name, task in waiting for line in self._under(name, task.condensed(last=False))]

    def finish(self) -> Iterable[str]:
        return self.all_ended()

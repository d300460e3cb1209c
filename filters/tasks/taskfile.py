"""Task, from taskfile.dev. With `output: prefixed` it names the task on each line."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Lines, Pattern
from rtk.filters.tasks.prefixed import Prefixed

_STARTED = Pattern(r"task: (\[([^][]{1,80})\]) (.*)")
_FAILED = Pattern(r'(?:task: Failed to run task "[^"]*": )++')


class Taskfile(Prefixed):
    opens = r"\[[^][]{1,80}\](?: |$)|task: "
    prefix = Pattern(r"\[([^][]{1,80})\](?: |$)")
    naming = Pattern(r'task: (?:\[|(?:Failed to run task "[^"]*": task: )*+Failed to run task ")([^]["]{1,80})[]"]')

    def read_own(self, lines: Lines) -> Iterable[str] | None:
        if found := lines.match(_STARTED):
            return [*self.ended(found[2]), f"{found[1]} $ {found[3]}"]
        if found := lines.match(_FAILED):
            return [*self.all_ended(), found.string]
        return None

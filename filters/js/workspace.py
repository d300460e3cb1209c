"""`pnpm -r`: each package's lines carry its name, and are condensed apart from the others'."""

from __future__ import annotations

import os
from collections.abc import Iterable

from rtk.filters.contract import Lines, Pattern
from rtk.filters.tasks.prefixed import Prefixed
from rtk.filters.tasks.task import Task


class Workspace(Prefixed):
    opens = r"\S+ \S+[$:](?: |$)"
    prefix = Pattern(r"(\S+ \S+): ?")
    naming = Pattern(r"(\S+ \S+)(?:\$ |: (Done|Failed)$)")
    heading = "{}:"

    def read_own(self, lines: Lines) -> Iterable[str] | None:
        if not (own := lines.match(self.naming)):
            return None
        output = self.ended(own[1]) if own[2] else []
        return output if output and own[2] == "Done" else [*output, own.string]

    def task(self, name: str) -> Task:
        """A script runs in its package's folder."""
        if name not in self._tasks:
            package = self.run.child(os.path.normpath(os.path.join(self.run.cwd, name.partition(" ")[0])))
            package.limit //= 2  # others may fail too
            self._tasks[name] = Task(package)
        return self._tasks[name]

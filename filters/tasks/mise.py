"""`mise run`: the tasks that passed are named in one line."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Lines, Pattern, Run
from rtk.filters.tasks.prefixed import Prefixed

_NAME = r"\[([^][\s][^][]{0,80})\] *?"
_TIME = r"Finished in [\d.]+[mµun]?s$|Finished in \d+m ?[\d.]*s?$"
_STARTED = Pattern(rf"{_NAME} \$ (.*)")
_FINISHED = Pattern(rf"{_NAME} (?:{_TIME})")
_FAILED = Pattern(rf"{_NAME} ERROR task failed$")
_ALL_FINISHED = Pattern(_TIME)
_MOST_AHEAD = 200


class Mise(Prefixed):
    opens = r"\[[^][]{1,80}\](?: |$)|Finished in \d"
    prefix = Pattern(rf"{_NAME}(?: |$)")
    naming = Pattern(rf"{_NAME} (?:\$ |ERROR task failed$|{_TIME})")

    def __init__(self, run: Run, certain: bool = False) -> None:
        super().__init__(run, certain)
        self._passed: list[str] = []

    def read_own(self, lines: Lines) -> Iterable[str] | None:
        if found := lines.match(_STARTED):
            name, command = found.groups()
            is_its_file = command.removesuffix("/_default").endswith("tasks/" + name.replace(":", "/"))
            if is_its_file and self._finishes_soon(name, lines):
                return ()
            return [*self.ended(name), found[0]]
        if found := lines.match(_FINISHED):
            self._passed.append(found[1])
            return self.ended(found[1])
        if found := lines.match(_FAILED):
            return [*self.ended(found[1]), *self.flush(), found[0]]
        return self.flush() if self.names and lines.match(_ALL_FINISHED) else None

    @staticmethod
    def _finishes_soon(name: str, lines: Lines) -> bool:
        """Then that line names it. Output without a prefix, in between, would need this one as its heading."""
        for line in lines.buffer[lines.at : lines.at + _MOST_AHEAD]:
            if not line.startswith("[") or line.startswith(f"[{name}] Finished in "):
                return line.startswith("[")
        return False

    def flush(self) -> Iterable[str]:
        passed, self._passed = self._passed, []
        return [*super().flush(), *([f"finished: {', '.join(passed)}"] if passed else [])]

"""Turborepo. Tasks that printed nothing are left to its count."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Lines, Pattern, Run
from rtk.filters.js.scripts import note_tools
from rtk.filters.tasks.prefixed import Prefixed

_TASK = r"((?:[@\w][\w@./-]{0,100}|//):[A-Za-z][\w:.-]{0,60}):"
_CACHE = Pattern(
    rf"{_TASK} cache (?:miss, executing|bypass, force executing|hit(?: \(outputs already on disk\))?, \w+ logs) \w+$"
)
_BANNER = Pattern(rf"{_TASK} > (?:\S[^\s@]*@\S*) [\w:.-]+(?: /.*)?$")
_PREAMBLE = Pattern(
    r" *• (?:turbo \d\S*|Remote caching (?:dis|en)abled)$| WARNING  No locally installed `turbo` found "
)
_TOTALS = Pattern(r" *Tasks: +(\d+ successful, \d+ total)$")
_CACHED = Pattern(r" *Cached: +(\d+ cached), \d+ total$")
_TIME = Pattern(r" *Time: +\d")
_ENDED = Pattern(r"\S+#\S+: +(?:ERROR|WARNING) ")


class Turbo(Prefixed):
    opens = rf"{_TASK}| *(?:• |Tasks: )| WARNING |\S+#\S+: "
    prefix = Pattern(rf"{_TASK}(?: |$)")
    naming = _CACHE
    heading = "{}:"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._totals_follow: bool | None = None

    def is_task(self, name: str) -> bool:
        return bool(self._totals_follow) or super().is_task(name)

    def read_own(self, lines: Lines) -> Iterable[str] | None:
        if self._totals_follow is None:  # `tail` has taken the lines that name the tasks
            self._totals_follow = self.run.partial and any(map(_TOTALS.match, lines.buffer))
        if lines.match(_CACHE) or lines.match(_PREAMBLE):
            return ()
        if (found := _BANNER.match(lines.peek() or "")) and self.is_task(found[1]):
            lines.next()
            if (command := lines.peek() or "").startswith(f"{found[1]}: > "):
                lines.next()
                note_tools(command.partition(": > ")[2], self.task(found[1]).run)
            return ()
        if found := lines.match(_ENDED):
            return [*self.ended(found.string.partition(": ")[0].replace("#", ":")), found.string]
        if (totals := lines.match(_TOTALS)) and (cached := lines.match(_CACHED)):
            lines.match(_TIME)
            return [*self.all_ended(), f"Tasks: {totals[1]}, {cached[1]}"]
        return None

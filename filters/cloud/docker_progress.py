"""What docker and compose say while they pull images and start or stop containers."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run

LAYER = (
    r" ?[0-9a-f]{12}:? (?:Pulling fs layer|Waiting|Downloading|Verifying Checksum|Download complete|Extracting"
    r"|Pull complete|Already exists)[][=> \d./kMGBs%]*+$|[\w.:-]{1,128}: Pulling from \S+$"
)
_UNDER_WAY = "Creating|Recreate|Starting|Waiting|Stopping|Removing|Restarting|Killing|Pulling|Building"
_DONE = "Created|Recreated|Started|Healthy|Running|Exited|Stopped|Removed|Restarted|Killed|Pulled|Built"
_EVENT = Pattern(
    rf" (?:(Container|Network|Volume|Image|Service) |(?=\S+ +(?:Pull|Buil)))(\S+) +(?:({_DONE})|{_UNDER_WAY}) *$"
)
_MOST_UNFINISHED = 1000


class Resources(Condenser):
    """Compose reports each change as it begins and as it ends. Only one that never ends needs the first."""

    opens = _EVENT.source

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._done: dict[tuple[str, str], list[str]] = {}
        self._unfinished: dict[tuple[str, str], str] = {}

    def take(self, lines: Lines) -> Iterable[str] | None:
        found = lines.match(_EVENT)
        if found is None or len(self._unfinished) > _MOST_UNFINISHED:
            return None
        resource = (found[1] or "", found[2])
        if found[3]:
            self._unfinished.pop(resource, None)
            self._done.setdefault(resource, []).append(found[3])
        else:
            self._unfinished[resource] = " ".join(found[0].split())
        return ()

    def flush(self) -> Iterable[str]:
        alike: dict[tuple[str, str], list[str]] = {}
        for (kind, name), states in self._done.items():
            alike.setdefault((kind, ", ".join(states)), []).append(name)
        self._done = {}
        return [f"{kind} {' '.join(names)} {states}".lstrip() for (kind, states), names in alike.items()]

    def finish(self) -> Iterable[str]:
        return [line if self.run.partial else f"unfinished: {line}" for line in self._unfinished.values()]

"""apt-get's lists of packages, and dpkg's steps."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run

_HEADING = Pattern(
    r"(?:The following [\w ]{1,80}|Suggested packages|Recommended packages):$"  # NEW, REMOVED, kept back, ...
)
_NAMES = Pattern(r"  [a-z0-9][\w.+:*| -]*$")
_STEP = Pattern(r"(Setting up|Removing) ([a-z0-9][\w.+:-]*+) \(([^ ()]++)\) \.\.\.\r?$")
_NEEDLESS = ("Suggested packages:", "The following additional packages will be installed:")  # NEW repeats the latter
_MOST_NAMED = 12


class Apt(Condenser):
    opens = f"{_HEADING.source}|{_STEP.source}"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._steps: dict[str, list[str]] = {}

    def take(self, lines: Lines) -> Iterable[str] | None:
        if step := lines.match(_STEP):
            self._steps.setdefault(step[1], []).append(f"{step[2]} {step[3]}")
            return ()
        heading = lines.next()
        names = [line.strip() for line in lines.take_while(_NAMES)]
        if not names:
            return None
        return () if heading in _NEEDLESS else [" ".join([heading, *names])]

    def flush(self) -> Iterable[str]:
        """In dpkg's own words, which say that a step began: its failure would follow."""
        steps, self._steps = self._steps, {}
        for verb, packages in steps.items():
            if len(packages) > _MOST_NAMED:
                packages = [*self.run.cut(packages[:-1], f"{len(packages) - 1} packages"), packages[-1]]
            yield f"{verb} {', '.join(packages)}"

"""Poetry's package operations, a line for each kind."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run

_OPERATION = Pattern(r"  [-•] (Installing|Updating|Downgrading|Removing) (\S++) \(([^()]++)\)$")


class Operations(Condenser):
    opens = _OPERATION.source

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._packages: dict[str, list[str]] = {}

    def take(self, lines: Lines) -> Iterable[str]:
        while found := lines.match(_OPERATION):
            self._packages.setdefault(found[1], []).append(f"{found[2]} {found[3]}")
        return ()

    def flush(self) -> Iterable[str]:
        packages, self._packages = self._packages, {}
        return [f"{verb} {', '.join(names)}" for verb, names in packages.items()]

"""What Yarn itself reports: version 1's lists of new packages, and the framed messages of later versions."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run

_LIST = Pattern(r"info (Direct|All) dependencies$")
_PACKAGE = Pattern(r"[├└]─ \S+$")
_MESSAGE = Pattern(r"➤ (YN\d{4}): (?:[│·] )?(.*)")
_UNNAMED = "YN0000"


class Yarn(Condenser):
    opens = f"{_LIST.source}|{_MESSAGE.source}"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._direct: set[str] = set()

    def take(self, lines: Lines) -> Iterable[str] | None:
        if message := lines.match(_MESSAGE):
            return [message[2] if message[1] == _UNNAMED else f"{message[1]}: {message[2]}"]
        direct = "Direct" in lines.next()
        packages = [line[3:] for line in lines.take_while(_PACKAGE)]
        if not packages:
            return None
        if direct:
            self._direct = set(packages)
            return [f"direct: {' '.join(packages)}"]
        others = [package for package in packages if package not in self._direct]
        return [f"{'others' if self._direct else 'all'}: {' '.join(others)}"] if others else ()

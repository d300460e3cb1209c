"""`rtk read -m N` and `-l minimal`: less of a file than its text, with the numbers of the lines that stay."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run, pointer
from rtk.filters.files.outline import Definitions, language_of

_ANY = Pattern("")
_COMMENTS = {
    "py pyi sh bash zsh rb rake ex exs toml yaml yml mk makefile pl r": r"#(?!!)",
    "js jsx mjs cjs ts tsx mts cts rs go c h cc cpp cxx hh hpp java cs kt kts scala swift php dart": r"//(?![/!]|go:)",
    "sql lua hs": "--",
}
_WORTH_A_POINTER = 60  # characters of comments
_MOST_HELD = 200_000  # lines


class Abridged(Condenser):
    """`most`: a file with more lines gives its definitions, and as many of its first lines as there is room for."""

    def __init__(self, run: Run, name: str, most: int | None, comments: bool) -> None:
        super().__init__(run)
        self._name, self._most = name, most
        mark = next((mark for kinds, mark in _COMMENTS.items() if language_of(name) in kinds.split()), "(?!)")
        self._dropped = Pattern("(?!)" if comments else rf"\s*(?:{mark}|$)")
        self._held: list[str] = []
        self._too_long = False

    def take(self, lines: Lines) -> Iterable[str]:
        self._held += lines.take_while(_ANY)
        self._too_long |= len(self._held) > _MOST_HELD
        return self.finish() if self._too_long else ()

    def awaits(self, partial: str) -> bool:
        return not self._too_long

    def finish(self) -> Iterable[str]:
        lines, self._held = self._held, []
        if self._too_long or self.run.status:
            return lines
        kept = [at for at, line in enumerate(lines) if not self._dropped.match(line)]
        shown = [lines[at] for at in kept]
        if self._most is not None and len(kept) > self._most:
            definitions = Definitions(self._name)
            opening = {at for at, line in enumerate(lines) if definitions.opens(line)}
            kept = sorted(sorted(kept, key=lambda at: at not in opening)[: max(self._most - 1, 0)])
            shown = [f"{at + 1}:{lines[at]}" for at in kept]
        elif sum(map(len, lines)) - sum(map(len, shown)) < _WORTH_A_POINTER:
            return shown
        staying = set(kept)
        missing = [f"{at + 1}:{line}" for at, line in enumerate(lines) if at not in staying]
        key = self.run.keep(missing) if missing else None
        return [*shown, pointer(f"{len(missing)} lines left out", key)] if key else lines

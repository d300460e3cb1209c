"""tox and nox, without the steps that set up an environment. One that fails repeats its command."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run

_ENV = r"[\w.-]{1,80}"
_SETTING_UP = Pattern(
    rf"{_ENV}: (?:install_(?:deps|requires|package|dependency-groups)\w*|_optional_hooks|_exit"
    r"|get_requires_for_build_\w+|prepare_metadata_for_build_\w+|build_(?:sdist|wheel|editable)|venv|freeze)> "
    r"|nox > (?:Creating virtual environment|Re-?using existing virtual environment) "
)
_COMMAND = Pattern(rf"({_ENV}): commands\[\d+\]> (.*)")
_EXIT = Pattern(rf"({_ENV}): (exit -?\d+) \([\d.]+ seconds\) \S+> (.*?)(?: pid=\d+)?$")
_ENV_ENDED = Pattern(rf"({_ENV}): (?:OK ✔|FAIL ✖|SKIP ⚠) in \d")
_ROW = Pattern(rf"  ({_ENV}: (?:OK|SKIP|(?:IGNORED )?FAIL code -?\d+)) \([\d.]+(?:=setup\S+)? seconds\)$")
_VERDICT = Pattern(r"  (congratulations :\)|evaluation failed :\() \([\d.]+ seconds\)$")


class Sessions(Condenser):
    opens = rf"(?:  )?{_ENV}: |nox > "

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._command = ("", "")

    def take(self, lines: Lines) -> Iterable[str] | None:
        if lines.take_while(_SETTING_UP):
            return ()
        if found := lines.match(_COMMAND):
            self._command = (found[1], found[2])
            return [f"{found[1]}> {found[2]}"]
        if found := lines.match(_EXIT):
            return [f"{found[1]}: {found[2]}" + ("" if found.group(1, 3) == self._command else f" from {found[3]}")]
        if found := lines.match(_ENV_ENDED):
            return [found.string.rpartition(" in ")[0][:-2]] if self.run.partial else ()  # else the summary has it
        rows = []
        while found := lines.match(_ROW):
            rows.append(found[1])
        if rows and (found := lines.match(_VERDICT)):
            rows.append(found[1])
        return ["; ".join(rows)] if rows else None

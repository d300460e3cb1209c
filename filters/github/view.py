"""A pull request, issue or release: the fields that are set, then the text that the forge would show."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run, pointer
from rtk.filters.github.markdown import Markdown

_FIELD = Pattern(r"([a-z][-a-z ]{0,24}):\t(.*)")
_RULE = Pattern(r"--$")
_UNSET = {
    ("auto-merge", "disabled"), ("draft", "false"), ("prerelease", "false"), ("immutable", "false"),
    ("edited", "false"), ("association", "none"), ("status", "none"),
}  # fmt: skip


class View(Condenser):
    """Takes every line."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._body = Markdown()
        self._key = ""

    def take(self, lines: Lines) -> Iterable[str]:
        if fields := _fields(lines):
            self._body = Markdown()
            return fields
        if lines.match(_RULE):
            return ["--"]
        body = [lines.next()]
        while (line := lines.peek()) is not None and line != "--" and not line.startswith("title:\t"):
            body += [lines.next()]
        self._body.hid = False
        shown = self._body.visible(body)
        if not self._body.hid:
            return shown
        key = self.run.keep(body)
        self._key = key or self._key
        return shown if key else body

    def finish(self) -> Iterable[str]:
        return [pointer("HTML comments, boilerplate", self._key)] if self._key else ()


def _fields(lines: Lines) -> list[str]:
    start = lines.at
    fields = []
    while found := lines.match(_FIELD):
        fields.append((found[1], found[2]))
    if not fields or not lines.match(_RULE):
        lines.at = start
        return []
    return [f"{name}: {value}" for name, value in fields if value and (name, value) not in _UNSET] + ["--"]

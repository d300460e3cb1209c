"""pre-commit and prek: hooks that passed, or had no files, are counted. What a hook printed goes by its shape."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.shapes.text import plural, trimmed
from rtk.filters.tasks.task import Task

_HOOK = Pattern(r"(?=.{60})(\S.{0,200}?)\.{3,}+(Passed|Failed|Skipped|\(no files to check\)Skipped)$")
_RUNNING = Pattern(r"\S.{0,200}?\.{3,}+$")
_DETAIL = Pattern(r"- (hook id: \S+|exit code: -?\d+|duration: [\d.]+s|files were modified by this hook)$")
_INDENTED = Pattern(r"  |$")
_SETTING_UP = Pattern(r"\[INFO\] (?:Once installed this environment will be reused|This may take a few minutes)\.+$")
_MOST_NAMED = 3


class Hooks(Condenser):
    opens = r"\S.{0,200}?\.{3,}+(?:Passed|Failed|Skipped|\(no files )|\[INFO\] [OT]"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._first = ""
        self._passed: list[str] = []
        self._idle: list[str] = []

    def take(self, lines: Lines) -> Iterable[str] | None:
        if lines.take_while(_SETTING_UP):
            return ()
        if not (hook := lines.match(_HOOK)):
            return None
        name, outcome = hook.groups()
        shown = self._counts() if name == self._first else []  # another run
        self._first = self._first or name
        details = [line[2:] for line in lines.take_while(_DETAIL)]
        if details or outcome in ("Failed", "Skipped"):
            details = [each for each in details if each != f"hook id: {name}"]
            heading = f"{name}: {outcome}" + (f" ({', '.join(details)})" if details else "")
            return [*shown, heading, *self._output(lines)]
        (self._passed if outcome == "Passed" else self._idle).append(name)
        following = lines.peek()
        return shown if following is None or _HOOK.match(following) else shown + self._counts()

    def _output(self, lines: Lines) -> list[str]:
        """prek indents it. pre-commit does not, so there the recognisers of the whole call find it."""
        if lines.peek() != "":
            return []
        lines.next()
        start = lines.at
        body = lines.take_while(_INDENTED)
        following = lines.peek()
        if not body or not (following is None or _HOOK.match(following)):
            lines.at = start
            return []
        task = Task(self.run)
        for line in body:
            task.add(line[2:])
        return trimmed(task.condensed(last=True))

    def _counts(self) -> list[str]:
        parts = [
            f"{', '.join(names)}: {outcome}"
            if len(self._passed) + len(self._idle) <= _MOST_NAMED
            else f"{'at least ' * self.run.partial}{plural(len(names), 'hook')} {outcome}"
            for names, outcome in ((self._passed, "passed"), (self._idle, "had no files to check"))
            if names
        ]
        self._first, self._passed, self._idle = "", [], []
        return ["; ".join(parts)] if parts else []

    def finish(self) -> Iterable[str]:
        return self._counts()

    def awaits(self, partial: str) -> bool:
        return bool(_RUNNING.match(partial))

"""lint-staged, which without a terminal reports the start and the end of each of its steps."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run

_STEP = Pattern(r"\[(STARTED|COMPLETED|SKIPPED|FAILED)\] (.+)")
_BACKUP = Pattern(r"Backed up original state in git stash ")
_CLEANING_UP = "Cleaning up temporary files..."
_REVERTING = "Reverting to original state because of errors..."
_ROUTINE = Pattern(
    r"(?:Preparing lint-staged|Backing up original state|Running tasks for (?:staged|changed) files"
    r"|Applying modifications from tasks|Cleaning up temporary files"
    r"|(?:Hiding|Restoring) unstaged changes to partially staged files)\.\.\.$"
    r"|Skipped because of errors from tasks\.$|.+ — (?:\d+ files?|no files)$"
)


class Steps(Condenser):
    opens = _STEP.source

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._running: list[str] = []
        self._passed: dict[str, None] = {}
        self._backup = ""
        self._failed = ""

    def take(self, lines: Lines) -> Iterable[str] | None:
        if not (step := lines.match(_STEP)):
            return None
        state, title = step.groups()
        if state == "FAILED":
            repeated, self._failed = title == self._failed, title
            self._running = [each for each in self._running if not title.startswith(each)]
            return () if repeated else [step[0]]
        if _BACKUP.match(title):
            self._backup = title
        elif (state, title) == ("COMPLETED", _CLEANING_UP):
            self._backup, self._running = "", []  # the stash is dropped
            return self.finish() or [step[0] if self.run.partial else "lint-staged: done"] * (not self._failed)
        elif title == _REVERTING:
            return [step[0]] if state == "COMPLETED" else ()
        elif not _ROUTINE.match(title):
            if state == "SKIPPED":
                return [step[0]]
            if state == "STARTED":
                self._running.append(title)
            else:
                self._running = [each for each in self._running if each != title]
                self._passed[title] = None
        return ()

    def finish(self) -> list[str]:
        """If the run was stopped, the agent needs the task that hung and the stash that holds its changes."""
        states = (("completed", self._passed), ("started", self._running))
        shown = [f"lint-staged {state}: {', '.join(titles)}" for state, titles in states if titles]
        shown += [self._backup] if self._backup else []
        self._running, self._passed, self._backup = [], {}, ""
        return shown

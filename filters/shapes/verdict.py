"""A tool's closing words, which must not read as success when the command fails all the same."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Run


def ending(status: int) -> str:
    return f"ended by signal {-status}" if status < 0 else f"exit status {status}"


def with_status(text: str, status: int | None) -> str:
    return f"{text}, but {ending(status)}" if status else text


class Concluding(Condenser):
    """A verdict comes out in its place, since a script may go on to other tools or never end."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._verdicts: list[str] = []
        self._looks_green = False

    def conclude(self, verdict: str, green: bool = True) -> None:
        self._verdicts.append(verdict)
        self._looks_green = green

    def flush(self) -> Iterable[str]:
        lines, self._verdicts = self._verdicts, []
        if lines and self._looks_green and self.run.status is not None:
            lines[-1] = with_status(lines[-1], self.run.status)
            self._looks_green = False
        return lines

    def finish(self) -> Iterable[str]:
        return [ending(self.run.status)] if self._looks_green and self.run.status else ()

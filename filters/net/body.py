"""The body of an HTTP response: JSON is made compact, and anything else stays byte for byte."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.shapes.json import Json

EVERY_LINE = Pattern("")
_BEFORE_BODY = Pattern(
    r"\r?$|HTTP/[\d.]+ \d{3}\b|[\w-]+:.*\r$|[<>] .*\r$|\* |[{}] \[\d+ bytes data\]$|Note: |Warning: "
)


class Body(Condenser):
    """Takes every line, since JSON in the middle of some other text is part of that text."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._json = Json(run)
        self._other_text = False

    def take(self, lines: Lines) -> Iterable[str]:
        result: list[str] = []
        while not self._other_text:
            if not self._json.unfinished:
                result += lines.take_while(_BEFORE_BODY)
            if lines.peek() is None:
                return result
            document = self._json.take(lines)
            self._other_text = document is None
            result += self._json.flush() if document is None else document
        return result + lines.take_while(EVERY_LINE)

    def flush(self) -> Iterable[str]:
        return self._json.flush()

"""`gh run watch` and `gh pr checks --watch`, which print the whole state again every few seconds. The last counts."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern
from rtk.filters.github.lists import CHECK, checks

_REFRESHING = Pattern(r"Refreshing (?:run|checks) status every \d+ seconds\. |$")
_HEADING = Pattern(r"[*X✓!-] \S.* · (\d+)$")
_NOT_FAILED = Pattern(rf"(?:  )?[*✓-] |Triggered via |JOBS$|{_REFRESHING.source}")


class RunFrames(Condenser):
    opens = rf"{_HEADING.source}|Refreshing run "

    def take(self, lines: Lines) -> Iterable[str] | None:
        if lines.take_while(_REFRESHING):
            return ()
        heading = lines.match(_HEADING)
        frame = lines.take_until(_HEADING)
        following = _HEADING.match(lines.peek() or "")
        if not (heading and following and following[1] == heading[1]):
            return None
        repeated = set(lines.buffer[lines.at : lines.at + 2 * len(frame) + 1])
        return [line for line in frame if not (line in repeated or _NOT_FAILED.match(line))]


class CheckFrames(Condenser):
    opens = rf"{CHECK.source}|Refreshing checks "

    def take(self, lines: Lines) -> Iterable[str]:
        latest: dict[tuple[str, str], str] = {}
        while row := lines.match(CHECK) or lines.match(_REFRESHING):
            if row.lastindex:
                latest[row[1], row[4]] = row[0]
        return checks(Lines(list(latest.values())))

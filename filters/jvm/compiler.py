"""The messages of javac and kotlinc, as they print them and as Maven and Gradle pass them on."""

from __future__ import annotations

from collections.abc import Iterable
from textwrap import dedent

from rtk.filters.contract import Filter, Lines, Pattern, Run
from rtk.filters.shapes.kinds import KindsCondenser
from rtk.filters.shapes.results import MOST_RECORDED
from rtk.filters.shapes.text import indent
from rtk.filters.table import Call

_PATH = r"([^\s:][^:]{0,500}\.(?:java|kts?))"
_DIRECT = Pattern(rf"( *){_PATH}:(\d+)(?::\d+)?: (error|warning): (.*)")
_IN_MAVEN = Pattern(rf"\[(ERROR|WARNING)\] {_PATH}:\[(\d+)(?:,\d+)?\] (.*)")
_IN_GRADLE = Pattern(rf"([ew]): file://{_PATH}:(\d+):\d+:? (.*)")
_MAVEN_NOTE = Pattern(r"(?:\[(?:ERROR|WARNING)\] )?  +\S")
_CARET = Pattern(r"\s*+\^++$")
_RECOMPILE = r"Recompile with -Xlint:\w+ for details\.$"
_ADVICE = Pattern(rf" *Note: {_RECOMPILE}|\[(?:INFO|WARNING)\] \S+\.java: {_RECOMPILE}")
_COUNT = Pattern(r"\d+ (?:error|warning)s?$")
_END_OF_BUILD = Pattern(r"(?:\[INFO\] Scanning for projects\.\.\.|BUILD (?:SUCCESSFUL|FAILED) in )")


def select(call: Call) -> Filter | None:
    return None if call.has("-version", "-help", "-verbose") else Filter(lambda run: [Compiler(run)])


class Compiler(KindsCondenser):
    opens = rf"(?:\[\w+\] |[ew]: file://)?[^:]+\.(?:java|kts?):| *Note: |{_COUNT.source}|{_END_OF_BUILD.source}"
    share_for_minor = 0.3

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._seen: set[int] = set()  # Maven and Gradle repeat the errors in their last words

    def take(self, lines: Lines) -> Iterable[str] | None:
        if found := lines.match(_IN_MAVEN):
            notes = [line.partition("] ")[2] if line[0] == "[" else line for line in lines.take_while(_MAVEN_NOTE)]
            self._finding(found[2], found[3], found[1].lower(), found[4], "", notes)
        elif found := lines.match(_IN_GRADLE):
            self._finding(found[2], found[3], "error" if found[1] == "e" else "warning", found[4], "", [])
        elif found := lines.match(_DIRECT):
            if not _CARET.match(lines.peek(1) or ""):  # a message of several lines stays with its source
                return None
            source, _, notes = lines.next(), lines.next(), []
            while indent(lines.peek() or "") > len(found[1]):
                notes.append(lines.next())
            self._finding(found[2], found[3], found[4], found[5], source, notes)
        elif self._seen and (counts := lines.take_while(_COUNT)):
            return [*self.flush(), ", ".join(counts)]
        elif not lines.match(_ADVICE):
            if _END_OF_BUILD.match(lines.next()):
                self._seen.clear()
            return None
        return ()

    def _finding(self, path: str, line: str, severity: str, message: str, source: str, notes: list[str]) -> None:
        notes = dedent("\n".join(notes)).splitlines()
        key = hash((path, line, message, source.strip(), *notes))
        if key in self._seen:
            return
        if len(self._seen) < MOST_RECORDED:
            self._seen.add(key)
        if notes and notes[0].startswith("symbol:"):  # which says more than the source does
            message += ": " + ", ".join(" ".join(note.split()).removeprefix("symbol: ") for note in notes)
            notes = []
        elif source and severity == "error":
            notes = [source.strip(), *notes]
        self.add(path, line, f"{severity}: {message}", notes)

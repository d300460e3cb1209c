"""mypy: findings by file, without the word "error" on each and without repeated advice."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Filter, Lines, Pattern, Run
from rtk.filters.python.launcher import launcher_noise
from rtk.filters.python.traceback import Traceback
from rtk.filters.shapes.diagnostics import DiagnosticCondenser
from rtk.filters.table import Call

_UNTOUCHED = ("--pretty", "--show-error-context", "--install-types", "--pdb", "-h", "-V", "-v", "--verbose")
_PLACE = r"([^\s:][^:]{0,400}\.pyi?):(\d+(?::\d+){0,3}):"  # columns appear only on request
_FINDING = Pattern(rf"{_PLACE} (error|note|warning): (.*)")
_COUNTS = Pattern(r"Found (\d+ errors? in \d+ files? \(.+\))$")
_MANUAL = Pattern(r"See https://mypy\.(?:readthedocs|rtfd)\.io/\S+(?: for more info)?$")
_GENERAL_ADVICE = ('(or run "mypy --install-types"', 'Use "-> None" if ', "By default the bodies of untyped ")
_CODE = Pattern(r"  \[[a-z-]+\]$")


def select(call: Call) -> Filter | None:
    if call.has(*_UNTOUCHED) or call.value("--output", "-O") is not None:
        return None
    return Filter(lambda run: [*launcher_noise(call, run), Findings(run), Traceback(run)])


class Findings(DiagnosticCondenser):
    opens = rf"{_PLACE} (?:error|note|warning): |Found \d+ errors? in \d"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._advised: set[str] = set()

    def take(self, lines: Lines) -> Iterable[str] | None:
        if counts := lines.match(_COUNTS):
            return [*self.flush(), counts[1].replace(" source file", " file")]
        if not (found := lines.match(_FINDING)):
            return None
        path, line, severity, message = found.groups()
        if not self._is_whole(found[0], severity, lines.peek()):
            return None
        notes: list[str] = []
        while (note := _FINDING.match(lines.peek() or "")) and note.group(1, 2, 3) == (path, line, "note"):
            lines.next()
            if self._is_news(note[4]):
                notes.append(note[4])
        message = _CODE.sub(lambda code: code[0][1:], message)
        if notes or severity == "error" or not _MANUAL.match(message):
            self.add(path, line, message if severity == "error" else f"{severity}: {message}", notes)
        return ()

    @staticmethod
    def _is_whole(line: str, severity: str, following: str | None) -> bool:
        """With `pretty` set, a finding is wrapped and followed by its source, and must not be moved from it."""
        if following is None or _FINDING.match(following) or following.startswith(("Found ", "Success: ")):
            return True
        return not following.startswith("    ") and severity == "error" and bool(_CODE.search(line))

    def _is_news(self, note: str) -> bool:
        if not note.startswith(_GENERAL_ADVICE):
            return not _MANUAL.match(note)
        kind = note[:12]
        known = kind in self._advised
        self._advised.add(kind)
        return not known

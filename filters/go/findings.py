"""What the compiler, `go vet` and golangci-lint find: `file.go:line:column: message`."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Lines, Pattern, Run
from rtk.filters.shapes.diagnostics import DiagnosticCondenser

_FINDING = Pattern(r"(?:vet: )?([^\s:]+\.go):(\d+):\d+: (.+)")
_PACKAGE = Pattern(r"# (?:[\w.~/-]+(?: \[\S+\])?|\[\S+\])$")
_DOWNLOAD = Pattern(r"go: downloading \S+ v\S+$")
_NOTE = Pattern(r"\t+(\S.*)")
_CARET = Pattern(r"[ \t]*\^$")
_TOTAL = Pattern(r"(\d+ issues):$")
_PER_LINTER = Pattern(r"\* \w+: \d+$")


class Findings(DiagnosticCondenser):
    """With `headed`, only under a `# package` line: elsewhere such lines may be a test's own prints.

    `by_shape`: a script may have run go in several folders, so only that line tells whose `./main.go` is meant.
    """

    opens = "|".join(each.source for each in (_FINDING, _PACKAGE, _DOWNLOAD, _TOTAL))

    def __init__(self, run: Run, headed: bool = False, by_shape: bool = False) -> None:
        super().__init__(run)
        self._headed, self._by_shape = headed, by_shape
        self._seen = False

    def take(self, lines: Lines) -> Iterable[str] | None:
        if lines.take_while(_DOWNLOAD):
            return ()
        if total := lines.match(_TOTAL):
            return [*self.flush(), total[1]] if self._seen and lines.take_while(_PER_LINTER) else None
        heading = lines.match(_PACKAGE)
        lines.match(_PACKAGE)  # vet names the package twice
        if (self._headed and not heading) or not _FINDING.match(lines.peek() or ""):
            return None
        self._seen = True
        ambiguous = (self._by_shape or self.run.repeated) and (lines.peek() or "").startswith(("./", "vet: ./"))
        shown = [*self.flush(), heading[0]] if heading and ambiguous else []
        while finding := lines.match(_FINDING):
            self.add(finding[1], finding[2], finding[3], _notes(lines))
        return shown


def _notes(lines: Lines) -> list[str]:
    notes: list[str] = []
    while (line := lines.peek()) is not None:
        caret = lines.peek(1) or ""
        if _CARET.match(caret) and _points_into(caret, line):
            lines.next()
            lines.next()
            break
        if not (note := lines.match(_NOTE)):
            break
        notes.append(note[1])
    return notes


def _points_into(caret: str, source: str) -> bool:
    """golangci-lint quotes the source line, and copies its tabs into the line with the caret."""
    return len(caret) <= len(source.encode("utf-8", "replace")) + 1 and caret[:1].count("\t") <= source[:1].count("\t")

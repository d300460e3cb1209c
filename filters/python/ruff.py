"""ruff check and ruff format: findings by file, without code frames and previews of fixes."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Filter, Lines, Pattern, Run
from rtk.filters.python.launcher import launcher_noise
from rtk.filters.shapes.diagnostics import DiagnosticCondenser
from rtk.filters.shapes.listing import by_folder
from rtk.filters.table import Call

_UNTOUCHED = (
    "--diff --watch -w --statistics --show-files --show-settings --show-source --stdin-filename - -h --format "
    "-v --verbose".split()
)

_FILE = r"[^\s:][^:]{0,400}\.(?:pyi?|pyw|ipynb|toml|md)"
_RULE = r"(?:[A-Z]{1,5}\d{3,4}|[a-z]+(?:-[a-z0-9]+){1,12}:|SyntaxError:|unformatted:)"
_HEADING = Pattern(rf"({_RULE}) (\[\*\] )?(.+)")  # since 0.12.9 the place follows on a line of its own
_ARROW = Pattern(rf" *--> ({_FILE})(?::(cell \d+))?:(\d+):(\d+)$")
_ONE_LINE = Pattern(rf"({_FILE})(?::(cell \d+))?:(\d+):(\d+): ({_RULE}) (\[\*\] )?(.+)")
_SOURCE = Pattern(r" *(\d+) +\|(?: |$)")
_LABEL = Pattern(r" +\|[ |_/]*(?:[-^]+(?: |$))*(.*)")
_OTHER_FILE = Pattern(r" *::: (.+):\d+:\d+$")
_FIX_PREVIEW = Pattern(r" *\d+ +\+(?: |$)| {2,}-(?: |$)|(?:\.\.\.|-{3,})$| *::: cell \d+$")
_FIX_CAVEAT = Pattern(r"note: This is an? (?:unsafe|display-only) fix and ")
_HELP = Pattern(r"(?: += )?help: (.+)")
_QUOTED = Pattern(r"`[^`]+`")
_FOUND = Pattern(r"Found (\d+ errors?(?: \(\d+ fixed, \d+ remaining\))?)\.$")
_FIXABLE = Pattern(r"\[\*\] (\d+) fixable with (?:the )?`--fix`(?: option)?(?: \((\d+) (?:hidden|unsafe) fix.*\))?\.$")
_UNSAFE = Pattern(r"(?:No fixes available \()?(\d+) (?:hidden|unsafe) fix(?:es)? .*--unsafe-fixes`(?: option\)?)?\.$")
_WOULD_REFORMAT = Pattern(r"Would reformat: (.+\.(?:pyi?|ipynb|md))$")
_FORMAT_COUNTS = Pattern(r"\d+ files? would be reformatted(?:, (\d+) files? already formatted)?$")


def select(call: Call) -> Filter | None:
    if call.has(*_UNTOUCHED) or call.value("--output-format") not in (None, "concise", "text"):
        return None
    return Filter(lambda run: [*launcher_noise(call, run), Findings(run)])


class Findings(DiagnosticCondenser):
    opens = rf"{_RULE} |{_FILE}:(?:cell \d+:)?\d+:\d+: {_RULE} |Found \d+ error|Would reformat: |\d+ files? would be "

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._unformatted: dict[str, None] = {}
        self._seen = False

    def take(self, lines: Lines) -> Iterable[str] | None:
        if found := lines.match(_WOULD_REFORMAT):
            self._unformatted[self.run.relative(found[1])] = None
        elif found := lines.match(_ONE_LINE):
            self._read_finding(lines, *found.groups())
        elif found := lines.match(_HEADING):
            if not (place := lines.match(_ARROW)):
                return None
            self._read_finding(lines, *place.groups(), *found.groups())
        else:
            return self._read_counts(lines)
        self._seen = True
        return ()

    def _read_finding(self, lines: Lines, *parts: str) -> None:
        path, cell, line, column, rule, fixable, message = parts
        notes, advice = _read_frame(lines, rule, line)
        if rule == "unformatted:":
            self._unformatted[self.run.relative(path)] = None
            return
        if not fixable and any(code not in message for code in _QUOTED.findall(advice)):
            message += f"; {advice}"  # most advice only repeats the message as an order
        if rule in ("invalid-syntax:", "SyntaxError:", "E999"):
            line += f":{column}"
        rule = rule.rstrip(":") + "*" if fixable else rule
        self.add(path, f"{cell}:{line}" if cell else line, f"{rule} {message}", notes)

    def _read_counts(self, lines: Lines) -> list[str] | None:
        if self._unformatted and not self.run.partial and (found := lines.match(_FORMAT_COUNTS)):
            return [*self.flush(), *([f"{found[1]} already formatted"] if found[1] else [])]
        if not (self._seen and (found := lines.match(_FOUND))):
            return None
        self._seen = False
        counts = found[1]
        if fixable := lines.match(_FIXABLE):
            counts += f", {fixable[1]} fixable (*) with --fix"
            counts += f", {fixable[2]} more with --unsafe-fixes" if fixable[2] else ""
        elif unsafe := lines.match(_UNSAFE):
            counts += f", {unsafe[1]} fixable with --unsafe-fixes"
        return [*self.flush(), counts]

    def flush(self) -> list[str]:
        folders, self._unformatted = by_folder(self._unformatted), {}
        return [*super().flush(), *(f"would reformat {folder}" for folder in folders)]


def _read_frame(lines: Lines, rule: str, own_line: str) -> tuple[list[str], str]:
    """Consume what follows a finding. Gives the labels on other lines of the code, and the advice."""
    notes: list[str] = []
    advice = file = number = ""
    framed = False
    while (line := lines.peek()) is not None:
        if source := _SOURCE.match(line):
            number = source[1]
        elif label := _LABEL.match(line):
            framed = True
            if label[1] not in ("", rule) and number != own_line:
                notes.append(f"{file}{number} {label[1]}")
        elif found := _HELP.match(line):
            advice = f"{advice}; {found[1]}" if advice else found[1]
        elif found := _OTHER_FILE.match(line):
            file = f"{found[1]}:"
        elif not line:
            lines.next()
            break
        elif not (_FIX_CAVEAT.match(line) or ((framed or advice) and _FIX_PREVIEW.match(line))):
            break
        lines.next()
    return notes, advice

"""biome check, lint, format and ci: findings by file, without code frames and previews of fixes."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Filter, Lines, Pattern, Run, pointer
from rtk.filters.shapes.kinds import KindsCondenser
from rtk.filters.shapes.listing import by_folder
from rtk.filters.shapes.text import BLANK
from rtk.filters.table import Call

_HEADING = Pattern(r"(?:(\S.*?)(?::(\d+):\d+)? )?([\w/]+)(?:  (FIXABLE) )? ━{5,}$")
_BODY = Pattern(r"  |$")
_ADVICE = Pattern(r"  ([×✖!⚠iℹ]) (.*)")
_CODE = Pattern(r" +(?:(> +)?(\d+)[ \d]*)?│(?: |$)| +(?:·+|\.+) [│|]$")
_CHECKED = Pattern(r"(Checked \d+ files?|Formatted \d+ files?) in \S+\.(?: No fixes applied\.)?(.*)")
_FOUND = Pattern(r"Found (\d+ (?:error|warning|info)s?)\.$")
_RESTATES_STATUS = Pattern(r"Some (?:errors|warnings) were emitted while ")
_UNFORMATTED = Pattern(r"Formatter would have printed|File content differs from formatting")


def select(call: Call) -> Filter | None:
    if call.has("--reporter", "--stdin-file-path", "--watch", "--verbose", "-h"):
        return None
    return Filter(lambda run: [Biome(run)])


class Biome(KindsCondenser):
    """A rule's explanation is the same for each of its findings, so it is given once."""

    opens = rf".* ━{{5,}}$|{_CHECKED.source}"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._explained: set[tuple[str, str]] = set()
        self._unformatted: list[str] = []
        self._key = ""

    def take(self, lines: Lines) -> Iterable[str] | None:
        if checked := lines.match(_CHECKED):
            counts = [checked[1] + (f",{checked[2].removesuffix('.')}" if checked[2] else "")]
            while found := lines.match(_FOUND):
                counts.append(found[1])
            return [*self.flush(), ", ".join(counts)]
        heading = lines.match(_HEADING)
        lines.take_while(BLANK)
        if not (heading and (first := lines.match(_ADVICE))):
            return None
        path, line, category, _ = heading.groups()
        body = lines.take_while(_BODY)
        if path and _UNFORMATTED.match(first[2]) and (key := self.run.keep([heading.string, *body])):
            self._unformatted.append(self.run.relative(path))
            self._key = key
            return ()
        notes = self._notes(category, line, body)
        if not path and _RESTATES_STATUS.match(first[2]) and not notes:
            return ()
        severity = {"×": "", "✖": "", "!": "warning ", "⚠": "warning "}.get(first[1], "note ")
        fixable = " (safe fix)" if any("Safe fix: " in each for each in body) else ""
        message = f"{severity}{first[2].removesuffix('.')} {category.removeprefix('lint/')}{fixable}"
        self.add(path or "", line or "", message, notes)
        return ()

    def _notes(self, rule: str, own_line: str | None, body: list[str]) -> list[str]:
        notes: list[str] = []
        advice = ""
        for line in body:
            if code := _CODE.match(line):
                if code[1] and advice and code[2] != own_line:  # it is about another place
                    notes[len(notes) - (notes[-1:] == [advice]) :] = [f"line {code[2]}: {advice}"]
                    advice = ""
            elif found := _ADVICE.match(line):
                advice = found[2]
                kind = (rule, advice[:24] if advice.startswith("Unsafe fix: ") else advice)
                if kind not in self._explained and not advice.startswith("Safe fix: "):
                    notes.append(advice)
                    self._explained.add(kind)
            elif line.strip():
                notes.append(line.strip())
        return notes

    def flush(self) -> Iterable[str]:
        files, self._unformatted = by_folder(self._unformatted), []
        needs = [f"needs formatting: {'; '.join(files)}", pointer("the changes", self._key)] if files else []
        return [*super().flush(), *needs]

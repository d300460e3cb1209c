"""Compiler and linter findings, with each file named once, fitted to what the client shows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from rtk.filters.contract import Condenser, Pattern, Run, pointer
from rtk.filters.shapes.fit import size, space_left, spend, within
from rtk.filters.shapes.results import MOST_RECORDED, Diagnostic
from rtk.filters.shapes.text import clipped

_PARTICULARS = Pattern(r"""'[^']*'|"[^"]*"|`[^`]*`|‘[^’]*’|(?<![A-Za-z\d])\d+""")
_FOR_FINDINGS = 0.85  # of the space; the rest is for the files that have more


def places(path: str, lines: Iterable[str]) -> str:
    """`a.py:3`, or `a.py lines 3,7`, since `a.py:3,7` would read as a line and a column."""
    numbers = list(filter(None, lines))
    if len(numbers) > 1:
        return f"{path} lines {','.join(numbers)}".lstrip()
    return ":".join(filter(None, [path, *numbers]))


def grouped(diagnostics: Iterable[Diagnostic]) -> list[str]:
    """The path, then `line message` for each finding. Equal findings in a file share a line: `lines 3,7 message`."""
    files: dict[str, dict[tuple[str, ...], dict[str, None]]] = {}
    for each in diagnostics:
        files.setdefault(each.path, {}).setdefault((each.message, *each.notes), {})[each.line] = None
    shown: list[str] = []
    for path, findings in files.items():
        alone = len(findings) == 1
        if not alone:
            shown.append(path)
        for (message, *notes), lines in findings.items():
            where = places(path if alone else "", lines)
            shown.append(f"{where} {message}".strip())
            shown += [f" {note}" for note in notes]
    return shown


class DiagnosticCondenser(Condenser):
    """The base of a compiler's or linter's parser. Its `take` calls `add`, and the findings come out grouped.

    Where they do not all fit, errors come before warnings and the first of each kind before its repeats.
    """

    repeats = False
    """The tool prints a finding more than once, so one that was shown already is dropped."""
    share_for_minor = 1.0
    """Of the limit, the most that warnings may take: less where the failures of tests may follow."""
    layout = staticmethod(grouped)

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.found: list[Diagnostic] = []
        self._known: set[int] = set()
        self._kinds: set[str] = set()
        self._spent = self._spent_on_minor = 0

    def add(self, path: str, line: int | str, message: str, notes: Sequence[str] = (), minor: bool = False) -> None:
        self.report(Diagnostic(self.run.relative(path), line, message, notes, minor))

    def report(self, finding: Diagnostic) -> None:
        if self.repeats:
            key = hash((finding.path, finding.line, finding.message, *finding.notes))
            if key in self._known:
                return
            if len(self._known) < MOST_RECORDED:
                self._known.add(key)
        self.found.append(finding)
        if len(self.run.diagnostics) < MOST_RECORDED:
            self.run.diagnostics.append(finding)

    def flush(self) -> Iterable[str]:
        found, self.found = self.found, []
        return self.fitted(found)

    def fitted(self, found: list[Diagnostic]) -> list[str]:
        shown = self.layout(found)
        space = space_left(self.run)
        if self._spent > self.run.limit:  # findings come in many batches, and each would claim the least share anew
            space //= 4
        if minor := all(each.minor for each in found):
            space = min(space, int(self.run.limit * self.share_for_minor) - self._spent_on_minor)
        if not self.run.fits and size(shown) > max(space, 200) and (key := self.run.keep(shown)):
            shown = self._most_telling(found, max(space, 0), key)
        self._spent += size(shown)
        self._spent_on_minor += size(shown) * minor
        return spend(self.run, shown)

    def _most_telling(self, found: list[Diagnostic], space: int, key: str) -> list[str]:
        ranks: list[tuple[bool, bool, int]] = []
        for at, each in enumerate(found):
            kind = _PARTICULARS.sub("", each.message[:300])
            ranks.append((each.minor, kind in self._kinds, at))
            if len(self._kinds) < MOST_RECORDED:
                self._kinds.add(kind)
        kept: dict[int, Diagnostic] = {}
        paid: set[object] = set()
        unspent = int(space * _FOR_FINDINGS)
        for *_, at in sorted(ranks):
            each = found[at]
            message = clipped(each.message, max(space // 4, 300))
            notes = within(each.notes, max(space // 4, 300))
            text = (each.path, message, *notes)
            unspent -= len(each.line) + 1 + (text not in paid) * size(text[each.path in paid :]) + len(notes)
            if unspent < 0 and (kept or each.minor):
                break
            paid.update((text, each.path))
            kept[at] = Diagnostic(each.path, each.line, message, notes)
        shown = self.layout(kept[at] for at in sorted(kept))
        files = Counter(each.path for at, each in enumerate(found) if at not in kept)
        if not files:
            return [*shown, pointer("in full", key)]
        listed = clipped(", ".join(f"{path} ({n})" for path, n in files.items()), max(space - size(shown), 100))
        return [*shown, f"not shown, by file: {listed}", pointer(f"{files.total()} more findings", key)]

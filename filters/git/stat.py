"""`--stat` and `--summary`, as diff, log, commit and pull print them."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.git.paths import is_plain, rows
from rtk.filters.shapes.diff_header import uncoloured

_AMOUNT = Pattern(r" *+(?:(\d{1,12})(?: (\+*+)(-*+))?|(Bin(?: \d+ -> \d+ bytes)?|Unmerged))$")
_TOTAL = Pattern(r" (\d+ files?) changed(?:, (\d+) insertions?\(\+\))?(?:, (\d+) deletions?\(-\))?$")
_FATE = Pattern(r" (create|delete) mode (\d{6}) (.+)")
_MOVE = Pattern(r" (rename|copy) (.+) \(\d+%\)$")
_MODES = {"100644": "", "100755": " executable", "120000": " symlink", "160000": " submodule"}
_MOST_FATES = 30
_PER_ROW = 20


class Stat(Condenser):
    """With `most`, the files are a by-product of the command, and those past that number are cut."""

    opens = r" \S"

    def __init__(self, run: Run, most: int | None = None) -> None:
        super().__init__(run)
        self._most = most

    def take(self, lines: Lines) -> Iterable[str] | None:
        start, found = lines.at, []
        while row := _row(lines.peek() or ""):
            found.append(row)
            lines.next()
        scaled = not all(exact for _, exact, _ in found)  # then all rows keep git's form
        files = [(path, drawn if scaled else exact) for path, exact, drawn in found]
        total = total_of(lines)
        if not total and not (self.run.partial and files[1:]):  # rows alone could be anyone's
            return lines.buffer[start : lines.at] or None
        fates = _fates(lines)
        notes = {path: label for label, path in fates}
        amounts = [(path, " ".join(filter(None, (amount, notes.get(path))))) for path, amount in files]
        most = len(amounts)
        if self._most is not None and most > self._most + 5 and not self.run.text_fits:
            most = self._most
        shown = _by_folder(amounts[:most]) + self.run.cut([" ".join(row) for row in amounts[most:]])
        named = {path for path, _ in files}
        rest = rows(fate for fate in fates if fate[1] not in named)
        return [*shown, *([] if not total or (len(files) == 1 and _says_all(shown[0], total)) else [total]), *rest]


def _by_folder(files: list[tuple[str, str]]) -> list[str]:
    """`src/: a.py +3, b.py -1` for neighbours in one folder."""
    shown = []
    for folder, group in groupby(files, lambda file: file[0][: file[0].rfind("/") + 1] * is_plain(file[0])):
        parts = [f"{path[len(folder) :]} {amount}" for path, amount in group]
        if folder and parts[1:]:
            shown += [f"{folder}: {', '.join(parts[at : at + _PER_ROW])}" for at in range(0, len(parts), _PER_ROW)]
        else:
            shown += [folder + part for part in parts]
    return shown


def _says_all(row: str, total: str) -> bool:
    amounts = total.removeprefix("1 file")
    return total.startswith("1 file") and f"{amounts} " in f"{row} "


def _row(line: str) -> tuple[str, str, str] | None:
    """The path, the amount as `+3 -1` if the bar tells that much, and the amount as git draws it."""
    path, bar, amount = line.rpartition(" | ")
    found = _AMOUNT.match(uncoloured(amount)) if bar and line[:1] == " " and line[1] != " " else None
    if not found:
        return None
    path, added, removed = path.strip(" "), found[2] or "", found[3] or ""
    if found[4] or not (added or removed):
        amount = found[4] or f"| {found[1]}"
        return path, amount, amount
    count, drawn = int(found[1]), f"| {found[1]} {added}{removed}"
    if not (added and removed):
        return path, f"{(added or removed)[0]}{count}", drawn
    return path, f"+{len(added)} -{len(removed)}" if len(added + removed) == count else "", drawn


def total_of(lines: Lines) -> str:
    """Consumes the line of totals."""
    found = lines.match(_TOTAL)
    if not found:
        return ""
    return found[1] + "".join(f" {sign}{count}" for sign, count in (("+", found[2]), ("-", found[3])) if count)


def _fates(lines: Lines) -> list[tuple[str, str]]:
    fates = []
    while True:
        if found := lines.match(_FATE):
            word = "new" if found[1] == "create" else "deleted"
            fates.append((word + _MODES.get(found[2], f" {found[2]}"), found[3]))
        elif found := lines.match(_MOVE):
            fates.append(("renamed" if found[1] == "rename" else "copied", found[2]))
        elif (lines.peek() or "").startswith(" mode change "):
            fates.append(("mode", lines.next().removeprefix(" mode change ")))
        else:
            return fates


def summary(run: Run, lines: Lines) -> list[str]:
    """Consumes the list of files that a commit made, removed or moved."""
    return _first(run, rows(_fates(lines)), _MOST_FATES)


def _first(run: Run, shown: list[str], most: int) -> list[str]:
    return shown if run.text_fits or len(shown) <= most + 5 else shown[:most] + run.cut(shown[most:])

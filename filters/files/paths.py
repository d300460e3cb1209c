"""Lists of paths, with each folder named once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from rtk.filters.contract import Pattern, Run
from rtk.filters.files.budget import Block, Budgeted
from rtk.filters.files.operands import Operands, looks_like_path
from rtk.filters.shapes.listing import quoted

COMPLAINT = Pattern(r"(?:[^\s:]*/)?(?:ls|tree|find|bfs|grep|ugrep|rg): |.{0,4096} \(os error \d+\)$")
"""What these tools say on stderr. ripgrep 13 does not give its name."""
_NAMES_IN_A_ROW = 100
_COMPLAINT_START = 300


def rows(folder: str, names: Sequence[str]) -> list[Block]:
    """`src/: a.py b.py`, in several rows if need be, so that a cut can fall between them."""
    label = f"{quoted(folder)}: " if folder else ""
    parts = [names[at : at + _NAMES_IN_A_ROW] for at in range(0, len(names), _NAMES_IN_A_ROW)]
    return [Block([label + " ".join(map(quoted, part))], folder or "./", len(part)) for part in parts]


def folder_rows(paths: Iterable[str], keep_order: bool) -> list[Block]:
    """Folders come in the order of their first path. With `keep_order`, only neighbours share a row."""
    groups: list[tuple[str, list[str]]] = []
    names: dict[str, list[str]] = {}
    for path in paths:
        split = path.rstrip("/").rfind("/") + 1
        folder = path[:split]
        if folder not in names or (keep_order and groups[-1][0] != folder):
            names[folder] = []
            groups.append((folder, names[folder]))
        names[folder].append(path[split:])
    blocks = []
    for folder, found in groups:
        folder = folder if folder.startswith(".//") else folder.removeprefix("./")
        if len(found) == 1:
            blocks.append(Block([quoted(folder + found[0])], folder or "./"))
        else:
            blocks += rows(folder, found)
    return blocks


def as_printed(lines: list[str], place_of: Callable[[str], str]) -> list[Block]:
    """Blocks that only count the lines by place. A place is looked up for the first line of each stretch."""
    complaints = [line for line in lines if ": " in line and COMPLAINT.match(line[:_COMPLAINT_START])]
    if complaints:
        known = set(complaints)
        lines = [line for line in lines if line not in known]
    stretches = [lines[at : at + _NAMES_IN_A_ROW] for at in range(0, len(lines), _NAMES_IN_A_ROW)]
    places = [(place_of(each[0]), place_of(each[-1])) for each in stretches]
    blocks = [Block(each, _shared_folder(*place)) for each, place in zip(stretches, places, strict=True)]
    return [*blocks, Block(complaints, pinned=True)]


def _shared_folder(first: str, last: str) -> str:
    while not last.startswith(first):
        first = first[: first.rstrip("/").rfind("/") + 1]
    return first


class Paths(Budgeted):
    """One path a line, each starting with one of `roots` if there are any."""

    unit = "names"

    def __init__(self, run: Run, roots: Sequence[str], keep_order: bool) -> None:
        super().__init__(run, roots)
        self._roots = Operands(roots) if roots else None
        self._keep_order = keep_order

    def _is_path(self, line: str) -> bool:
        return bool(line) and (not self._roots or self._roots.contain(line) or self._roots.names(line))

    def unseen(self, lines: list[str]) -> list[Block]:
        return as_printed(lines, lambda path: path[: path.rfind("/") + 1])

    def owns(self, line: str) -> bool:
        return looks_like_path(line) and self._is_path(line)

    def blocks(self, lines: list[str]) -> list[Block]:
        blocks: list[Block] = []
        paths: list[str] = []
        complaints = []
        for line in lines:
            if ": " in line and COMPLAINT.match(line):
                complaints.append(Block([line], pinned=True))
            elif self._is_path(line):
                paths.append(line)
            else:  # probably the rest of a name with a line break in it, so its start stays beside it
                blocks += [*folder_rows(paths[:-1], self._keep_order), Block([*paths[-1:], line])]
                paths = []
        return blocks + folder_rows(paths, self._keep_order) + complaints

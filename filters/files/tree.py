"""tree: a row of names for each folder, in place of the drawing."""

from __future__ import annotations

from rtk.core.shell.options import Options
from rtk.filters.contract import Filter, Pattern, Run
from rtk.filters.files.budget import Block, Budgeted, budgeted
from rtk.filters.files.paths import folder_rows
from rtk.filters.shapes.listing import quoted
from rtk.filters.table import Call

_VALUED = "-L -I -P --charset --filelimit --sort --gitfile"
_SORTING = "-t -c -r -v -U --sort"
_KNOWN = (
    f"{_VALUED} {_SORTING} -a -d -F -x -n -q -N --dirsfirst --filesfirst --noreport --prune --gitignore "
    "--matchdirs --ignore-case"
)
_ENTRY = Pattern(r"((?:[│| ][ \xa0]{2} ){0,500})(?:[├└]──|[|`]--) (.+)")
_REMARK = Pattern(r" -> |  \[")  # a link's target, or why a folder was not opened
_REPORT = Pattern(r"\d+ director(?:y|ies)\b")


def select(call: Call) -> Filter | None:
    words = Options(call.args, _VALUED)
    return None if words.unknown(_KNOWN) else budgeted(lambda run: Tree(run, words))


class Tree(Budgeted):
    unit = "names"

    def __init__(self, run: Run, words: Options) -> None:
        super().__init__(run, words.operands)
        self._roots = {root.rstrip("/") for root in words.operands or ["."]}
        self._keep_order = words.has(_SORTING)
        self._only_folders = words.has("-d")
        self._branch: list[str] = []  # the paths from the root down to the latest entry

    def blocks(self, lines: list[str]) -> list[Block]:
        blocks: list[Block] = []
        leaves: list[str] = []  # a folder with entries is named by their row
        remarks: list[Block] = []

        def close() -> None:
            found = folder_rows(leaves, self._keep_order) + remarks
            if not self._keep_order:  # a link goes below the row of its folder
                place = {path: at for at, path in enumerate(dict.fromkeys(block.path for block in found))}
                found.sort(key=lambda block: place[block.path])
            blocks.extend(found)
            del leaves[:], remarks[:]

        for line in lines:
            entry = _ENTRY.match(line)
            if entry and (depth := len(entry[1]) // 4 + 1) <= len(self._branch):
                parent = self._branch[depth - 1]
                if leaves and leaves[-1] == parent:
                    leaves.pop()
                folder, name = parent.rstrip("/") + "/", entry[2]
                if remark := _REMARK.search(name):
                    path = folder.removeprefix("./") + name[: remark.start()]
                    remarks.append(Block([quoted(path) + name[remark.start() :]], folder.removeprefix("./") or "./"))
                    if self._keep_order:
                        close()
                else:
                    leaves.append(folder + (name.removesuffix("/") + "/" if self._only_folders else name))
                self._branch[depth:] = [folder + name if remark else leaves[-1]]
            elif line and line.rstrip("/") in self._roots:
                close()
                self._branch = [line]
                leaves.append(line)
            elif line:
                close()
                blocks.append(Block([line], pinned=bool(_REPORT.match(line))))
        close()
        return blocks

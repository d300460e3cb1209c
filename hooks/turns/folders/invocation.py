"""What a command asks of the folder that it runs in."""

from __future__ import annotations

import os
import re
from string import ascii_letters

from rtk.core.shell.options import Options
from rtk.hooks.turns.folders.declared import declared

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.hooks.turns.folders.declared import Reader
    from rtk.hooks.turns.folders.table import ProjectSpec

_BUNDLING = ("make", "python")  # `make -sC app`, `python -um pkg`
_LOOKS_LIKE_A_PATH = r"/|\.[a-z]{1,5}$"


class Invocation:
    """A tool's arguments, taken apart, and the demands that follow from them.

    paths: must exist in the right folder.
    names: scripts, targets, packages or services that `reader` must find in its project file.
    movable: false if a word would mean something else in another folder.
    """

    def __init__(self, tool: str, spec: ProjectSpec, args: list[str], cwd: str) -> None:
        self.tool, self.spec, self.cwd = tool, spec, cwd
        self.options: dict[str, str] = {}
        self.operands: list[str] = []
        self.passed_on: list[str] = []
        self.paths: list[str] = []
        self.names: list[str] = []
        self.reader: Reader | None = None
        self.args = args
        self.movable = True
        self._parse(args)

    def _parse(self, args: list[str]) -> None:
        end = args.index("--") if "--" in args else len(args)
        own = [word for word in args[:end] if not word.startswith("+")]  # a toolchain
        naming_letters = "".join(name[1] for name in self.spec.naming if len(name) == 2)
        scanned = Options(
            own,
            self.spec.valued,
            attached=naming_letters if self.tool in _BUNDLING else ascii_letters,
            interspersed=self.tool != "python",
            bundles=self.tool != "go",
        )
        self.options = dict(scanned.options)
        self.operands = scanned.operands
        if self.tool == "python":  # the rest is the script's
            self.operands, self.passed_on = self.operands[:1], self.operands[1:]
        if "-" in self.operands:  # standard input
            self.operands.remove("-")
            self.options["-"] = ""
        self.passed_on += args[end + 1 :]

    @property
    def subcommand(self) -> str:
        return self.operands[0] if self.operands else ""

    def is_here(self, path: str) -> bool:
        return os.path.lexists(os.path.join(self.cwd, path))

    def may_be_paths(self, words: list[str]) -> None:
        """One that exists here pins the command. One that does not must exist in the right folder."""
        for word in words:
            path = word.rpartition("=")[2].partition("::")[0]
            if not path or path[0] in "/-" or "://" in path:
                continue
            if self.is_here(path):
                self.movable = False
            elif re.search(_LOOKS_LIKE_A_PATH, path):
                self.paths.append(path)

    def will_write(self, path: str) -> None:
        if not path.startswith("/"):
            self.movable = False

    def note_option_paths(self) -> None:
        for name, value in self.options.items():
            if name in self.spec.writing:
                self.will_write(value)
            elif name in self.spec.reading or name not in self.spec.valued:
                self.may_be_paths([value])
        self.may_be_paths(self.passed_on)

    def fits(self, folder: str) -> bool:
        has_paths = all(os.path.lexists(f"{folder}/{path}") for path in self.paths)
        return has_paths and self._declared_in(folder).keys() >= set(self.names)

    def _declared_in(self, folder: str) -> dict[str, str]:
        return declared(folder, self.spec.files, self.reader) if self.reader and self.names else {}

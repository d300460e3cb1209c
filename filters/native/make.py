"""What make itself prints: the folders that it works in, and the compiler commands that it echoes."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.shapes.text import plural

_FOLDER = Pattern(r"(g?make(?:\[\d++\])?): (Entering|Leaving) directory [`'](.*)'$")
_IDLE = Pattern(r"g?make\[\d++\]: (?:Nothing to be done for [`'].*'|[`'].*' is up to date)\.$")
_COMPILER = r"(?:libtool: compile: ++|s?ccache )?(?:\S{0,200}[/-])?(?:g?cc|[cg]\+\+|clang(?:\+\+)?)(?:-[\d.]++)? "
_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".m", ".mm", ".S")


class Make(Condenser):
    opens = f"{_FOLDER.source}|{_COMPILER}"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._entered: list[tuple[str, bool]] = []  # each folder, and whether that was shown
        self._idle = 0
        self._command: list[str] = []
        self._alike: list[str] = []

    def take(self, lines: Lines) -> Iterable[str] | None:
        if found := lines.match(_FOLDER):
            make, verb, folder = found.groups()
            shown = self._enter(lines, folder) if verb == "Entering" else self._leave(folder)
            self.run.folder = self._entered[-1][0] if self._entered else ""
            if not shown:
                return ()
            self._command = []
            return [*self.flush(), f"{make}: {verb} directory '{self.run.relative(folder)}'"]
        return self._compile(lines.next())

    def _enter(self, lines: Lines, folder: str) -> bool:
        """Paths in messages are relative to the folder, so it is shown unless nothing happens there."""
        start = lines.at
        idle = lines.take_while(_IDLE)
        following = lines.match(_FOLDER)
        if following and following.groups()[1:] == ("Leaving", folder):
            self._idle += bool(idle)
            return False
        lines.at = start
        shown = folder != (self._entered[-1][0] if self._entered else self.run.cwd)
        self._entered = [*self._entered[-99:], (folder, shown)]
        return shown

    def _leave(self, folder: str) -> bool:
        for at in reversed(range(len(self._entered))):  # with -j, not always the last one entered
            if self._entered[at][0] == folder:
                return self._entered.pop(at)[1]
        return True

    def _compile(self, line: str) -> list[str] | None:
        """A command is shown once, and then only the files for which it differs in nothing but their name."""
        words = line.split()
        sources = [word for word in words if word.endswith(_SOURCES)]
        if "-c" not in words or len(sources) != 1:
            return None
        command = [_without_name(word, sources[0]) for word in words]
        if command == self._command:
            self._alike.append(self.run.relative(sources[0]))
            return []
        self._command = command
        return [*self.flush(), " ".join(words) if "'" not in line and '"' not in line else line]

    def flush(self) -> Iterable[str]:
        alike, self._alike = self._alike, []
        return [f"same compiler command for {' '.join(alike)}"] if alike else []

    def finish(self) -> Iterable[str]:
        idle = f"nothing to be done in {plural(self._idle, 'folder')}"
        return [f"make: {self.run.in_sight(idle)}"] if self._idle else ()


def _without_name(word: str, source: str) -> str:
    """`obj/net/a.o` is `obj/*.o` for the source `src/net/a.c`."""
    stem, dot, suffix = word.rpartition(".")
    if not dot or word.startswith("-"):
        return word
    ours, theirs = stem.split("/"), source.rpartition(".")[0].split("/")
    shared = 0
    while shared < min(len(ours), len(theirs)) and ours[-1 - shared] == theirs[-1 - shared]:
        shared += 1
    return "/".join([*ours[:-shared], f"*.{suffix}"]) if shared else word

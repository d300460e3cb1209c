"""V8 stack frames, as Node and the test runners print them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.shapes.stack import Frame, folded, is_library, library_frames

_PLACE = r"(?:.{1,999}:\d{1,9}:\d{1,9}|<anonymous>|native|index \d+|node:\S+)"
_AT = Pattern(rf"\s+at (?:([^(]{{1,300}}) \(({_PLACE})\)|(?:async )?([^\s(]{{1,999}}:\d+:\d+))$")
_ARROW = Pattern(r" ❯ (?:(\S.{0,200}) )?(\S{1,999}:\d+:\d+)$")
_NAMELESS = Pattern(r"(?:Object|\w*Context|Test)\.|.*<anonymous>")
_MINIFIED_COLUMN = 300
_FOREIGN_FRAMES = 3


class Site:
    """One frame. `source` is the line of code there, if the tool quoted it."""

    __slots__ = ("column", "function", "library", "line", "path", "source")

    def __init__(self, function: str, where: str, run: Run) -> None:
        path, *numbers = where.removeprefix("file://").rsplit(":", 2)
        located = len(numbers) == 2 and numbers[1].isdigit()
        self.function = function.removeprefix("async ")
        self.path = run.relative(path) if located else where
        self.line = ":".join(numbers[: 1 + (int(numbers[1][:9]) > _MINIFIED_COLUMN)]) if located else ""
        self.column = numbers[1] if located else ""
        self.library = not located or is_library(self.path)
        self.source = ""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    def is_beside(self, other: Site) -> bool:
        """Another call in the same line. Without its column it would only look like a repeat."""
        return self.place == other.place and self.column != other.column and not self.source

    def frame(self) -> Frame:
        name = self.source or ("" if _NAMELESS.match(self.function) else self.function)
        return Frame(f"at {self.place} {name}".rstrip(), self.library)


def site(line: str, run: Run) -> Site | None:
    if found := _AT.match(line):
        return Site(found[1] or "", found[2] or found[3], run)
    if found := _ARROW.match(line):
        return Site(found[1] or "", found[2], run)
    return None


def stack(sites: Sequence[Site]) -> list[str]:
    """The project's frames, and the frame that threw if it is a package's. Outer library frames are start-up."""
    sites = [each for each in sites if each.line] or sites
    own = [at for at, each in enumerate(sites) if not each.library]
    if not own:
        shown = [each for each in sites if not each.path.startswith("node:internal/modules/")][:_FOREIGN_FRAMES]
        hidden = len(sites) - len(shown)
        return [each.frame().text for each in shown] + library_frames(hidden)
    thrower = 0 if "node_modules/" in sites[0].path else None
    return folded([each.frame() for each in sites[: own[-1] + 1]], thrower)


def with_short_stacks(lines: Iterable[str], run: Run) -> list[str]:
    """Free text with each stack in it folded. The brace that opens an error's properties stays."""
    shown: list[str] = []
    sites: list[Site] = []
    for line in lines:
        bare = line.removesuffix(" {")
        if found := site(bare, run):
            sites.append(found)
            if bare == line:
                continue
        if sites:
            shown += [f" {text}" for text in stack(sites)]
            sites = []
        if found:
            shown[-1] += " {"
        else:
            shown.append(line)
    return shown + [f" {text}" for text in stack(sites)]


class NodeStack(Condenser):
    opens = r" {4,}at .{1,1300}(?::\d+:\d+\)?|<anonymous>\))(?: \{)?$"
    _frames = Pattern(r" {4,}at ")

    def take(self, lines: Lines) -> Iterable[str] | None:
        found = lines.take_while(self._frames)
        return with_short_stacks(found, self.run)

"""pnpm: scripts by shape, installs, and the lists of dependencies."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.core.shell.options import first_operand
from rtk.core.shell.programs import global_options
from rtk.filters.contract import Condenser, Filter, Lines, Noise, Pattern, Run
from rtk.filters.js.scripts import Banner, asks_for_names, runs_untouched
from rtk.filters.js.workspace import Workspace
from rtk.filters.table import Call

_INSTALL_NOISE = (
    r"$|Progress: resolved \d|[+-]+$|Lockfile is up to date, resolution step is skipped$|Downloading \S+: [\d.]+ \w+/"
    r"|Packages are (?:hard linked|copied|cloned) from the|  (?:Content-addressable|Virtual) store is at:"
    r"|╭─+╮$|╰─+╯$|│ +│$|\S+ +\| +(?:[+-]\d+ +)+[+-]+$"
)
_FAILED = Pattern(
    r"[\s\[]ELIFECYCLE[\s\]]+(?:Command failed with exit code \d+|Test failed\. See above for more details)\.$"
)
_BOX = Pattern(r" +[╭│╰].*[╮│╯]$")
_GROUP = Pattern(r"(?:│ +)?((?:dev|optional|unsaved)?[dD]ependencies):$")
_CHANGE = Pattern(r"[+-] \S+ \S")
_NEWER = Pattern(r" \(\S+ is available\)")
_BRANCH = Pattern(r"((?:[│ ] )*)[├└]─[─┬] (.*)")
_PROJECT = Pattern(r"(\S[^\s@]*@\S+) (/.*?)(?: \(PRIVATE\))?$")


def select(call: Call) -> Filter | None:
    if call.has("--json", "--parseable", "--long", "--reporter", "-h"):
        return None
    if call.subcommand in ("install", "i", "add"):
        return Filter(lambda run: [Notices(run), Noise(run, _INSTALL_NOISE), Install(run), Banner(run)])
    if call.subcommand in ("list", "ls"):
        return Filter(lambda run: [Noise(run, r"│?$|Legend: production"), Listing(run)], cap=1)
    if call.subcommand == "outdated":
        return None if call.has("--format", "--no-table") else Filter(lambda run: [Outdated(run)])
    at = first_operand(call.rest, global_options("pnpm"))
    script = {"t": "test", "run": "".join(call.rest[at : at + 1])}.get(call.subcommand, call.subcommand)
    if runs_untouched(call, script, call.value("-C", "--dir")):
        return None
    asked = "" if call.has("-F", "--filter", "-r", "--recursive") else script
    return Filter(
        lambda run: [Banner(run, asked), Workspace(run), Notices(run)], by_shape=True, names_passes=asks_for_names(call)
    )


class Notices(Condenser):
    """The box that advertises a newer pnpm, and the closing line of a script that failed.

    That line stays where neither the exit status nor the output tells of a failure.
    """

    opens = rf"{_FAILED.source}| +╭─+╮$"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._last = ""
        self._runs = len(run.tests)  # how many test runs came before this script

    def take(self, lines: Lines) -> Iterable[str] | None:
        if not (failed := lines.match(_FAILED)):
            return () if any("Update available! " in line for line in lines.take_while(_BOX)) else None
        runs, self._runs = self.run.tests[self._runs :], len(self.run.tests)
        if runs and runs[-1].failures:
            return ()
        if any(line and not _FAILED.match(line) for line in lines.buffer[lines.at : lines.at + 3]):
            return None
        self._last = failed.string
        return ()

    def finish(self) -> Iterable[str]:
        return [self._last] if self._last and not self.run.status else ()


class Install(Condenser):
    opens = r"(?:dev|optional)?[dD]ependencies:$|│ .*│$|╭ \w+ ─+╮$|Done in [\d.ms ]+(?:using pnpm \S+)?$"

    def take(self, lines: Lines) -> Iterable[str] | None:
        line = lines.next()
        if _GROUP.match(line):
            return [f"{line} {', '.join(_NEWER.sub('', change) for change in lines.take_while(_CHANGE))}".rstrip()]
        return () if line.startswith("Done") else [line.strip("│╭╮─ ")]


class Listing(Condenser):
    """The tree as indentation. pnpm 10 hangs direct dependencies on a branch too; pnpm 9 leaves them bare."""

    opens = r"(?:│ +)?\w*[dD]ependencies:$|(?:[│ ] )*[├└]─|\S[^\s@]*@\S+ /"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._margin = ""

    def take(self, lines: Lines) -> Iterable[str] | None:
        if group := lines.match(_GROUP):
            self._margin = "" if group.string.startswith("│") else " "
            if lines.peek() is None:  # what it heads was cut off
                return [group.string]
            return () if group[1] == "dependencies" else [group[1].removesuffix("Dependencies") + ":"]
        if branch := lines.match(_BRANCH):
            return [self._margin + " " * (len(branch[1]) // 2) + branch[2]]
        if project := lines.match(_PROJECT):
            return [
                f"{project[1]} {'' if project[2] == self.run.cwd else self.run.relative(project[2])}".rstrip() + ":"
            ]
        return None


class Outdated(Condenser):
    opens = r"[┌├└][─┬┼┴]+[┐┤┘]$|│ .*│$"

    def take(self, lines: Lines) -> Iterable[str] | None:
        line = lines.next()
        return [" ".join(cell.strip() or "-" for cell in line.split("│")[1:-1])] if line.startswith("│") else ()

"""npm: scripts by shape, and installs and errors without the boilerplate."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.core.shell.options import first_operand
from rtk.core.shell.programs import global_options
from rtk.filters.contract import Condenser, Filter, Lines, Noise, Pattern
from rtk.filters.js.scripts import Banner, asks_for_names, runs_untouched
from rtk.filters.table import Call

_INSTALL_NOISE = (
    r"$|\d+ packages? (?:is|are) looking for funding$|  run `npm fund` for details$|Run `npm audit` for details\.$"
)
_LOGGED = Pattern(r"npm (error|ERR!|warn|WARN|notice)(?: (.*))?$")
_DEPRECATED = Pattern(r"npm (?:warn|WARN) deprecated (\S+): ")
_BOILERPLATE = Pattern(
    r"\s*$|A complete log of this run can be found in:| *\S+/_logs/\S+-debug(?:-\d+)?\.log$|command failed$"
    r"|New (?:major|minor|patch) version of npm available|Changelog: https://github\.com/npm/cli/"
    r"|To update run: npm install -g npm@|Run npm install -g npm@|Run \"npm help [\w-]+\" for more info$"
    r"|notarget (?:In most cases you or one of your|a package version that doesn't exist\.$)"
)
_USAGE = Pattern(r"Usage:$|Options:$|npm \w+(?: \[.*)?$|\[-|alias(?:es)?: ")
_MOST_DEPRECATIONS = 3


def select(call: Call) -> Filter | None:
    if call.has("--json", "--parseable", "-h", "--verbose", "-d", "-dd", "-ddd"):
        return None
    if call.subcommand in ("install", "i", "ci"):
        return Filter(lambda run: [NpmLog(run), Banner(run), Noise(run, _INSTALL_NOISE)])
    at = first_operand(call.rest, global_options("npm"))
    script = "test" if call.subcommand in ("test", "t") else "".join(call.rest[at : at + 1])
    if runs_untouched(call, script, call.value("--prefix")):
        return None
    asked = "" if call.has("-w", "--workspace", "-ws", "--workspaces") else script
    return Filter(lambda run: [Banner(run, asked)], by_shape=True, names_passes=asks_for_names(call))


class NpmLog(Condenser):
    """A run of npm's own messages gets its `npm error` prefix once."""

    opens = r"npm (?:error|ERR!|warn|WARN|notice)(?: |$)"

    def take(self, lines: Lines) -> Iterable[str] | None:
        if deprecated := lines.take_while(_DEPRECATED):
            return self._deprecations([line.split(" ", 3)[3] for line in deprecated])
        shown: list[str] = []
        level, in_usage = "", False
        while not _DEPRECATED.match(lines.peek() or "") and (logged := lines.match(_LOGGED)):
            text = logged[2] or ""
            in_usage |= text == "Usage:"
            if not (_BOILERPLATE.match(text) or (in_usage and _USAGE.match(text))):
                shown.append(f" {text}" if logged[1] == level else logged.string)
                level = logged[1]
        return shown

    def _deprecations(self, notices: list[str]) -> list[str]:
        if len(notices) <= _MOST_DEPRECATIONS:
            return [f"deprecated {notice}" for notice in notices]
        names = " ".join(notice.partition(": ")[0] for notice in notices)
        return [f"deprecated: {names}", *self.run.cut(notices, f"{len(notices)} reasons")]

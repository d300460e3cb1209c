"""uv sync, and uv pip install, sync, uninstall, list and show."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.core.shell.options import first_operand
from rtk.core.shell.programs import global_options
from rtk.filters.contract import Condenser, Filter, Lines, Pattern
from rtk.filters.python.launcher import UV_PROGRESS
from rtk.filters.python.packages import PackageDetails, PackageTable, is_verbose
from rtk.filters.python.traceback import Traceback
from rtk.filters.table import Call

_PROGRESS = Pattern(UV_PROGRESS)
_DONE = Pattern(r"(?:Installed|Uninstalled) \d+ packages? in [\d.]+m?s(?: \d+s)?$")
_CHANGE = Pattern(r" ([-+~]) ([\w.-]+(?:==| @ ).+)")
_PLAN = Pattern(r"Would (?:un)?install \d+ packages?$")
_VERBS = {"-": "uninstall", "+": "install", "~": "reinstall"}


def select(call: Call) -> Filter | None:
    if call.has("-h") or is_verbose(call) or call.value("--format", "--output-format") not in (None, "columns", "text"):
        return None
    action = call.subcommand
    if action == "pip":
        action = "".join(call.rest[first_operand(call.rest, global_options("uv")) :][:1])
    kinds = {"sync": Changes, "install": Changes, "uninstall": Changes, "list": PackageTable, "show": PackageDetails}
    if action not in kinds:
        return None
    return Filter(lambda run: [kinds[action](run), Traceback(run)])


class Changes(Condenser):
    opens = rf"{UV_PROGRESS}|(?:Installed|Uninstalled|Would (?:un)?install) \d"

    def take(self, lines: Lines) -> Iterable[str] | None:
        if lines.take_while(_PROGRESS):
            return ()
        done = lines.take_while(_DONE)
        if not done and not lines.take_while(_PLAN):
            return None
        changes: dict[str, list[str]] = {}
        while change := lines.match(_CHANGE):
            changes.setdefault(change[1], []).append(change[2].replace("==", "-", 1))
        if not changes:
            return None
        form = "{}ed {}" if done else "would {} {}"
        return [form.format(verb, " ".join(changes[sign])) for sign, verb in _VERBS.items() if sign in changes]

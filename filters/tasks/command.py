"""pre-commit, mise, just, task, turbo, tox and nox. The tools that they run are told by their shape."""

from __future__ import annotations

from rtk.core.shell.options import Options
from rtk.filters.contract import Filter, Pattern
from rtk.filters.table import Call

_ENDLESS = Pattern(r"(?:\S*[:#-])?(?:dev|start|serve|server|preview|watch|shell|console|repl)(?:[:-]|$)")
_UNTOUCHED = (
    "-h --list --list-all --list-sessions --summary --show --dump --evaluate --choose --edit --json --dry --dry-run "
    "--graph --watch --interactive --raw"
)
_LISTINGS = {"just": "-l -s -e -n", "task": "-l -a -w -n", "nox": "-l", "mise": "-r -n"}
_OTHER_WORK = {"tox": ("list", "l", "config", "c", "exec", "e", "devenv", "d", "quickstart"), "turbo": ("ls", "query")}


def select(call: Call) -> Filter | None:
    """After a call, no filter means that the output stays exact."""
    options = Options(call.rest[: call.rest.index("--")] if "--" in call.rest else call.rest)
    endless = not call.finished and any(map(_ENDLESS.match, options.operands))
    if endless or options.has(f"{_UNTOUCHED} {_LISTINGS.get(call.tool, '')}"):
        return None
    if call.rest[:1] and call.rest[0] in _OTHER_WORK.get(call.tool, ()):
        return None
    if call.tool == "mise":
        from rtk.filters.tasks.mise import Mise

        return Filter(lambda run: [Mise(run, certain=True)], by_shape=True)
    if call.tool == "task":
        from rtk.filters.tasks.taskfile import Taskfile

        return Filter(lambda run: [Taskfile(run, certain=True)], by_shape=True)
    return Filter(by_shape=True)

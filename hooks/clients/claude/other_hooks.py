"""Whether another of Claude Code's hooks could replace a call's output, as one that redacts secrets does.

Hooks run at once, each sees the original, and the last to finish wins. So next to such a hook rtk must not reply with
output. It condenses from the exit trap then, and the other hook has the last word.
"""

from __future__ import annotations

import json
import os

from rtk.core.cache import parsed
from rtk.core.clients import CLIENTS
from rtk.core.files import FileProblem
from rtk.core.paths import project_root
from rtk.hooks.clients.claude.rules import MANAGED
from rtk.hooks.clients.process import ClientProcess, option_values
from rtk.hooks.install.settings import any_waited_for, other_hooks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from rtk.hooks.call import Call


def may_replace_output(call: Call) -> bool:
    try:
        return any(
            _has_one(source) if source.lstrip().startswith("{") else _read(source, _has_one, False)
            for source in _sources(call)
        )
    except (OSError, ValueError, AttributeError, TypeError, KeyError, FileProblem):
        return True


def runs_after(tool: str, call: Call) -> bool:
    try:
        return any_waited_for(_sources(call), "PostToolUse", tool)
    except (OSError, ValueError, AttributeError, TypeError, KeyError, FileProblem):
        return False


def _read(path: str, parse: Callable[[str], object], default: object) -> object:
    return parsed(path, parse, on_disk=False) if os.access(path, os.F_OK) else default


def _sources(call: Call) -> Iterator[str]:
    personal = CLIENTS[call.client].folder(call.env)
    yield from (f"{personal}/settings.json", f"{personal}/remote-settings.json")
    for root in dict.fromkeys([call.project, project_root(call.project)]):
        yield from (f"{root}/.claude/settings.json", f"{root}/.claude/settings.local.json")
    for folder in MANAGED:
        yield f"{folder}/managed-settings.json"
        if os.path.isdir(extra := f"{folder}/managed-settings.d"):
            yield from (f"{extra}/{name}" for name in os.listdir(extra) if name.endswith(".json"))
    argv = ClientProcess(call.caller.pid).argv
    for value in option_values(argv, "--settings")[:1]:
        yield value if value.lstrip().startswith("{") else os.path.join(call.project, value)
    installed = _read(f"{personal}/plugins/installed_plugins.json", _plugin_folders, [])
    for plugin in [*(installed if isinstance(installed, list) else ()), *option_values(argv, "--plugin-dir")]:
        yield from (
            os.path.join(call.project, plugin, name) for name in ("hooks/hooks.json", ".claude-plugin/plugin.json")
        )


def _plugin_folders(text: str) -> list[str]:
    plugins = json.loads(text)["plugins"].values()
    return [each["installPath"] for found in plugins for each in (found if isinstance(found, list) else [found])]


def _has_one(text: str) -> bool:
    settings = json.loads(text) if text.strip() else {}
    if isinstance(settings.get("hooks"), str | list):  # a plugin that keeps its hooks in files of other names
        return True
    return bool(other_hooks(settings, "PostToolUse", "Bash"))

"""Whether Gemini CLI is sure to run the `read_file` that brings a condensed result. A refusal would lose it.

Also whether another hook, such as one that redacts, acts on results: a tail call would drop what it did.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from rtk.core.cache import parsed
from rtk.core.files import FileProblem
from rtk.hooks.call import Call
from rtk.hooks.clients.gemini.rules import SYSTEM, settings_dir
from rtk.hooks.clients.process import ClientProcess
from rtk.hooks.install import jsonc
from rtk.hooks.install.settings import any_waited_for, other_hooks

_NAMES = r"read_file|ReadFile|\*"


def may_read_freely(call: Call) -> bool:
    client = ClientProcess(call.caller.pid)
    if not client.readable or any(word.startswith(("--policy", "--admin-policy", "--sandbox")) for word in client.argv):
        return False
    try:
        return not any(
            parsed(path, _policy_interferes if path.endswith(".toml") else _settings_interfere, on_disk=False)
            for path in _sources(call)
            if os.access(path, os.F_OK)
        )
    except (OSError, ValueError, TypeError, KeyError, AttributeError, re.error, FileProblem):
        return False


def runs_after(tool: str, call: Call) -> bool:
    return any_waited_for((path for path in _sources(call) if path.endswith(".json")), "AfterTool", tool)


def _sources(call: Call) -> Iterator[str]:
    personal = settings_dir(call.env)
    yield call.env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "")
    for folder in (personal, f"{call.project}/.gemini", *SYSTEM, *_within(f"{personal}/extensions")):
        names = ("settings.json", "system-defaults.json", "gemini-extension.json", "hooks/hooks.json")
        yield from (f"{folder}/{name}" for name in names)
        yield from (path for path in _within(f"{folder}/policies") if path.endswith(".toml"))


def _within(folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in os.listdir(folder)] if os.path.isdir(folder) else []


def _policy_interferes(text: str) -> bool:
    import tomllib

    document = tomllib.loads(text)
    rules = [rule for rule in document.get("rule", []) if rule["decision"] != "allow"] + document.get(
        "safety_checker", []
    )
    general = (rule for rule in rules if not {"mcpName", "commandPrefix", "commandRegex"} & rule.keys())
    return any(re.search(_NAMES, str(rule.get("toolName", "*"))) for rule in general)


def _settings_interfere(text: str) -> bool:
    settings = jsonc.load(text)
    tools = settings.get("tools") or {}
    limited = [*tools.get("exclude", []), *tools.get("confirmationRequired", []), *settings.get("excludeTools", [])]
    if (
        any(re.match(_NAMES, name) for name in limited)
        or settings.get("policyPaths")
        or settings.get("adminPolicyPaths")
    ):
        return True
    if tools.get("sandbox") or ("core" in tools and not {"read_file", "ReadFileTool"}.intersection(tools["core"])):
        return True
    concerned = (("BeforeTool", "read_file"), ("AfterTool", "read_file"), ("AfterTool", "run_shell_command"))
    return any(other_hooks(settings, event, tool) for event, tool in concerned)

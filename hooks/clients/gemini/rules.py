"""Gemini CLI's policies for its shell tool: from policy files, from settings and from its flags."""

from __future__ import annotations

import json
import os
import re

from rtk.core.cache import parsed
from rtk.core.clients import CLIENTS
from rtk.core.files import FileProblem
from rtk.core.paths import home
from rtk.hooks.clients.process import ClientProcess, option_values, split_rules
from rtk.hooks.install import jsonc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from rtk.hooks.call import Call

SYSTEM = ("/etc/gemini-cli", "/Library/Application Support/GeminiCli")
OWN_POLICY = "rtk.toml"
_SHELL_TOOLS = ("run_shell_command", "ShellTool", "*")
_READ_TOOLS = frozenset({"read_file", "read_many_files", "*"})
_ARGUMENT_NAME = r'\\?"\w*path\\?"[^"]{0,12}"'  # `"file_path":"`, also with blanks allowed around the colon
_EXTENSION, _USER, _ADMIN = 2, 4, 5


def settings_dir(env: Mapping[str, str]) -> str:
    return CLIENTS["gemini"].folder(env)


class Policy:
    """`pattern` is searched in the call's arguments as Gemini serialises them; None matches every command."""

    def __init__(self, decision: str, priority: float, pattern: str | None, entry: Mapping[str, Any] | None = None):
        self.decision, self.priority, self.pattern = decision, priority, pattern
        self.modes: list[str] = (entry or {}).get("modes", [])
        self.interactive: bool | None = (entry or {}).get("interactive")
        self.own = False

    def matches(self, command: str) -> bool:
        arguments = '{\0"command":' + json.dumps(command, ensure_ascii=False) + "\0}"
        return self.pattern is None or bool(re.search(self.pattern, arguments, re.ASCII))


def _prefix_pattern(prefix: str) -> str:
    return re.escape('"command":' + json.dumps(prefix, ensure_ascii=False)[:-1]) + r'(?:[\s"]|\\")'


def _parse_policies(text: str) -> list[dict[str, Any]]:
    import tomllib  # as strict as the client

    rules = tomllib.loads(text).get("rule", [])
    found = []
    for rule in rules:
        tools, prefixes = rule.get("toolName", "*"), rule.get("commandPrefix", [])
        if rule.get("mcpName") or not set([tools] if isinstance(tools, str) else tools).intersection(_SHELL_TOOLS):
            continue
        patterns = [_prefix_pattern(each) for each in ([prefixes] if isinstance(prefixes, str) else prefixes)]
        regex = f'"command":"(?:{rule["commandRegex"]})' if "commandRegex" in rule else rule.get("argsPattern")
        for pattern in patterns or [regex]:
            re.compile(pattern or "")
            found.append({**rule, "pattern": pattern, "priority": int(rule["priority"]), "decision": rule["decision"]})
    return found


def _parse_read_denials(text: str) -> list[str]:
    """A regular expression for the paths of each rule that keeps the reading tools from certain files."""
    import tomllib

    found = []
    for rule in tomllib.loads(text).get("rule", []):
        tools = rule.get("toolName", "*")
        names = [tools] if isinstance(tools, str) else tools
        if rule["decision"] == "deny" and "argsPattern" in rule and not _READ_TOOLS.isdisjoint(names):
            value = re.sub(_ARGUMENT_NAME, "", rule["argsPattern"])
            path = re.sub(r'(?<!\^)\\?"(?!\])', "$", value)  # the quote that ends the argument
            found.append(re.compile(f"(?s).*(?:{path}).*").pattern)
    return found


def _parse_settings(text: str) -> dict[str, Any]:
    settings = jsonc.load(text)
    tools = settings.get("tools") or {}
    found = {
        key: list(map(str, tools.get(key) or [])) for key in ("allowed", "exclude", "core", "confirmationRequired")
    }
    paths = {key: list(map(str, settings.get(key) or [])) for key in ("policyPaths", "adminPolicyPaths")}
    return found | paths | {"mode": (settings.get("general") or {}).get("defaultApprovalMode")}


class GeminiRules:
    def __init__(self, call: Call) -> None:
        client = ClientProcess(call.caller.pid)
        argv = client.argv
        self.readable = client.readable
        self.client_seen = any("gemini" in word.rpartition("/")[2] for word in argv[:4])
        given_prompt = any(word.partition("=")[0] in ("-p", "--prompt") for word in argv)
        self.interactive = not (given_prompt or (self.client_seen and client.is_piped()))
        self.policies: list[Policy] = []
        self.unreadable: list[str] = []
        self._call = call
        settings = self._settings()
        modes = option_values(argv, "--approval-mode") or [settings.get("mode") or "default"]
        self.mode = "yolo" if {"-y", "--yolo"}.intersection(argv) else modes[0].replace("auto_edit", "autoEdit")
        self._from_settings(settings, argv)
        self._from_folders(settings, argv)
        self.policies.sort(key=lambda policy: (-policy.priority, policy.decision == "allow"))

    def _from_settings(self, settings: dict[str, Any], argv: list[str]) -> None:
        self._from_tools(split_rules(option_values(argv, "--allowed-tools")) or settings.get("allowed", []), 0.3)
        self._from_tools(settings.get("core", []), 0.25, exclusive=True)
        for key, decision, priority in (("exclude", "deny", 0.4), ("confirmationRequired", "ask_user", 0.35)):
            self.policies += [Policy(decision, _USER + priority, each) for each in _patterns(settings.get(key, []))]

    def _from_folders(self, settings: dict[str, Any], argv: list[str]) -> None:
        call = self._call
        personal = settings_dir(call.env)
        given = split_rules(option_values(argv, "--policy")) or settings.get("policyPaths")
        admin = split_rules(option_values(argv, "--admin-policy")) or settings.get("adminPolicyPaths", [])
        extensions = f"{personal}/extensions"
        for tier, paths in (
            (_ADMIN, [*admin, *(f"{folder}/policies" for folder in SYSTEM)]),
            (_USER, given or [f"{personal}/policies"]),
            (_EXTENSION, [f"{extensions}/{name}/policies" for name in _listed(extensions)]),
            (_EXTENSION, [f"{call.project}/.gemini/policies"]),  # switched off in 0.72, so it can only restrict
        ):
            for path in paths:
                self._from_files(os.path.join(call.project, re.sub("^~", lambda _: home(call.env), path)), tier)

    def _read(self, path: str, parse: Any) -> Any:
        try:
            return parsed(path, parse, on_disk=False)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError, TypeError, KeyError, AttributeError, re.error, FileProblem):
            self.readable = False
            return None

    def _settings(self) -> dict[str, Any]:
        env = self._call.env
        paths = [f"{folder}/system-defaults.json" for folder in SYSTEM]
        paths += [f"{settings_dir(env)}/settings.json", f"{self._call.project}/.gemini/settings.json"]
        paths += [env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or f"{folder}/settings.json" for folder in SYSTEM]
        merged: dict[str, Any] = {}
        for path in paths:
            for key, value in (self._read(path, _parse_settings) or {}).items():
                if value:
                    merged[key] = value if key in ("mode", "allowed", "core") else merged.get(key, []) + value
        return merged

    def _from_tools(self, tools: list[str], priority: float, exclusive: bool = False) -> None:
        """Naming some commands denies all the others."""
        patterns = _patterns(tools)
        self.policies += [Policy("allow", _USER + priority, pattern) for pattern in patterns]
        if any(patterns) or (exclusive and tools):
            self.policies.append(Policy("deny", _USER + priority - 0.01, None))

    def _from_files(self, path: str, tier: int) -> None:
        for file in [path] if path.endswith(".toml") else [f"{path}/{n}" for n in _listed(path) if n.endswith(".toml")]:
            self.unreadable += self._read(file, _parse_read_denials) or []
            for entry in self._read(file, _parse_policies) or []:
                if tier != _EXTENSION or entry["decision"] != "allow":
                    policy = Policy(entry["decision"], tier + entry["priority"] / 1000, entry["pattern"], entry)
                    policy.own = os.path.basename(file) == OWN_POLICY
                    self.policies.append(policy)

    def deciding(self, command: str) -> Policy | None:
        """The user can change the mode at any time, so a restriction counts whatever mode it names."""
        for policy in self.policies:
            in_mode = not policy.modes or self.mode in policy.modes or not (policy.decision == "allow" or policy.own)
            if in_mode and policy.interactive in (None, self.interactive) and policy.matches(command):
                return policy
        return None


def _patterns(tools: list[str]) -> list[str | None]:
    named = (tool.partition("(") for tool in tools)
    return [_prefix_pattern(rest[:-1]) if rest else None for name, _, rest in named if name in _SHELL_TOOLS]


def _listed(folder: str) -> list[str]:
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []

"""Claude Code's permission rules, from every settings file and from its flags."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from rtk.core.cache import parsed
from rtk.core.clients import CLIENTS
from rtk.core.files import FileProblem
from rtk.core.paths import home, project_root, repository_root, resolved
from rtk.hooks.call import Call
from rtk.hooks.clients.denials import glob_regex
from rtk.hooks.clients.process import ClientProcess, option_values, split_rules
from rtk.safety import sealed

MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_KINDS = ("allow", "ask", "deny")
_RUNS_ANY_CODE = (  # auto mode sets such allow rules aside
    r"\*|(python[\d.]*|node|deno|tsx|ruby|perl|php|lua|npx|bunx|(npm|yarn|pnpm|bun) run|(ba|z|fi|s)?sh"
    r"|eval|exec|env|xargs|sudo)\b"
)


def settings_dir(env: Mapping[str, str]) -> str:
    return CLIENTS["claude"].folder(env)


def _parse_settings(text: str) -> dict[str, Any]:
    """Only what bears on permissions: the file may hold keys and tokens too."""
    settings = json.loads(text) if text.strip() else {}
    permissions = settings.get("permissions") or {}
    found = {kind: permissions.get(kind) or [] for kind in (*_KINDS, "additionalDirectories")}
    if not all(isinstance(rules, list) and all(isinstance(rule, str) for rule in rules) for rules in found.values()):
        raise ValueError("a list of rules is not a list of strings")
    found["managed_only"] = bool(settings.get("allowManagedPermissionRulesOnly"))
    found["unsandboxed"] = list(map(str, (settings.get("sandbox") or {}).get("excludedCommands") or []))
    unreadable = ((settings.get("sandbox") or {}).get("filesystem") or {}).get("denyRead") or []
    found["unreadable"] = [str(path) for path in unreadable if not str(path).endswith(sealed.FOLDER)]
    found["hooked"] = _hook_conditions(settings.get("hooks"))
    return found


def _hook_conditions(events: Any) -> list[str]:
    """The `if` of each hook that would see the rewritten command. PreToolUse sees it as typed."""
    try:
        groups = [group for event, groups in (events or {}).items() if event != "PreToolUse" for group in groups]
        return [hook["if"] for group in groups for hook in group.get("hooks", ()) if isinstance(hook.get("if"), str)]
    except (AttributeError, TypeError):  # the client reports that, and the permission rules still hold
        return []


def _parse_trusted(text: str) -> list[str]:
    projects = json.loads(text).get("projects") or {}
    return [folder for folder, state in projects.items() if state.get("hasTrustDialogAccepted")]


def _is_trusted(project: str, env: Mapping[str, str]) -> bool:
    """With `-p`, Claude Code runs in a folder that was never trusted, and ignores the allow rules that came with it."""
    state = f"{env.get('CLAUDE_CONFIG_DIR') or home(env)}/.claude.json"
    try:
        return project_root(project) in parsed(state, _parse_trusted, on_disk=False)
    except (OSError, ValueError, AttributeError, FileProblem):
        return False


def _is_untracked(path: str) -> bool:
    """The hook starts no process, so it looks for the name's end in git's index, which may shorten the start."""
    root = repository_root(os.path.dirname(path))
    if not root:
        return True
    try:
        with open(f"{root}/.git/index", "rb") as index:
            return b"local.json" not in index.read()
    except OSError as error:  # in a worktree, .git is a file
        return isinstance(error, FileNotFoundError)


class ClaudeRules:
    """`readable` is False if some source of rules exists and could not be read."""

    def __init__(self, call: Call) -> None:
        self.folders = [call.project]
        self._home, self._project, self._cwd = home(call.env), call.project, call.cwd
        self._commands: dict[str, list[str]] = {kind: [] for kind in (*_KINDS, "doubtful", "unsandboxed", "hooked")}
        self._paths: dict[tuple[str, str], list[str]] = {}
        self._managed_only = False
        self.unreadable_in_sandbox: list[str] = []
        client = ClientProcess(call.caller.pid)
        self.readable = client.readable
        client_seen = any("claude" in word for word in client.argv[:2])
        self._trusted = not client_seen or _is_trusted(call.project, call.env)
        self._load_all(call.env, client.argv)
        if call.mode == "auto":
            for rule in [rule for rule in self._commands["allow"] if re.match(_RUNS_ANY_CODE, rule)]:
                self._commands["allow"].remove(rule)
                self._commands["doubtful"].append(rule)

    def _load_all(self, env: Mapping[str, str], argv: list[str]) -> None:
        for folder in (each for each in MANAGED if os.access(each, os.F_OK)):
            extra = f"{folder}/managed-settings.d"
            names = sorted(os.listdir(extra)) if os.path.isdir(extra) else []
            for path in [f"{folder}/managed-settings.json", *(f"{extra}/{n}" for n in names if n.endswith(".json"))]:
                self._load(path, self._project, managed=True)
        self._load(f"{settings_dir(env)}/remote-settings.json", self._project, managed=True)
        restricted = any(word.startswith("--setting-sources") for word in argv)
        sources = split_rules(option_values(argv, "--setting-sources")) if restricted else ["user", "project", "local"]
        self._load(f"{settings_dir(env)}/settings.json", settings_dir(env), "user" in sources)
        for root in dict.fromkeys([self._project, project_root(self._project)]):
            here = root == self._project
            self._load(f"{root}/.claude/settings.json", root, here and "project" in sources and self._trusted)
            if os.path.lexists(local := f"{root}/.claude/settings.local.json"):
                self._load(local, root, here and "local" in sources and (self._trusted or _is_untracked(local)))
        for value in option_values(argv, "--settings")[:1]:
            self._load(value if value.lstrip().startswith("{") else os.path.join(self._project, value), self._project)
        flags = {
            "allow": split_rules(option_values(argv, "--allowedTools", "--allowed-tools")),
            "deny": split_rules(option_values(argv, "--disallowedTools", "--disallowed-tools")),
            "additionalDirectories": option_values(argv, "--add-dir"),
        }
        self._add(flags, self._project, not self._managed_only)

    def _load(self, source: str, base: str, grants: bool = True, managed: bool = False) -> None:
        """A file that the client may not read can still restrict: that costs only a saving."""
        inline = source.lstrip().startswith("{")
        try:
            found = _parse_settings(source) if inline else parsed(source, _parse_settings, on_disk=False)
        except (FileNotFoundError, NotADirectoryError):
            return
        except (OSError, ValueError, AttributeError, TypeError, RecursionError, FileProblem):
            self.readable = False
            return
        self._managed_only |= managed and found["managed_only"]
        self._commands["unsandboxed"] += [rule if "*" in rule else f"{rule} *" for rule in found["unsandboxed"]]
        for path in found["unreadable"]:  # here one slash is the root
            patterns = self._path_patterns("/" + path if path.startswith("/") and path[1:2] != "/" else path, base)
            self.unreadable_in_sandbox += patterns
        self._add(found, base, grants and (managed or not self._managed_only))

    def _add(self, found: Mapping[str, Any], base: str, grants: bool) -> None:
        """Without `grants`, allow rules are filed as "doubtful": the client may or may not honour them."""
        for listed in (*_KINDS, "hooked"):
            kind = "doubtful" if listed == "allow" and not grants else listed
            for rule in found.get(listed, ()):
                tool, _, content = rule.strip().partition("(")
                content = content.removesuffix(")").replace("\\(", "(").replace("\\)", ")")
                if tool == "Bash" or (tool == "*" and listed != "allow"):
                    self._commands[kind].append(content or "*")
                elif tool in ("Read", "Edit", "Write"):
                    key = (kind, "Read" if tool == "Read" else "Edit")
                    self._paths.setdefault(key, []).extend(self._path_patterns(content or "//**", base))
        for folder in found.get("additionalDirectories", ()) if grants else ():
            folder = self._home + folder[1:] if folder[:1] == "~" else folder
            self.folders.append(os.path.normpath(os.path.join(self._project, folder)))

    def _path_patterns(self, pattern: str, base: str) -> list[str]:
        """As in .gitignore, with `//` for the root, `~/` for HOME and `/` for where the settings are."""
        if pattern.startswith("//"):
            return [glob_regex("", pattern[1:])]
        if pattern.startswith("~/"):
            return [glob_regex(self._home, pattern[1:])]
        if pattern.startswith("/"):
            return [glob_regex(root, pattern) for root in {base, self._project, resolved(self._project)}]
        pattern = pattern.removeprefix("./")
        anywhere = "/" not in pattern.removesuffix("/**").rstrip("/")
        start = "/**/" if anywhere else "/"
        return [glob_regex(root, start + pattern) for root in {self._project, resolved(self._project), self._cwd}]

    def names_command(self, kind: str, spellings: set[str]) -> bool:
        return any(_matches(rule, text) for rule in self._commands[kind] for text in spellings)

    def has(self, kind: str, tool: str = "") -> bool:
        return bool(self._paths.get((kind, tool)) if tool else self._commands[kind])

    @property
    def may_name_rtk(self) -> bool:
        """Any other rule starts with a fixed word, and matches a command behind `rtk` no more than it did before."""
        rules = (rule for rules in self._commands.values() for rule in rules)
        return any("rtk" in rule or "*" in rule.removesuffix(":*").partition(" ")[0] for rule in rules)

    @property
    def allows_everything(self) -> bool:
        return "*" in self._commands["allow"]

    def path_patterns(self, kind: str, tool: str) -> list[str]:
        return self._paths.get((kind, tool), [])

    def names_path(self, kind: str, tool: str, path: str) -> bool:
        patterns = self._paths.get((kind, tool), ())
        paths = {os.path.normpath(path), resolved(path)} if patterns else ()
        return any(re.fullmatch(pattern, each) for pattern in patterns for each in paths)


def _matches(rule: str, text: str) -> bool:
    """`git log:*` and `git log *` both mean the command alone or with more words; any other `*` is any text."""
    if rule.endswith((":*", " *")):
        return _wildcard(rule[:-2], text) or _wildcard(rule[:-2] + " *", text)
    return _wildcard(rule, text)


def _wildcard(pattern: str, text: str) -> bool:
    first, *rest = pattern.split("*")
    if not rest or not text.startswith(first):
        return text == pattern
    at = len(first)
    for part in rest[:-1]:
        if (at := text.find(part, at)) < 0:
            return False
        at += len(part)
    return text[at:].endswith(rest[-1])

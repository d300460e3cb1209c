"""The rules that apply in a folder, by priority."""

from __future__ import annotations

import os

from rtk.core.cache import parsed
from rtk.core.clients import profile
from rtk.core.discovery import remembered
from rtk.core.files import FileProblem, read_authored
from rtk.core.programs import program
from rtk.core.shell.options import Options
from rtk.core.shell.programs import basename
from rtk.safety.rules.file import CONDITIONS, parse_rule
from rtk.safety.rules.patterns import Words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from rtk.core.config import Config
    from rtk.core.discovery import Discovery, Found
    from rtk.core.shell.invocations import Invocation
    from rtk.safety.rules.file import Action

SAVING: tuple[Action, ...] = ("trash", "snapshot")
RUN_TIME: tuple[Action, ...] = (*SAVING, "rewrite", "warn")
_PROTECTING: tuple[Action, ...] = (*SAVING, "block", "ask")


class Rule:
    __slots__ = ("action", "enabled", "env_var", "found", "message", "name", "patterns", "redirect", "when")

    def __init__(self, found: Found, fields: Mapping[str, Any]) -> None:
        self.found = found
        self.name: str = fields.get("name") or os.path.basename(found.path)[:-3].rpartition(".")[2]
        self.enabled: bool = fields.get("enabled", True)
        self.patterns: list[list[str]] = fields.get("patterns", [])
        self.action: Action = fields.get("action", "")  # a file that is only a switch has none
        self.redirect: str = fields.get("redirect", "")
        self.when: str = fields.get("when") or "always"
        self.env_var: str = fields.get("env_var", "")
        self.message: str = fields["message"]

    @property
    def runs_code(self) -> bool:
        return self.enabled and (self.action == "rewrite" or self.when not in CONDITIONS)

    @property
    def changes_stash(self) -> bool:
        """The built-in rule that turns `git stash drop` into `pop`."""
        return self.when == "stash_applies_cleanly" and self.found.scope == "built-in"

    @property
    def subcommands(self) -> set[str]:
        """Each pattern's second word, or "" if that is no plain one."""
        return {pattern[1] if len(pattern) > 1 and pattern[1].isalpha() else "" for pattern in self.patterns}

    def explanation(self, client: str) -> str:
        tools = profile(client)
        text = self.message.replace("{read_tool}", tools.read_tool).replace("{edit_tool}", tools.edit_tool)
        return text or f"the rule {self.name} applies to this command"


class Match:
    """`certain` is False where a word that the shell has yet to expand decides it."""

    __slots__ = ("certain", "rule", "used", "words")

    def __init__(self, rule: Rule, words: Words, certain: bool, used: set[int]) -> None:
        self.rule, self.words, self.certain, self.used = rule, words, certain, used


class RuleSet:
    def __init__(self, files: list[Found], config: Config) -> None:
        self.prefixes = config.words("hooks.transparent_prefixes")
        self.problems: list[str] = []
        self.waiting: list[Rule] = []  # project rules that can run code, and are not trusted yet
        self.by_name: dict[str, Rule] = {}
        self._notices: list[tuple[Rule, str]] = []
        for found in reversed(files):
            rule = self._load(found)
            if rule is None:
                continue
            if found.scope == "built-in" and rule.action == "ask":
                rule.enabled = config.flag("safety.ask_irreversible")
            self._add(rule)
        self.active = [rule for rule in reversed(self.by_name.values()) if rule.enabled and rule.action]
        rules = self.active + [rule for rule, _ in self._notices]
        self.programs = {basename(pattern[0]) for rule in rules for pattern in rule.patterns}
        self.variables = {rule.env_var for rule in self.active if rule.env_var}
        self._by_program: dict[str, list[tuple[Rule, set[str]]]] = {}
        for rule in self.active:
            for name in {basename(pattern[0]) for pattern in rule.patterns}:
                self._by_program.setdefault(name, []).append((rule, rule.subcommands))

    def _load(self, found: Found) -> Rule | None:
        try:
            fields = parsed(found.path, parse_rule, read=read_authored)
        except (OSError, FileProblem) as error:
            fields = {"problem": getattr(error, "strerror", None) or getattr(error, "message", error), "line": 1}
        if "problem" in fields:
            self.problems.append(f"{found.path}:{fields['line']}: {fields['problem']}")
            return None
        return Rule(found, fields)

    def _add(self, rule: Rule) -> None:
        path, lower = rule.found.path, self.by_name.get(rule.name)
        if rule.runs_code and not rule.found.trusted:
            self.waiting.append(rule)
            self._notices.append((rule, f"{path} can run code, so it waits until the user runs `rtk trust`"))
            return
        if lower and not rule.patterns:  # only a switch
            rule.patterns, rule.action, rule.redirect = lower.patterns, lower.action, lower.redirect
            rule.when, rule.env_var, rule.message = lower.when, lower.env_var, lower.message
        if lower and lower.enabled and lower.action in _PROTECTING and not rule.found.trusted:
            same = (rule.action, rule.when, rule.env_var) == (lower.action, lower.when, lower.env_var)
            if not (rule.enabled and same and all(pattern in rule.patterns for pattern in lower.patterns)):
                self._notices.append((lower, f"the protection {lower.name} is switched off by the untrusted {path}"))
        self.by_name.pop(rule.name, None)
        self.by_name[rule.name] = rule

    def matching(self, invocation: Invocation) -> list[Match]:
        """The rules for this one program. Behind sudo, those whose pattern starts with `sudo` count too."""
        argv, unknown = invocation.argv, invocation.unknown
        found = self._matching(argv, unknown, invocation)
        if invocation.other_user:
            found += self._matching(
                ["sudo", invocation.name, *argv[1:]], frozenset(at + 1 for at in unknown), invocation
            )
        return found

    def _matching(self, argv: list[str], unknown: frozenset[int], invocation: Invocation) -> list[Match]:
        candidates = self._by_program.get(basename(argv[0]), ())
        # Most rules for git name another subcommand.
        rules = [rule for rule, named in candidates if unknown or "" in named or not named.isdisjoint(argv)]
        if not rules:
            return []
        words = Words(argv, invocation.cwd, unknown)
        found = (_match(rule, words) for rule in rules if invocation.variables.get(rule.env_var) != "0")
        return [match for match in found if match]

    def notices(self, invocation: Invocation) -> list[str]:
        """What the user should know of rules that would have applied to this program."""
        if not self._notices:
            return []
        words = Words(invocation.argv, invocation.cwd)
        return [notice for rule, notice in self._notices if _match(rule, words)]


def _match(rule: Rule, words: Words) -> Match | None:
    results = [result for pattern in rule.patterns if (result := words.match(pattern))]
    if not results or (rule.action == "suggest_tool" and not named_files(words.argv)):
        return None
    return Match(rule, words, *max(results, key=lambda result: (result[0], len(result[1]))))


def named_files(argv: list[str]) -> list[str]:
    """The files that cat, head or sed is given. Any other program counts as naming one."""
    name = basename(argv[0])
    if name not in ("cat", "head", "sed"):
        return argv[:1]
    options = Options(argv[1:], program(name).valued, attached="iI")
    has_script = name != "sed" or options.has("-e -f --expression --file")
    files = [word for word in options.operands if word]  # BSD sed takes '' after -i
    return [name for name in files[0 if has_script else 1 :] if name != "-"]


def remembered_rules(discovery: Discovery, config: Config) -> RuleSet:
    """The resident builds them again only when a file or a setting changes."""
    files = discovery.rules()
    settings = config.flag("safety.ask_irreversible"), *config.words("hooks.transparent_prefixes")
    return remembered(files, lambda: RuleSet(files, config), "rules", settings)

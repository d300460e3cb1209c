"""A skill, wherever it comes from. docs/skills.md explains the keys."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

DEFAULTS: dict[str, Any] = {
    "name": "",
    "command": [],
    "output": [],
    "signs": [],
    "unless_output": [],
    "typed": "",
    "look_up": "",
    "exact": False,
    "cwd": "",
    "with": [],
    "without": [],
    "missing": [],
    "installed": [],
    "file": [],
    "no_file": [],
    "unset": [],
    "action": "hint",
    "replace": "",
    "folder": "",
    "message": "",
    "priority": 50,
    "confidence": 1.0,
    "enabled": True,
}
CERTAIN = 0.9
LOOK_UPS = ("git_lock", "make_target", "nearby_path", "package_script", "port_owner", "python_module", "virtualenv_pip")
"""Each is a module in `lookups`."""


class Skill:
    """`fields` has the keys of a skill file, and `commands` the words of each of its commands."""

    def __init__(self, fields: Mapping[str, Any], commands: list[list[str]], learned: bool = False) -> None:
        self.fields = fields = DEFAULTS | dict(fields)
        self.learned = learned
        self.approved = False  # the user has switched this learned skill on
        self.name: str = fields["name"]
        self.output: list[str] = fields["output"]
        self.signs: list[str] = fields["signs"]
        self.unless_output: list[str] = fields["unless_output"]
        self.typed: str = fields["typed"]
        self.look_up: str = fields["look_up"]
        self.exact: bool = fields["exact"]
        self.cwd: str = fields["cwd"]
        self.with_options: list[str] = fields["with"]
        self.without_options: list[str] = fields["without"]
        self.missing: list[str] = fields["missing"]
        self.installed: list[str] = fields["installed"]
        self.file: list[str] = fields["file"]
        self.no_file: list[str] = fields["no_file"]
        self.unset: list[str] = fields["unset"]
        self.rewrites: bool = fields["action"] == "rewrite" and fields["confidence"] >= CERTAIN
        self.replace: str = fields["replace"]
        self.folder: str = fields["folder"]
        self.message: str = fields["message"]
        self.priority: int = fields["priority"]
        self.enabled: bool = fields["enabled"]
        self._patterns = [words if learned else [_compiled(word) for word in words] for words in commands]
        self._programs = {words[0] for words in commands}
        self._any_program = any("*" in program for program in self._programs)

    def may_match(self, program: str) -> bool:
        return self._any_program or program in self._programs

    def matched_words(self, argv: list[str]) -> int:
        """How many words at the start of the command it matches; 0 for none."""
        for pattern in self._patterns:
            long_enough = len(argv) == len(pattern) if self.exact else len(argv) >= len(pattern)
            if long_enough and all(map(_matches, pattern, argv)):
                return len(pattern)
        return 0


def filled(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces in a value stay text."""
    if "{" not in template:
        return template
    return re.sub(r"\{(\w+)\}", lambda name: values.get(name[1], name[0]), template)


def _compiled(word: str) -> str | re.Pattern[str]:
    if word == "*" or "*" not in word:
        return word
    return re.compile(".*".join(map(re.escape, word.split("*"))))


def _matches(wanted: str | re.Pattern[str], word: str) -> bool:
    return wanted in ("*", word) if isinstance(wanted, str) else wanted.fullmatch(word) is not None

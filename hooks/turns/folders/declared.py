"""The names that a project file declares, each with its body where it has one."""

from __future__ import annotations

import json
import re

from rtk.core.cache import parsed
from rtk.core.files import FileProblem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Reader = Callable[[str], dict[str, str]]

DEFAULT_TARGET = ""
_RULE = r"(?m)^([^\s#:=][^#:=\n]*)::?(?![:=])(.*)((?:\n(?:[ \t].*|#.*|(?:if|else|endif).*|$))*)"
_MOST_NESTING = 4
_LONGEST_LINE = 4000


def scripts(text: str) -> dict[str, str]:
    return {name: str(body) for name, body in (json.loads(text).get("scripts") or {}).items()}


def targets(text: str) -> dict[str, str]:
    bodies: dict[str, str] = {}
    for names, body in re.findall(r"(?m)^([^\s#:=.][^#:=\n]*)::?(?![:=])(.*(?:\n+\t.*)*)", text):
        bodies.setdefault(DEFAULT_TARGET, names + body)
        for name in names.split():
            bodies[name] = bodies.get(name, "") + body
    if goal := re.search(r"(?m)^\.DEFAULT_GOAL\s*:?=(.*)", text):
        bodies[DEFAULT_TARGET] = goal[1]
    return bodies


def crates(text: str) -> dict[str, str]:
    """A workspace's members count by the names of their folders."""
    names = re.findall(r"""(?m)^\s*name\s*=\s*["']([^"']+)""", text)
    for members in re.findall(r"(?m)^\s*members\s*=\s*\[([^\]]*)", text):
        names += re.findall(r"""([\w-]+)["']""", members)
    return dict.fromkeys(names, "")


def services(text: str) -> dict[str, str]:
    return dict.fromkeys(re.findall(r"(?m)^[ \t]+([\w.-]+):\s*$", text), "")


def requirements(text: str) -> dict[str, str]:
    """The dependencies and the scripts of a pyproject.toml, among other words."""
    return dict.fromkeys(re.findall(r"""(?m)(?:^|["'])([\w.-]+)""", text), "")


class Recipes:
    """The rules of a Makefile or a justfile. `defaults` and `settings` are variables that it may and may not change."""

    def __init__(self, text: str, defaults: dict[str, str], settings: dict[str, str]) -> None:
        text = text.replace("\\\n", " ")
        self._variables = dict(defaults)
        for name, operator, value in re.findall(r"(?m)^(?:export |override )?(\w+)[ \t]*([:?+]*)=[ \t]*(.*)", text):
            if operator == "+":
                value = f"{self._variables.get(name, '')} {value}"
            elif self._variables.get(name, value) not in (value, defaults.get(name)):
                value = "$$UNKNOWN"  # a condition decides
            self._variables[name] = value.partition("#")[0].strip()
        self._variables |= settings
        self._needs: dict[str, list[str]] = {}
        self._lines: dict[str, list[str]] = {}
        for names, rest, body in re.findall(_RULE, text):
            needs, _, first_line = rest.partition(";")
            for name in self._expanded(names).split():
                self._needs.setdefault(name, []).extend(self._expanded(needs.partition("#")[0]).split())
                self._lines.setdefault(name, []).extend([first_line, *re.findall(r"(?m)^[ \t]+(.*)", body)])
        self.targets = [name for name in self._needs if not name.startswith(".")]
        self.phony = self._needs.get(".PHONY", [])
        chosen = re.search(r"(?m)^\.DEFAULT_GOAL\s*:?=\s*(\S+)", text)
        self.default = chosen[1] if chosen else next((name for name in self.targets if "%" not in name), "")

    def _expanded(self, text: str, depth: int = 0) -> str:
        """A variable that is not known stays one for the shell, and make's functions are not worked out."""

        def value(found: re.Match[str]) -> str:
            known = self._variables.get(found[1])
            return "$UNKNOWN" if known is None or depth > _MOST_NESTING else self._expanded(known, depth + 1)

        text = re.sub(r"(?<!\$)\$[({](\w+)[)}]", value, text[:_LONGEST_LINE])
        return re.sub(r"(?<!\$)\$\((?:[^()]|\([^()]*\))*\)|\$[@<^*?]", "$UNKNOWN", text)

    def commands(self, goals: list[str]) -> list[str]:
        """The shell text of all that these goals may lead to. Any pattern rule may apply."""
        todo = [*goals, *(name for name in self._needs if "%" in name or name.startswith(".") or "$" in name)]
        todo += [name for name in ("Makefile", "makefile", "GNUmakefile") if name in self._needs]
        todo = [name for name in todo if name != ".PHONY"]
        for name in todo:
            needs = self._needs.get(name, [])
            if any("$" in need for need in needs):
                needs = [target for target in self.targets if target not in self.phony]
            todo += [need for need in dict.fromkeys(needs) if need not in todo]
        lines = [line.lstrip("@-+ ") for name in todo for line in self._lines.get(name, ())]
        return [self._expanded(line).replace("$$", "$") for line in lines if line.strip()]


def declared(folder: str, files: list[str], reader: Reader) -> dict[str, str]:
    for name in files:
        try:
            return parsed(f"{folder}/{name}", reader, on_disk=False)
        except (OSError, ValueError, AttributeError, RecursionError, FileProblem):
            continue
    return {}

"""The names that a project file declares, each with its body where it has one."""

from __future__ import annotations

import json
import re

from rtk.core.cache import parsed
from rtk.core.files import FileProblem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    Reader = Callable[[str], dict[str, str]]

DEFAULT_TARGET = ""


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


def reached(names: list[str], bodies: dict[str, str]) -> Iterator[str]:
    """The bodies of these scripts or targets, and of all that they lead to."""
    todo = [prefix + name for name in names for prefix in ("", "pre", "post")]  # npm runs all three
    seen = set(todo)
    while todo:
        yield (body := bodies.get(todo.pop(), ""))
        called = {word for word in re.findall(r"[\w:./-]+", body) if word in bodies} - seen
        seen |= called
        todo += called


def declared(folder: str, files: list[str], reader: Reader) -> dict[str, str]:
    for name in files:
        try:
            return parsed(f"{folder}/{name}", reader, on_disk=False)
        except (OSError, ValueError, AttributeError, RecursionError, FileProblem):
            continue
    return {}

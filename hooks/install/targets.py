"""Where rtk is installed for a client, and the plan that the client's adapter fills in."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rtk.core.clients import CLIENTS, DEFAULT, Profile
from rtk.core.paths import home, inside
from rtk.core.shell.words import quote
from rtk.hooks.install.settings import Group

TIME_LIMIT = 30  # seconds, after which the client goes on without the hook
_SHIPPED = Path(__file__).parent.parent


def shipped(name: str) -> bytes:
    return (_SHIPPED / name).read_bytes()


def shim(name: str, client: str) -> bytes:
    text = shipped(name.replace("guard", "rewrite")).decode()
    text = text.replace(f"client={DEFAULT.name}", f"client={client}", 1)
    text = text.replace("style=rewrite", "style=guard", 1) if "guard" in name else text
    return (text if os.path.exists("/bin/bash") else text.replace("/bin/bash", "/usr/bin/env -S bash", 1)).encode()


@dataclass(frozen=True)
class Target:
    client: str
    project: str = ""

    @property
    def profile(self) -> Profile:
        return CLIENTS[self.client]

    @property
    def folder(self) -> str:
        return f"{self.project}/{self.profile.project}" if self.project else os.path.abspath(self.profile.folder())

    def spelled(self, name: str, project_variable: str = "") -> str:
        """A file of the folder, for a shell, in a way that holds where HOME or the project has another path."""
        if self.project:
            return f'"{project_variable}"/' * bool(project_variable) + f"{self.profile.project}/{name}"
        path = f"{self.folder}/{name}"
        return "~/" + quote(os.path.relpath(path, home())) if inside(path, home()) else quote(path)

    def new_plan(self, settings: str, project_variable: str) -> InstallPlan:
        return InstallPlan(self, f"{self.folder}/{settings}" if settings else "", project_variable)


@dataclass
class InstallPlan:
    """`settings` is a JSON file with hooks in Claude Code's layout, or "" where the client loads rtk's own files."""

    target: Target
    settings: str
    project_variable: str
    files: dict[str, bytes] = field(default_factory=dict)
    groups: dict[str, Group] = field(default_factory=dict)
    unreadable: str = ""  # a folder that the client's sandbox is to hide
    comments: bool = False  # the settings may have them
    suffix: str = ""  # for each hook's command
    time_limit: int = TIME_LIMIT  # in the client's unit
    upstream_files: list[str] = field(default_factory=list)  # upstream's files, which the client would run too
    edits: dict[str, Callable[[str, bool], str]] = field(default_factory=dict)  # a file's text with or without rtk
    steps: list[str] = field(default_factory=list)  # what is left to the user

    def add(self, name: str, content: bytes) -> InstallPlan:
        self.files[f"{self.target.folder}/{name}"] = content
        return self

    def command(self, line: str) -> str:
        """`line` is a shim's name and its arguments. The shim becomes part of the plan."""
        name, *arguments = line.split()
        self.add(f"hooks/{name}", shim(name, self.target.client))
        return " ".join([self.target.spelled(f"hooks/{name}", self.project_variable), *arguments]) + self.suffix

    def hook(self, line: str, *events: str, tools: Sequence[str] = ()) -> InstallPlan:
        entry = {"type": "command", "command": self.command(line), "timeout": self.time_limit}
        matcher = {"matcher": "|".join(tools)} if tools else {}
        for event in events:
            self.groups[event] = {**matcher, "hooks": [entry]}
        return self

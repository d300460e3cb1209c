"""The settings of Claude Code that decide which advice the user can take."""

from __future__ import annotations

import contextlib
import glob
import os
from typing import Any

from rtk.core.clients import CLIENTS, Profile
from rtk.core.files import FileProblem, read_text
from rtk.hooks.clients.claude.rules import MANAGED
from rtk.hooks.install import jsonc

CLIENT: Profile = CLIENTS["claude"]


def user_file() -> str:
    return os.path.abspath(f"{CLIENT.folder()}/settings.json")


def _load(path: str) -> dict[str, Any]:
    with contextlib.suppress(OSError, FileProblem):  # the client ignores such a file too
        return jsonc.load(read_text(path), comments=False)
    return {}


class Settings:
    """The user's own, under those that an administrator manages."""

    def __init__(self) -> None:
        self._managed = _load(f"{CLIENT.folder()}/remote-settings.json")
        for folder in MANAGED:
            for path in [f"{folder}/managed-settings.json", *sorted(glob.glob(f"{folder}/managed-settings.d/*.json"))]:
                self._managed |= _load(path)
        self._own = _load(user_file())

    def get(self, key: str) -> object:
        return self._managed.get(key, self._own.get(key))

    def table(self, key: str) -> dict[str, Any]:
        tables = [each[key] for each in (self._own, self._managed) if isinstance(each.get(key), dict)]
        return {name: value for table in tables for name, value in table.items()}

    def has_variable(self, *names: str) -> bool:
        variables = {**os.environ, **self.table("env")}
        return any(str(variables.get(name, "")).lower() not in ("", "0", "false") for name in names)

    def is_managed(self, key: str) -> bool:
        return key in self._managed

    def denied_tools(self) -> list[object]:
        denied = self.table("permissions").get("deny")
        return denied if isinstance(denied, list) else []

"""A repository's git folder and its settings. Hooks start no process, so git's files are read here."""

from __future__ import annotations

import os

from rtk.core.files import FileProblem, read_bytes
from rtk.core.paths import home, xdg

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


def bytes_in(path: str) -> bytes:
    """Nothing if it cannot be read."""
    try:
        return read_bytes(path)
    except (OSError, FileProblem):
        return b""


def first_line(path: str) -> str:
    return os.fsdecode(bytes_in(path)).partition("\n")[0].strip()


def git_dir(root: str) -> str:
    """The work tree's own git folder, or ""."""
    if os.path.isdir(f"{root}/.git"):
        return f"{root}/.git"
    pointer = first_line(f"{root}/.git")
    found = os.path.realpath(os.path.join(root, pointer[8:])) if pointer.startswith("gitdir: ") else ""
    return found if found and os.path.isfile(f"{found}/HEAD") else ""


def common_dir(own: str) -> str:
    """The git folder that linked worktrees share."""
    pointer = first_line(f"{own}/commondir")
    return os.path.realpath(os.path.join(own, pointer)) if pointer else own


class GitConfig:
    """The settings of the work tree at `root`, as they are when first needed. Names are in lower case."""

    def __init__(self, root: str, env: Mapping[str, str]) -> None:
        self._root, self._env = root, env
        self._own = git_dir(root) or f"{root}/.git"
        self._common = common_dir(self._own)
        self._user_folder = xdg("XDG_CONFIG_HOME", ".config", env) + "/git"
        self._values: dict[str, str] = {}

    def value(self, name: str, section: str = "core") -> str:
        if name not in self._values:
            strongest_first = (
                f"{self._own}/config.worktree",
                f"{self._common}/config",
                f"{home(self._env)}/.gitconfig",
                f"{self._user_folder}/config",
                "/etc/gitconfig",
            )
            found = (self._value_in(path, section, name) for path in strongest_first)
            self._values[name] = next((value for value in found if value is not None), "")
        return self._values[name]

    def is_on(self, name: str) -> bool:
        return self.value(name).lower() not in ("", "false", "no", "off", "0")

    def info_file(self, name: str) -> str:
        return f"{self._common}/info/{name}"

    def user_file(self, setting: str, default: str) -> str:
        """The file that a setting such as `core.excludesFile` names."""
        path = self.value(setting) or f"{self._user_folder}/{default}"
        return os.path.join(self._root, self._expanded(path))

    def _expanded(self, path: str) -> str:
        return home(self._env) + path[1:] if path.startswith("~/") else path

    def _value_in(self, path: str, section: str, name: str) -> str | None:
        text = bytes_in(path).lower()
        if name.encode() not in text and b"[include" not in text:
            return None
        from dulwich.config import ConfigFile  # slow to import

        conditions = {"gitdir:": self._is_git_dir, "gitdir/i:": lambda pattern: self._is_git_dir(pattern, True)}
        try:
            return os.fsdecode(ConfigFile.from_path(path, condition_matchers=conditions).get(section, name))
        except (KeyError, OSError, ValueError):
            return None

    def _is_git_dir(self, pattern: str, ignore_case: bool = False) -> bool:
        """The condition of an `includeIf`."""
        from dulwich.config import match_glob_pattern

        pattern = self._expanded(pattern)
        if not pattern.startswith("/"):
            pattern = f"**/{pattern}"
        if pattern.endswith("/"):
            pattern += "**"
        if ignore_case:
            return match_glob_pattern(self._own.lower(), pattern.lower())
        return match_glob_pattern(self._own, pattern)

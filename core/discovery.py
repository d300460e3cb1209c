"""Finding rule, skill and filter files, highest priority first."""

from __future__ import annotations

import os

from rtk.core.cache import is_settled, stamp
from rtk.core.config import Config, project_folders
from rtk.core.files import BUILT_IN
from rtk.core.paths import config_dir, home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, TypeVar

    T = TypeVar("T")


class Found:
    """`scope` is added, project, user or built-in. Only a project's file can be untrusted."""

    __slots__ = ("path", "scope", "trusted")

    def __init__(self, path: str, scope: str, trusted: bool = True) -> None:
        self.path, self.scope, self.trusted = path, scope, trusted


_KEYS = ("discovery.search_dirs", "discovery.global_dirs", "discovery.rules_dirs")
_MOST_REMEMBERED = 64
_remembered: dict[object, Any] = {}
_shipped: dict[tuple[str, ...], list[Found]] = {}


def _names(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder)) if os.access(folder, os.R_OK) else []
    except (OSError, ValueError):
        return []


def _paths(folder: str, names: list[str], endings: tuple[str, ...], subfolder: str) -> list[str]:
    # RTK.md is no rule, but the note for the model that upstream rtk installs.
    chosen = [name for name in names if name[:4].lower() == "rtk." and name.lower() != "rtk.md"]
    if subfolder in names:
        chosen += [f"{subfolder}/{name}" for name in _names(f"{folder}/{subfolder}") if name[0] != "."]
    return [f"{folder}/{name}" for name in chosen if name.lower().endswith(endings)]


def _built_in(endings: tuple[str, ...], subfolder: str) -> list[Found]:
    """Listed once. They change only with rtk itself, and then the resident gives way to a new one."""
    if endings not in _shipped:
        _shipped[endings] = [Found(path, "built-in") for path in _paths(BUILT_IN, _names(BUILT_IN), endings, subfolder)]
    return _shipped[endings]


class Discovery:
    def __init__(self, cwd: str, env: Mapping[str, str], config: Config, added: Sequence[str] = ()) -> None:
        self._env = env
        self._added = [os.path.join(cwd, path) for path in added]
        settings = (str(config.words(key, own)) for key in _KEYS for own in (False, True)) if config.origins else ()
        place = (cwd, home(env), env.get("XDG_CONFIG_HOME"), *self._added, *config.origins.values(), *settings)
        scopes = remembered([], lambda: self._scopes(cwd, config), "folders", place)
        self._known: dict[tuple[str, ...], list[Found]] = {}
        self._folders = [(folder, scope, names) for folder, scope in scopes.items() if (names := _names(folder))]

    def _scopes(self, cwd: str, config: Config) -> dict[str, str]:
        """The folders that may hold files, each with its scope."""
        env = self._env
        top, search = home(env), config.words("discovery.search_dirs")
        personal = [f"{top}/{name}" for name in config.words("discovery.search_dirs", users_own=True)]
        personal += [self._absolute(name, top) for name in config.words("discovery.global_dirs", users_own=True)]
        rules_dirs = config.words("discovery.rules_dirs", users_own=True)
        personal += [self._absolute(name, cwd) for name in rules_dirs] or [config_dir(env)]
        local = [f"{folder}/{name}" for folder in project_folders(cwd, env) for name in search]
        for key in ("discovery.global_dirs", "discovery.rules_dirs"):  # a project adds folders, and hides none
            if config.words(key) != config.words(key, users_own=True):
                root = os.path.dirname(os.path.dirname(config.origins[key]))
                local += [self._absolute(name, root) for name in config.words(key)]
        scopes = dict.fromkeys(self._added, "added")
        scopes |= {folder: "project" for folder in local if folder not in personal and folder not in scopes}
        scopes |= {folder: "user" for folder in personal if folder not in scopes}
        return scopes

    def _absolute(self, path: str, base: str) -> str:
        return home(self._env) + path[1:] if path[:2] in ("~", "~/") else os.path.normpath(os.path.join(base, path))

    def rules(self) -> list[Found]:
        return self._files((".md",), "")

    def skills(self) -> list[Found]:
        return self._files((".toml",), "skills")

    def filters(self) -> list[Found]:
        return self._files((".yaml", ".yml"), "filters")

    def _files(self, endings: tuple[str, ...], subfolder: str) -> list[Found]:
        if endings not in self._known:
            self._known[endings] = self._search(endings, subfolder)
        return self._known[endings]

    def _search(self, endings: tuple[str, ...], subfolder: str) -> list[Found]:
        added = [path for path in self._added if path.lower().endswith(endings) and not os.path.isdir(path)]
        found = [Found(path, "added") for path in added]
        for folder, scope, names in self._folders:
            found += [self._found(path, scope) for path in _paths(folder, names, endings, subfolder)]
        return found + _built_in(endings, subfolder)

    def _found(self, path: str, scope: str) -> Found:
        if scope != "project":
            return Found(path, scope)
        from rtk.core.trust import is_trusted

        return Found(path, scope, is_trusted(path, self._env))


def remembered(files: list[Found], build: Callable[[], T], *key: object) -> T:
    """What `build` makes of these files, made again only when they change. `key` tells it from other uses."""
    try:
        own = [(each.path, each.scope, each.trusted, stamp(each.path)) for each in files if each.scope != "built-in"]
    except OSError:
        return build()
    if not all(is_settled(row[3]) for row in own):
        return build()
    known = _remembered.get(state := (*key, len(files), *own))
    if known is None:
        if len(_remembered) > _MOST_REMEMBERED:
            _remembered.clear()
        known = _remembered[state] = build()
    result: T = known
    return result


def filter_files(cwd: str, env: Mapping[str, str]) -> list[Found]:
    return Discovery(cwd, env, Config(cwd, env)).filters()

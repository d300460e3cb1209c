"""Settings: the defaults, then the user's file, the project's file and the environment."""

from __future__ import annotations

import os

from rtk.core.cache import parsed
from rtk.core.files import FileProblem, described, read_authored
from rtk.core.paths import config_dir, home, inside, upward

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    Value = bool | int | str | list[str]

VERSION = 1


class Key:
    """`personal`: a project's file cannot set it, since that could weaken a protection."""

    __slots__ = ("choices", "default", "meaning", "personal", "variable")

    def __init__(
        self, default: Value, variable: str, meaning: str, personal: bool = False, choices: tuple[str, ...] = ()
    ) -> None:
        self.default, self.variable, self.meaning = default, variable, meaning
        self.personal, self.choices = personal, choices

    def checked(self, value: object) -> Value:
        """The value, or ValueError. Text is converted: `a,b` to a list, `0` to false."""
        if isinstance(self.default, list):
            if isinstance(value, str):
                value = [part.strip() for part in value.split(",") if part.strip()]
            if isinstance(value, list) and all(isinstance(part, str) for part in value):
                for pattern in (part for part in value if part.startswith("^")):
                    _check_pattern(pattern, value)
                return value
            raise ValueError("expected a list of strings")
        text = str(value).strip().lower()
        if isinstance(self.default, bool):
            if text in ("true", "1", "yes", "on", "false", "0", "no", "off"):
                return text in ("true", "1", "yes", "on")
            raise ValueError(f"expected true or false, not {value!r}")
        if isinstance(self.default, int):
            if text.isascii() and text.isdigit() and 0 < int(text) < 10**9:
                return int(text)
            raise ValueError(f"expected a whole number above 0, not {value!r}")
        if text in self.choices:
            return text
        raise ValueError(f"expected one of {', '.join(self.choices)}, not {value!r}")


class _PriceList(Key):
    def checked(self, value: object) -> Value:
        entries = super().checked(value)
        for entry in entries if isinstance(entries, list) else ():
            price_entry(entry)
        return entries


def price_entry(entry: str) -> tuple[str, list[float]]:
    """The model and the five prices in an entry of `cost.prices`, or ValueError."""
    model, *words = entry.split() or [""]
    prices = [float(word) for word in words if len(word) < 12 and word.replace(".", "", 1).isdecimal()]
    if not len(words) == len(prices) == 5:
        raise ValueError(f"expected MODEL INPUT CACHE_READ CACHE_WRITE HOUR_WRITE OUTPUT, not {entry!r}")
    return model, prices


class _BadPattern(ValueError):
    def __init__(self, message: str, entries: list[str]) -> None:
        super().__init__(message)
        self.entries = entries


def _check_pattern(pattern: str, entries: list[str]) -> None:
    import re

    try:
        re.compile(pattern)
    except re.error as error:
        raise _BadPattern(f"{pattern} is no regular expression: {error}", entries) from None


KEYS = {
    "hooks.exclude_commands": Key([], "RTK_EXCLUDE_COMMANDS", "commands that are never condensed or corrected"),
    "hooks.only_commands": Key([], "RTK_ONLY_COMMANDS", "if set, the only commands that are condensed or corrected"),
    "hooks.enabled": Key(True, "RTK_ENABLED", "false after `rtk off --global`", True),
    "hooks.disabled_projects": Key([], "RTK_DISABLED_PROJECTS", "the projects in which `rtk off` was run", True),
    "discovery.search_dirs": Key([".claude", ".gemini", ".rtk"], "RTK_SEARCH_DIRS", "rule folders in a project"),
    "discovery.global_dirs": Key([".claude", ".gemini"], "RTK_GLOBAL_DIRS", "rule folders in HOME"),
    "discovery.rules_dirs": Key([], "RTK_RULES_DIRS", "rule folders to use in place of the config folder"),
    "safety.ask_irreversible": Key(False, "RTK_ASK_IRREVERSIBLE", "ask before commands that cannot be undone", True),
    "safety.keep_days": Key(14, "RTK_KEEP_DAYS", "days for which saves can be undone", True),
    "safety.keep_mb": Key(5000, "RTK_KEEP_MB", "size past which the oldest saves are deleted", True),
    "safety.checkpoints": Key(True, "RTK_CHECKPOINTS", "record the project's files around each call", True),
    "safety.stash_entries": Key(False, "RTK_STASH_ENTRIES", "`RTK:` stash entries on the default route too", True),
    "shell.zsh_as_bash": Key(True, "RTK_ZSH_AS_BASH", "in the agent's zsh, words that are no globs pass as in bash"),
    "hooks.transparent_prefixes": Key([], "RTK_TRANSPARENT_PREFIXES", "further launchers, such as `direnv exec .`"),
    "gdb.mode": Key("inject", "RTK_GDB_MODE", "what the hook does about crashes", choices=("inject", "suggest", "off")),
    "folder.enabled": Key(True, "RTK_FOLDER", "correct the folder of a command that has no project in reach"),
    "skills.enabled": Key(True, "RTK_SKILLS", "apply skills"),
    "resident.enabled": Key(True, "RTK_RESIDENT", "answer hooks from a resident process", True),
    "resident.idle_seconds": Key(1800, "RTK_RESIDENT_IDLE", "idle time after which the resident exits", True),
    "ledger.enabled": Key(True, "RTK_LEDGER", "keep the accounts behind `rtk gain`", True),
    "ledger.keep_days": Key(90, "RTK_LEDGER_DAYS", "days for which the accounts are kept", True),
    "cost.prices": _PriceList([], "RTK_COST_PRICES", "price ratios for `rtk cost`, by model"),
}
UPSTREAM_KEYS = {"tracking.enabled": "ledger.enabled", "tracking.history_days": "ledger.keep_days"}
_MOST_MENDED_LINES = 200
_PLAIN_CHARACTERS = str.maketrans("\u00a0\u202f“”‘’", "  \"\"''", "\u200b\ufeff")
_DEFAULTS = {name: key.default for name, key in KEYS.items()}
_BY_VARIABLE = {key.variable: name for name, key in KEYS.items()}


def parse_toml(text: str) -> dict[str, object]:
    """A line that TOML refuses is tried again without what a word processor or a web page has put into it."""
    import re
    import tomllib  # slow to import, and the result is cached

    lines = text.split("\n")
    for _ in range(_MOST_MENDED_LINES):
        try:
            return tomllib.loads("\n".join(lines))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            place = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)", str(error))
            number = int(place[1]) if place and place[1] else len(text.rstrip().split("\n"))
            problem = FileProblem(str(error).replace(place[0], "") if place else str(error), number)
        line = lines[number - 1]
        lines[number - 1] = "" if line.startswith("```") else line.translate(_PLAIN_CHARACTERS)
        if lines[number - 1] == line:
            break
    raise problem


def _flatten(text: str) -> list[tuple[str, object, int]]:
    """Each key with its value and line. Unknown keys go, so that a file left by upstream rtk does no harm."""
    import difflib
    import re

    document = parse_toml(text)
    if str(document.get("version", VERSION)) != str(VERSION):
        raise FileProblem(f"version {document['version']} is not known to this rtk, which reads version {VERSION}", 1)
    tables = {name: table for name, table in document.items() if isinstance(table, dict)}
    flat = {f"{name}.{key}": value for name, table in tables.items() for key, value in table.items()}
    rows = []
    for typed, value in sorted(flat.items(), key=lambda item: item[0].lower() in KEYS):  # rtk's own spelling wins
        name = UPSTREAM_KEYS.get(typed.lower(), typed.lower())
        section, _, key = map(re.escape, typed.partition("."))
        found = re.search(rf"(?s){section}\b.*?\b{key}\W*=", text)
        line = text.count("\n", 0, found.end()) + 1 if found else 1
        if name in KEYS:
            rows.append((name, value, line))
        elif close := difflib.get_close_matches(name, KEYS, 1, 0.92):
            rows.append(("", f"{typed} is no key; did you mean {close[0]}?", line))
    return rows


def user_file(env: Mapping[str, str]) -> str:
    return f"{config_dir(env)}/config.toml"


def project_folders(cwd: str, env: Mapping[str, str]) -> list[str]:
    """From the working directory up to, and without, HOME or the root."""
    top = home(env)
    stop = (top if inside(cwd, top) else os.path.realpath(top), "/")
    folders = []
    for folder in upward(cwd):
        if folder in stop:
            break
        folders.append(folder)
    return folders


def project_file(cwd: str, env: Mapping[str, str]) -> str | None:
    candidates = (f"{folder}/.rtk/config.toml" for folder in project_folders(cwd, env))
    return next((path for path in candidates if os.access(path, os.F_OK)), None)


class Config:
    """A bad file or value is noted in `problems`, and the rest applies."""

    def __init__(self, cwd: str, env: Mapping[str, str] = os.environ) -> None:
        self.values: dict[str, Value] = dict(_DEFAULTS)
        self.origins: dict[str, str] = {}
        self.problems: list[str] = []
        if os.access(path := user_file(env), os.F_OK):
            self._read(path, project=False)
        self.users_own = dict(self.values)  # without the project's say
        if local := project_file(cwd, env):
            self._read(local, project=True)
        for variable in _BY_VARIABLE.keys() & env.keys():
            name = _BY_VARIABLE[variable]
            if env[variable] and self._set(name, env[variable], variable):
                self.users_own[name] = self.values[name]

    def _read(self, path: str, project: bool) -> None:
        try:
            found = parsed(path, _flatten, read=read_authored)
        except (FileNotFoundError, NotADirectoryError):
            return
        except (OSError, FileProblem) as error:
            self.problems.append(described(error, path))
            return
        for name, value, line in found:
            if not name:
                self.problems.append(f"{path}:{line}: {value}")
            elif project and not project_may_set(name, value):
                self.problems.append(f"{path}:{line}: {name} cannot be set by a project")
            else:
                self._set(name, value, path, f":{line}")

    def _set(self, name: str, value: object, origin: str, line: str = "") -> bool:
        try:
            self.values[name] = KEYS[name].checked(value)
        except ValueError as error:
            self.problems.append(f"{origin}{line}: {name}: {error}")
            if not isinstance(error, _BadPattern):  # such an entry matches nothing, and the others still hold
                return False
            self.values[name] = error.entries
        self.origins[name] = origin
        return True

    def flag(self, name: str) -> bool:
        return bool(self.values[name])

    def number(self, name: str) -> int:
        value = self.values[name]
        return value if isinstance(value, int) else 0

    def words(self, name: str, users_own: bool = False) -> list[str]:
        value = (self.users_own if users_own else self.values)[name]
        return value if isinstance(value, list) else []


def project_may_set(name: str, value: object) -> bool:
    return not KEYS[name].personal or (name, value) in (("safety.ask_irreversible", True), ("ledger.enabled", False))

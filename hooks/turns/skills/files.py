"""Skills as TOML files."""

from __future__ import annotations

import re

from rtk.core.cache import parsed
from rtk.core.config import parse_toml
from rtk.core.discovery import remembered
from rtk.core.files import FileProblem, read_authored
from rtk.hooks.turns.skills.skill import DEFAULTS, LOOK_UPS, Skill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rtk.core.discovery import Found

    Entry = tuple[dict[str, Any], list[list[str]]]  # plain data, which the cache can keep on disk

_KINDS = {
    list: "a text or a list of texts",
    str: "a text",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
}
_PATTERNS = ("output", "signs", "unless_output")
_KEYWORDS = ("action", "look_up")
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_built: dict[str, tuple[list[Entry], list[Skill]]] = {}


def _value(key: str, value: object) -> Any:
    if key not in DEFAULTS:
        raise ValueError(f"unknown key {key}; the keys are {', '.join(DEFAULTS)}")
    kind = type(DEFAULTS[key])
    if isinstance(value, str):
        value = [value] if kind is list else _from_text(value.strip(), kind)
    if type(value) is int and kind in (float, bool) and value in (0, 1):
        value = kind(value)
    elif type(value) is float and kind is int and value.is_integer():
        value = int(value)
    texts = value if isinstance(value, list) else []
    if type(value) is not kind or not all(isinstance(text, str) and text.strip() for text in texts):
        raise ValueError(f"{key} must be {_KINDS[kind]}")
    if key in _PATTERNS:
        return texts
    if key in _KEYWORDS:
        import unicodedata  # only on a miss of the cache

        return unicodedata.normalize("NFKC", str(value)).lower().rstrip(".").replace("-", "_")
    return [text.strip() for text in texts] if kind is list else value


def _from_text(text: str, kind: type) -> object:
    """Numbers and truth values that were put in quotes."""
    try:
        return _TRUTH[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        return text


def _check_remedy(fields: dict[str, Any]) -> None:
    if fields["action"] != "hint" or fields["replace"] or fields["folder"] or not fields["message"]:
        raise ValueError("a skill with `output` comes after the command, so it has a `message` and rewrites nothing")
    if fields["look_up"] not in ("", *LOOK_UPS):
        raise ValueError(f"look_up must be one of {', '.join(LOOK_UPS)}")
    for pattern in fields["output"] + fields["unless_output"]:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"bad regular expression {pattern!r}: {error}") from None


def _entry(table: object) -> Entry:
    import shlex  # only on a miss of the cache

    if not isinstance(table, dict):
        raise ValueError("expected a [[skill]] table")
    given = {key.lower().replace("-", "_"): value for key, value in table.items()}
    fields = DEFAULTS | {key: _value(key, value) for key, value in given.items()}
    if not (fields["name"] and (fields["command"] or fields["output"])):
        raise ValueError("a skill needs a name, and a command or an output")
    if fields["output"]:
        _check_remedy(fields)
    elif fields["look_up"] or fields["typed"] or fields["signs"] or fields["unless_output"]:
        raise ValueError("`look_up`, `typed`, `signs` and `unless_output` need `output`")
    if fields["action"] not in ("rewrite", "hint"):
        raise ValueError("action must be rewrite or hint")
    if not 0 <= fields["confidence"] <= 1:
        raise ValueError("confidence must be from 0 to 1")
    says_something = fields["action"] == "hint" and fields["message"]
    if not (fields["replace"] or fields["folder"] or says_something):
        raise ValueError("a rewrite needs `replace` or `folder`, and a hint needs `message`")
    return fields, [shlex.split(command) for command in fields["command"] or ["*"]]


def _parse(text: str) -> tuple[list[Entry], list[str]]:
    """The good skills, and a `line: problem` for each of the others."""
    text = re.sub(r"(?m)^```\w*[ \t]*$", "", text.replace("\N{NO-BREAK SPACE}", " "))  # as copied from a web page
    try:
        document = {key.lower(): value for key, value in parse_toml(text).items()}
    except FileProblem as problem:
        line = re.search(r"at line (\d+)", problem.message)
        return [], [f"{line[1] if line else 1}: {problem.message}"]
    if document.pop("version", 1) not in (1, "1"):
        return [], ["1: this rtk reads only version 1"]
    tables = document.get("skill", document.get("skills"))
    if tables is None:
        return [], ["1: expected a [[skill]] table for each skill"] if document else []
    lines = (at for at, line in enumerate(text.split("\n"), 1) if re.match(r"(?i)\s*\[\[?\s*skills?\s*\]", line))
    entries: dict[str, Entry] = {}
    problems = []
    for table in tables if isinstance(tables, list) else [tables]:
        start = next(lines, 1)
        try:
            entry = _entry(table)
            if entries.setdefault(entry[0]["name"], entry) is not entry:
                raise ValueError(f"the name {entry[0]['name']} is used twice")
        except ValueError as error:
            problems.append(f"{start}: {error}")
    return list(entries.values()), problems


def _read(path: str) -> tuple[list[Entry], list[str]]:
    try:
        return parsed(path, _parse, read=read_authored)
    except (OSError, FileProblem) as error:
        return [], [f"1: {getattr(error, 'strerror', None) or error}"]


def load(path: str) -> list[Skill]:
    """Its good skills, compiled once for as long as the file stays the same."""
    entries, _ = _read(path)
    built = _built.get(path)
    if built is None or built[0] is not entries:
        built = _built[path] = (entries, [Skill(*entry) for entry in entries])
    return built[1]


class Written:
    """The skills of the trusted files. A name that an earlier file has taken hides the later ones.

    before: those that look at a command. after: those that look at its output, highest priority first.
    """

    def __init__(self, found: list[Found]) -> None:
        named: dict[str, Skill] = {}
        self.problems: list[str] = []
        for file in found:
            if file.trusted:
                self.problems += [f"skipped {problem}" for problem in check(file.path)]
                for skill in load(file.path):
                    named.setdefault(skill.name, skill)
        self.before = [skill for skill in named.values() if not skill.output]
        self.after = sorted((skill for skill in named.values() if skill.output), key=lambda skill: -skill.priority)


def load_trusted(found: list[Found]) -> Written:
    return remembered(found, lambda: Written(found), "skills")


def check(path: str) -> list[str]:
    return [f"{path}:{problem}" for problem in _read(path)[1]]

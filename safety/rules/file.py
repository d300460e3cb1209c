"""The format of `rtk.*.md`: YAML front matter, then the message."""

from __future__ import annotations

from rtk.core.files import FileProblem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    Action = Literal["trash", "snapshot", "rewrite", "warn", "block", "suggest_tool", "ask"]

ACTIONS: tuple[Action, ...] = ("trash", "snapshot", "rewrite", "warn", "block", "suggest_tool", "ask")
CONDITIONS = ("always", "has_unstaged_changes", "stash_applies_cleanly", "stash_has_rtk_backup")
_TEXT_KEYS = ("name", "action", "redirect", "when", "env_var", "description")
_MOST_CHARACTERS = 64 << 10
_TRUE, _FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
_CURLY_QUOTES, _LONG_DASHES = "\u201c\u201d\u2018\u2019", ("\u2013", "\u2014")


def parse_rule(text: str) -> dict[str, Any]:
    """Plain data for the cache. A broken file gives `problem` and `line`, so that it is not parsed on every call."""
    try:
        return _parse(text)
    except FileProblem as problem:
        return {"problem": problem.message, "line": problem.line}


def _parse(text: str) -> dict[str, Any]:
    if len(text) > _MOST_CHARACTERS:
        raise FileProblem(f"longer than the limit of {_MOST_CHARACTERS >> 10} KB", 1)
    lines = text.split("\n")
    first = next((at for at, line in enumerate(lines) if line.strip()), 0)
    if lines[first].strip() != "---":
        raise FileProblem(
            "a rule starts with a line of three dashes" if text.strip() else "the file is empty", first + 1
        )
    margin = lines[first].partition("-")[0]  # of a rule that was pasted from an indented block
    lines = [line.removeprefix(margin) for line in lines]
    last = next((at for at in range(first + 1, len(lines)) if lines[at].rstrip() in ("---", "...")), None)
    if last is None:
        raise FileProblem("the front matter has no closing line of three dashes", first + 1)
    fields, places = _front_matter("\n".join([""] * (first + 1) + lines[first + 1 : last]))
    rule: dict[str, Any] = {"message": "\n".join(lines[last + 1 :]).strip()}
    for key, value in fields.items():
        try:
            if value is not None:
                rule[key] = _checked(key, value)
        except ValueError as error:
            raise FileProblem(f"{key}: {error}", places[key]) from None
    if ("patterns" in rule) != ("action" in rule) and rule.get("enabled", True):
        absent = "action" if "patterns" in rule else "patterns"
        raise FileProblem(f"the key `{absent}` is missing", first + 1)
    if "patterns" not in rule and "enabled" not in rule:
        raise FileProblem("a rule needs `patterns` and `action`, or else `enabled`", first + 1)
    if rule.get("action") == "rewrite" and not rule.get("redirect"):
        raise FileProblem("the action rewrite needs a `redirect`", places["action"])
    return rule


def _front_matter(text: str) -> tuple[dict[str, object], dict[str, int]]:
    """The values, and the line of each key."""
    import re

    import yaml  # slow to import, and the result is cached

    text = text.replace("\xa0", " ")  # web pages and word processors put these for spaces
    text = re.sub(r"(?m)^[ \t]*(?:[\w-]+:|-)[ \t]*|[ \t]+$", lambda blanks: blanks[0].replace("\t", "  "), text)
    try:
        node, fields = yaml.compose(text, yaml.SafeLoader), yaml.safe_load(text)
    except yaml.reader.ReaderError as error:
        raise FileProblem("holds a control character", text.count("\n", 0, error.position) + 1) from None
    except yaml.YAMLError as error:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        raise FileProblem(f"not valid YAML: {getattr(error, 'problem', error)}", mark.line + 1 if mark else 1) from None
    except Exception as error:  # PyYAML lets the errors of its converters through
        raise FileProblem(f"not valid YAML: {error}", 1) from None
    if node is None or not isinstance(fields, dict):
        raise FileProblem("the front matter must be `key: value` lines, with a space after the colon", 2)
    places: dict[str, int] = {}
    written: dict[str, str] = {}
    for key, value in node.value:
        name, source = _name(key.value), text[value.start_mark.index : value.end_mark.index]
        if written.setdefault(name, source) != source:
            raise FileProblem(f"{name}: line {places[name]} gives it another value", key.start_mark.line + 1)
        places[name] = key.start_mark.line + 1
    fields = {_name(key): value for key, value in fields.items()}
    return fields, dict.fromkeys(fields, 2) | places


def _name(written: object) -> str:
    return str(written).strip().lower().replace("-", "_").replace(" ", "_")


def _patterns(value: object) -> list[list[str]]:
    import shlex

    if isinstance(value, str) and ", " in value and not {"'", '"'}.intersection(value):
        raise ValueError(f"a list needs brackets: [{value}]")
    patterns = value.strip().split("\n") if isinstance(value, str) else value
    if not (isinstance(patterns, list) and patterns and all(isinstance(each, str) for each in patterns)):
        raise ValueError('expected a list of commands, such as [rm, "git clean -f"]')
    split = [shlex.split(pattern.strip().strip(_CURLY_QUOTES)) for pattern in patterns]
    if not all(split):
        raise ValueError("a pattern is empty")
    if dashed := [word for words in split for word in words if word.startswith(_LONG_DASHES)]:
        raise ValueError(f"{dashed[0]} starts with a typographic dash; write - or --")
    return split


def _checked(key: str, value: object) -> object:
    if key == "patterns":
        return _patterns(value)
    if key == "enabled":
        if _name(value) not in (*_TRUE, *_FALSE):
            raise ValueError("expected true or false")
        return _name(value) in _TRUE
    if key == "version":
        if str(value) not in ("1", "1.0"):
            raise ValueError("this rtk reads version 1")
        return 1
    if key not in _TEXT_KEYS:
        raise ValueError(f"unknown key; the keys are enabled, patterns, {', '.join(_TEXT_KEYS)}")
    if key == "when" and isinstance(value, bool):
        return str(value).lower()  # the shell commands `true` and `false`
    if key in ("name", "description") and not isinstance(value, (list, dict)):
        value = str(value)
    if not isinstance(value, str) or "\0" in value:
        raise ValueError("expected text")
    word = value.strip().strip(_CURLY_QUOTES)
    if key == "action" and _name(word) not in ACTIONS:
        raise ValueError(f"expected one of {', '.join(ACTIONS)}, not {value!r}")
    if key == "action" or (key == "when" and _name(word) in CONDITIONS):
        return _name(word)
    return word.removeprefix("$") if key in ("name", "env_var") else value.strip()

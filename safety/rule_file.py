"""The format of `rtk.*.md`: YAML front matter, then the message."""

from __future__ import annotations

from rtk.core.files import FileProblem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    Action = Literal["trash", "snapshot", "rewrite", "warn", "block", "suggest_tool", "ask"]

ACTIONS: tuple[Action, ...] = ("trash", "snapshot", "rewrite", "warn", "block", "suggest_tool", "ask")
_TEXT_KEYS = ("name", "action", "redirect", "when", "env_var", "description")
_MOST_CHARACTERS = 64 << 10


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
        raise FileProblem("a rule starts with a line of three dashes", first + 1)
    last = next((at for at in range(first + 1, len(lines)) if lines[at].rstrip() == "---"), None)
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
    import yaml  # slow to import, and the result is cached

    try:
        node, fields = yaml.compose(text, yaml.SafeLoader), yaml.safe_load(text)
    except yaml.YAMLError as error:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        raise FileProblem(f"not valid YAML: {getattr(error, 'problem', error)}", mark.line + 1 if mark else 1) from None
    except Exception as error:  # PyYAML lets the errors of its converters through
        raise FileProblem(f"not valid YAML: {error}", 1) from None
    if node is None or not isinstance(fields, dict):
        raise FileProblem("the front matter must be `key: value` lines", 2)
    places = {str(key.value).lower(): key.start_mark.line + 1 for key, _ in node.value}
    fields = {str(key).lower(): value for key, value in fields.items()}
    return fields, dict.fromkeys(fields, 2) | places


def _checked(key: str, value: object) -> object:
    if key == "patterns":
        import shlex

        patterns = [value] if isinstance(value, str) else value
        if not (isinstance(patterns, list) and patterns and all(isinstance(each, str) for each in patterns)):
            raise ValueError('expected a list of commands, such as [rm, "git clean -f"]')
        if not all(split := [shlex.split(pattern) for pattern in patterns]):
            raise ValueError("a pattern is empty")
        return split
    if key == "enabled":
        if str(value).lower() not in ("true", "false"):
            raise ValueError("expected true or false")
        return str(value).lower() == "true"
    if key == "version":
        if value != 1:
            raise ValueError("this rtk reads version 1")
        return value
    if key not in _TEXT_KEYS:
        raise ValueError(f"unknown key; the keys are enabled, patterns, {', '.join(_TEXT_KEYS)}")
    if key == "when" and isinstance(value, bool):
        return str(value).lower()  # the shell commands `true` and `false`
    if not isinstance(value, str) or "\0" in value:
        raise ValueError("expected text")
    if key == "action" and value.lower() not in ACTIONS:
        raise ValueError(f"expected one of {', '.join(ACTIONS)}, not {value!r}")
    return value.lower() if key == "action" else value.strip()

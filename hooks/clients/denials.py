"""A client's rules against reading files, as regular expressions for absolute paths."""

from __future__ import annotations

import re

_GLOB_TOKENS = {"/**/": "/(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_DOT_MATCHES_ALL = "(?s)"


def glob_regex(root: str, pattern: str) -> str:
    """For a pattern in gitignore's syntax that begins with a slash."""
    parts = re.split(r"(/\*\*/|\*\*|\*|\?|\[\w[\w-]*\])", pattern.removesuffix("/**").rstrip("/"))
    body = "".join(_GLOB_TOKENS.get(part) or ("[^/]" if part[:1] == "[" else re.escape(part)) for part in parts)
    return f"{_DOT_MATCHES_ALL}{re.escape(root.rstrip('/'))}{body}(?:/.*)?"


def denied_by_last_match(rules: list[tuple[str, bool]]) -> list[str]:
    """Each rule is an expression, and whether it denies. The last that matches a path decides."""
    denied, later_exceptions = [], ""
    for regex, denies in reversed(rules):
        body = regex.removeprefix(_DOT_MATCHES_ALL)
        if denies:
            denied.append(f"{_DOT_MATCHES_ALL}{later_exceptions}{body}")
        else:
            later_exceptions += rf"(?!{body}\Z)"
    return denied


def denied_by_ignore_file(root: str, text: str) -> list[str]:
    rules = []
    for line in map(str.strip, text.splitlines()):
        if not line or line.startswith("#"):
            continue
        pattern = line.removeprefix("!")
        is_anchored = "/" in pattern.rstrip("/")
        rooted = "/" + pattern.lstrip("/") if is_anchored else f"/**/{pattern}"
        rules.append((glob_regex(root, rooted), not line.startswith("!")))
    return denied_by_last_match(rules)

"""JSON with comments, edited in place so that every other byte stays."""

from __future__ import annotations

import json
import re
from typing import Any

from rtk.core.files import FileProblem

_STRING_OR_COMMENT = r'"(?:[^"\\\n]|\\.)*"|//[^\n]*|/\*[\s\S]*?\*/'


def blanked(text: str) -> str:
    """The text with spaces in place of its comments."""
    if "/" not in text:
        return text
    return re.sub(_STRING_OR_COMMENT, lambda m: m[0] if m[0][0] == '"' else re.sub(r"[^\r\n]", " ", m[0]), text)


def load(text: str, comments: bool = True) -> dict[str, Any]:
    plain = blanked(text) if comments else text
    try:
        value = json.loads(plain) if plain.strip() else {}
    except json.JSONDecodeError as error:
        raise FileProblem(f"not valid JSON: {error.msg}", error.lineno) from None
    except RecursionError:
        raise FileProblem("nested too deep", 1) from None
    if not isinstance(value, dict):
        raise FileProblem("expected a JSON object", 1)
    return value


class _Member:
    def __init__(self, key: str | int, start: int, value: int, end: int) -> None:
        self.key, self.start, self.value, self.end = key, start, value, end


def _skip(plain: str, at: int) -> int:
    while plain[at] in " \t\r\n,:":
        at += 1
    return at


def _members(plain: str, opening: int) -> tuple[list[_Member], int]:
    """The members of the object or array that opens there, and where it closes."""
    decode = json.JSONDecoder().raw_decode
    members: list[_Member] = []
    at = _skip(plain, opening + 1)
    while plain[at] not in "]}":
        key, after = decode(plain, at) if plain[opening] == "{" else (len(members), at)
        value = _skip(plain, after)
        members.append(_Member(key, at, value, decode(plain, value)[1]))
        at = _skip(plain, members[-1].end)
    return members, at


def _find(plain: str, path: list[str | int]) -> int:
    at = _skip(plain, 0)
    for key in path:
        at = [member for member in _members(plain, at)[0] if member.key == key][-1].value
    return at


def append(text: str, path: list[str | int], key: str | None, value: object) -> str:
    """Add a member to the object at `path`, or with no key an item to the array there."""
    plain = blanked(text)
    opening = _find(plain, path)
    members, closing = _members(plain, opening)
    newline = "\r\n" if "\r\n" in text else "\n"
    indented = re.search(r"(?m)^([ \t]+)\S", plain)
    unit = indented[1] if indented else "  "
    margin = newline + unit * (len(path) + 1)
    entry = json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", margin)
    entry = margin + (entry if key is None else f"{json.dumps(key)}: {entry}")
    if not members:
        return text[: opening + 1] + entry + newline + unit * len(path) + text[opening + 1 :]
    last = members[-1].end
    after_comments = len(text[:closing].rstrip())
    return text[:last] + "," + text[last:after_comments] + entry + text[after_comments:]


def remove(text: str, path: list[str | int]) -> str:
    """Take away what `append` added, with its comma and its line break. Comments stay."""
    plain = blanked(text)
    members, _ = _members(plain, _find(plain, path[:-1]))
    at = max(at for at, member in enumerate(members) if member.key == path[-1])
    start, end = len(text[: members[at].start].rstrip()), members[at].end
    if at + 1 < len(members):
        comma = plain.index(",", end)
        rest = text[end:comma] + text[comma + 1 :]
    else:
        rest = text[end:] if members[1:] else re.sub(r"\A\r?\n[ \t]*(?=[\]}])", "", text[end:], count=1)
    if "//" in text[len(plain[:start].rstrip()) : start] and not re.match(r"[ \t]*\r?\n", rest):
        start = members[at].start  # or the rest would join the comment's line
    if at and at + 1 == len(members):
        comma = plain.index(",", members[at - 1].end)
        return text[:comma] + text[comma + 1 : start] + rest
    return text[:start] + rest


def replace(text: str, key: str, spelled: str) -> tuple[str, str]:
    """Put this JSON text in place of a top-level value. Also returns how the old value was spelled."""
    plain = blanked(text)
    member = [each for each in _members(plain, _find(plain, []))[0] if each.key == key][-1]
    return text[: member.value] + spelled + text[member.end :], text[member.value : member.end]

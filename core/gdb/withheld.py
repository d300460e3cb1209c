"""A report that nobody asked for, without the text that the program only held in memory."""

from __future__ import annotations

import re
from typing import Any

Record = dict[str, Any]
HIDDEN = "..."
_SCALAR = r"-?(?:0x[0-9a-f]+|\d[\d.e+-]*|inf|nan)|[A-Za-z_][\w:]*|<(?:optimized out|unreadable|incomplete type)>"
_POINTER = re.compile(r"(?:\([\w\s:*&]+\) )?@?0x[0-9a-f]+")
_MEMBER = rf"\w+(?: =|:) (?:{_SCALAR})"
_PLAIN = re.compile(rf"{_SCALAR}|(?:[\w:]+ )?\{{{_MEMBER}(?:, {_MEMBER})*\}}")
_CHARACTER = re.compile(r"(-?\d+) '.{1,6}'")
_EXCEPTION = "uncaught C++ exception "


def without_text(report: Record) -> Record:
    """Numbers, addresses and names stay. Strings, arrays and the arguments of a command go."""
    report = dict(report)
    if "locals" in report:
        report["locals"] = _values(report["locals"])
    if "frames" in report:
        report["frames"] = [frame | {"arguments": _values(frame.get("arguments", {}))} for frame in report["frames"]]
    if report.get("reading", "").startswith(_EXCEPTION):
        report["reading"] = report["reading"].partition(": ")[0]
    if report.get("command"):
        report["command"] = program_alone(report["command"])
    return report


def program_alone(command: str) -> str:
    return command.partition(" ")[0]


def _values(variables: dict[str, str]) -> dict[str, str]:
    return {name: _value(text) for name, text in variables.items()}


def _value(text: str) -> str:
    """Only what is known to hold no text is kept."""
    if _PLAIN.fullmatch(text):
        return text
    if pointer := _POINTER.match(text):
        return pointer[0]
    if character := _CHARACTER.fullmatch(text):
        return character[1]
    return HIDDEN

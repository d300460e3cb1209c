"""Whole HTML pages, which Phoenix's tests put into their failures."""

from __future__ import annotations

import re

from rtk.filters.contract import Pattern, Run, pointer

_BULK = Pattern(
    r"(?s)(<(style|script)\b[^<>]{0,300}>)((?:[^<]|<(?!/?(?:style|script)\b)){200,}+)(?=</\2>)"
    r'|((?:data-phx-(?:session|static)|csrf-token\\?" content|_csrf_token[^<>]{0,40} value)=\\?")([\w.=+/-]{40,}+)'
    r'|( style=\\?")([^"\\]{20,}+)|( id=\\?"phx-)([\w-]{16}+)'
)
_CODE = Pattern(r"(?<!#)\{|;(?: |$)|\(\)|^[a-z-]+: ")  # a failed match for CSS or JavaScript
_KINDS = ("style", "script", "csrf", "phx-")
_LITERAL = Pattern(r'"((?:[^"\\]|\\.)++)"')


def without_bulk(lines: list[str], wanted: str, run: Run) -> list[str]:
    """Cuts styles, scripts and random tokens, unless they hold a string that the test, `wanted`, asks about."""
    text, literals = "\n".join(lines), _LITERAL.findall(wanted)

    if any(map(_CODE.search, literals)):
        return lines

    def cut(found: re.Match[str]) -> str:
        start, *_, bulk = filter(None, found.groups())
        asked = any(literal in bulk for literal in literals) or any(each in start and each in wanted for each in _KINDS)
        return found[0] if asked else f"{start}…"

    short = _BULK.sub(cut, text) if "<" in text else text
    key = run.keep(lines) if len(text) - len(short) > 200 else None
    return [*short.split("\n"), pointer("… in full", key)] if key else lines

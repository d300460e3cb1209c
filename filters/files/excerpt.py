"""The parts of a very long line that lie around its matches.

The user's pattern is never run as it stands, since Python may need exponential time where grep needs none.
It is rewritten so that repeats are bounded and never backtrack, and such a pattern can miss a match. Then
the rarest piece of plain text in each alternative is looked for instead.
"""

from __future__ import annotations

import re
import warnings
from itertools import islice

_AROUND = 120
_MOST_PLACES = 6
_MOST_REPEATS = 64
_MOST_GROUPS = 4
_HEAD = 400
_UNPLACED = 6_000  # up to here, a line whose match cannot be found stays whole
_TOKEN = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\?\{\d*,?\d*\\?\}|\(\?(?:[:=!]|<[=!]|i\))|\\.|.", re.S)
_CLASSES = {
    "alpha": "a-zA-Z", "digit": "0-9", "alnum": "a-zA-Z0-9", "upper": "A-Z", "lower": "a-z", "space": r"\s",
    "blank": r" \t", "xdigit": "0-9a-fA-F",
}  # fmt: skip
_REPEATS = {"*": f"{{0,{_MOST_REPEATS}}}+", "+": f"{{1,{_MOST_REPEATS}}}+", "?": "?+"}


class Excerpter:
    def __init__(self, patterns: list[str], fixed: bool, basic: bool, any_case: bool) -> None:
        self._flags = re.IGNORECASE if any_case else 0
        self._sources: list[str] = []
        self._pieces: list[list[str]] = []
        for pattern in (line for each in patterns for line in each.split("\n")):
            tokens = [re.escape(char) for char in pattern] if fixed else _tokens(pattern, basic)
            self._pieces += _plain_pieces(tokens)
            self._sources += filter(None, [_bounded(tokens)])

    def excerpt(self, text: str, matchless: bool) -> tuple[str, str] | None:
        """What to show and what to say of the rest, or None if the line had better stay."""
        certain = [] if matchless else self._find(self._sources, text)
        spans = certain or ([] if matchless else self._find(self._rarest(text), text))
        if not spans:
            if not matchless and len(text) < _UNPLACED:
                return None
            return text[:_HEAD] + "…", f"start of {len(text)} characters"
        windows: list[list[int]] = []
        for start, end in spans[:_MOST_PLACES]:
            start, end = max(0, start - _AROUND), min(end, start + _HEAD) + _AROUND
            if windows and start <= windows[-1][1]:
                windows[-1][1] = end
            else:
                windows.append([start, end])
        shown = "…".join(text[start:end] for start, end in windows)
        if windows[0][0] > 0:
            shown = f"…{shown}"
        if windows[-1][1] < len(text):
            shown += "…"
        if len(shown) > len(text) * 2 // 3:
            return None
        more = ", with more matches" if certain else ", which may hold other matches"
        return shown, f"{len(text)} characters{more if len(spans) > _MOST_PLACES else ''}"

    def _find(self, sources: list[str], text: str) -> list[tuple[int, int]]:
        try:
            with warnings.catch_warnings(action="ignore"):  # of `[[`, which Python may one day read otherwise
                found = re.finditer("|".join(sources) or "(?!)", text, self._flags)
        except (re.error, OverflowError):
            return []
        return [each.span() for each in islice(filter(lambda each: each[0], found), _MOST_PLACES + 1)]

    def _rarest(self, text: str) -> list[str]:
        def rarity(piece: str) -> tuple[int, int]:
            return sum(1 for _ in islice(re.finditer(piece, text, self._flags), 1000)) or 1001, -len(piece)

        return [min(pieces, key=rarity) for pieces in self._pieces if pieces]


def _tokens(pattern: str, basic: bool) -> list[str]:
    """The pattern's atoms and operators, spelled as Python spells them."""
    tokens: list[str] = []
    for token in _TOKEN.findall(pattern):
        if token[0] == "[" and len(token) > 1:
            token = re.sub(r"\[:(\w+):\]", lambda name: _CLASSES.get(name[1], name[0]), token)
        elif token in (r"\<", r"\>"):
            token = r"\b"
        elif basic and token.lstrip("\\")[:1] in tuple("(){|+?"):  # the backslash has the opposite meaning
            if token[0] != "\\":
                tokens += map(re.escape, token)
                continue
            token = token.replace("\\", "")
        elif token.startswith("\\{"):
            tokens += map(re.escape, token.replace("\\", ""))
            continue
        tokens.append(token)
    return tokens


def _is_repeat(token: str) -> bool:
    return token in _REPEATS or (token[0] == "{" and len(token) > 2)


def _bounded(tokens: list[str]) -> str:
    """A pattern that takes linear time, or nothing."""
    if sum(token[0] == "(" for token in tokens) > _MOST_GROUPS:
        return ""
    result = []
    for before, token in zip(["|", *tokens], tokens, strict=False):
        if not _is_repeat(token):
            result.append(token)
        elif (before == ")" and token != "?") or (before == "." and token in "*+"):
            return ""
        elif token in _REPEATS:
            result.append("" if _is_repeat(before) else _REPEATS[token])
        else:
            least, comma, most = token[1:-1].partition(",")
            if max(int(least or 0), int(most or 0)) > 4 * _MOST_REPEATS:
                return ""
            result.append(f"{{{least or 0},{most or int(least or 0) + _MOST_REPEATS}}}+" if comma else token)
    return "".join(result)


def _plain_pieces(tokens: list[str]) -> list[list[str]]:
    """For each alternative, the runs of plain text that every match of it holds."""
    alternatives, depth = [[""]], 0
    for token, after in zip(tokens, [*tokens[1:], "|"], strict=False):
        depth += (token[0] == "(" and token[-1] != ")") - (token == ")")
        is_plain = token not in ".^$()|*+?" if len(token) == 1 else token[0] == "\\" and not token[1].isalnum()
        if token == "|" and not depth:
            alternatives.append([""])
        elif is_plain and not depth and (after == "+" or not _is_repeat(after)):
            alternatives[-1][-1] += re.escape(token[-1])
        else:
            alternatives[-1].append("")
    return [[piece for piece in pieces if piece] for pieces in alternatives]

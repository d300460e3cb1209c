"""The files and folders that a command was given. After a call they are as typed, with their globs and variables."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rtk.filters.contract import Pattern

_EXPANDED = r"\$\([^)]*+\)|`[^`]*+`|\$?\{[^}]*+\}|\$[\w@*]\w*+|\[[^\]]*+\]|[*?]|^~"
_EXPANSION = Pattern(_EXPANDED)
_LONGEST = 300
_MOST_EXPANSIONS = 3  # in one word; more would make the match slow


class Operands:
    def __init__(self, words: Sequence[str]) -> None:
        typed = [word for word in words if len(word) < _LONGEST and _EXPANSION.search(word)]
        self.expand = bool(typed)
        self._names = set(words)
        self._folders = tuple(word.rstrip("/") + "/" for word in words)
        either = "|".join(map(_as_pattern, typed)) or "(?!)"
        self._named, self._inside = Pattern(f"(?:{either})$"), Pattern(f"(?:{either})/")

    def names(self, path: str) -> bool:
        return path in self._names or (
            self.expand and looks_like_path(path) and bool(self._named.match(path[:_LONGEST]))
        )

    def contain(self, path: str) -> bool:
        return path.startswith(self._folders) or (self.expand and bool(self._inside.match(path[:_LONGEST])))


def looks_like_path(text: str) -> bool:
    return ("/" in text or "." in text) and not any(char in text for char in " \t:(\"'")


def _as_pattern(word: str) -> str:
    pieces = re.split(f"(?:{_EXPANDED})+", word.rstrip("/").replace('"', ""))
    if len(pieces) > _MOST_EXPANSIONS + 1:
        pieces = [pieces[0], pieces[-1]]
    return r"[^\s:]*".join(map(re.escape, pieces))

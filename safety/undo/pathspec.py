"""Choosing saved paths as git's pathspecs do. The shell cannot expand the names of deleted files."""

from __future__ import annotations

import copy
import fnmatch
import os
import re
from collections.abc import Iterable

from rtk.core.paths import inside, project_root, upward
from rtk.safety.save.trash import located

_MAGIC = re.compile(r":(?:\((?P<long>[^)]*)\)|(?P<short>[/!^]+):?)")
_SHORT_MAGIC = {"/": "top", "!": "exclude", "^": "exclude"}
_KNOWN_MAGIC = ("top", "exclude", "icase", "literal", "glob")
_WILDCARD = re.compile(r"[*?\[\\]")
_TOKEN = re.compile(r"\\.|(?<![^/])\*\*(?:/|$)|\[[!^]?\]?[^\]]*\]|.", re.DOTALL)


class BadPathspec(ValueError):
    pass


class Pathspec:
    """One word. `path` is what it names if it is taken literally, which always matches too."""

    def __init__(self, word: str, cwd: str) -> None:
        if not word:
            raise BadPathspec("an empty path matches nothing; write . for this folder")
        self.word = word
        magic, text = _split_magic(word)
        base = project_root(cwd) if "top" in magic else cwd
        self.excludes = "exclude" in magic
        self.path = located(os.path.join(base, text))
        self._flags = re.DOTALL | (re.IGNORECASE if "icase" in magic else 0)
        pattern = re.escape(self.path.rstrip("/")) + "(?:/.*)?"
        wildcard = None if "literal" in magic else _WILDCARD.search(text)
        self.is_pattern = bool(wildcard) or "icase" in magic
        if wildcard:
            cut = text.rfind("/", 0, wildcard.start()) + 1
            folder = os.path.realpath(os.path.join(base, text[:cut])).rstrip("/")
            pattern += f"|{re.escape(folder)}/{_translated(text[cut:], 'glob' in magic)}"
        self._pattern = re.compile(pattern, self._flags)

    def matches(self, path: str) -> bool:
        return bool(self._pattern.fullmatch(path))


class Pathspecs:
    """With no words it matches everything, and is false."""

    def __init__(self, words: Iterable[str] = (), cwd: str = "/") -> None:
        self.cwd = cwd
        specs = [Pathspec(word, cwd) for word in words]
        self.wanted = [spec for spec in specs if not spec.excludes]
        self._excluded = [spec for spec in specs if spec.excludes]

    def __bool__(self) -> bool:
        return bool(self.wanted or self._excluded)

    @property
    def words(self) -> list[str]:
        return [spec.word for spec in (*self.wanted, *self._excluded)]

    def narrowed(self, wanted: Iterable[Pathspec]) -> Pathspecs:
        """The same exclusions, with only some of the other words."""
        narrower = copy.copy(self)
        narrower.wanted = list(wanted)
        return narrower

    def matches(self, path: str) -> bool:
        """`path` is absolute."""
        if any(spec.matches(path) for spec in self._excluded):
            return False
        return not self.wanted or any(spec.matches(path) for spec in self.wanted)

    def matches_whole(self, folder: str) -> bool:
        """Whether all that may be in the folder matches."""
        if self._excluded:
            return False
        return not self.wanted or any(inside(folder, spec.path) for spec in self.wanted)

    def names(self, path: str) -> bool:
        """Whether a word is this very path, as opposed to a pattern or a folder above it."""
        return any(spec.path == path for spec in self.wanted)

    def unmatched(self, paths: Iterable[str]) -> list[Pathspec]:
        chosen = [path for path in paths if self.matches(path)]
        return [spec for spec in self.wanted if not any(map(spec.matches, chosen))]


def with_parents(paths: Iterable[str]) -> set[str]:
    return {folder for path in paths for folder in upward(path)}


def _split_magic(word: str) -> tuple[list[str], str]:
    found = _MAGIC.match(word)
    if not found:
        return [], word
    if found["short"]:
        return [_SHORT_MAGIC[sign] for sign in found["short"]], word[found.end() :]
    magic = [name for name in found["long"].split(",") if name]
    for name in magic:
        if name not in _KNOWN_MAGIC:
            raise BadPathspec(f"{word}: `{name}` is not supported; use {', '.join(_KNOWN_MAGIC)}")
    return magic, word[found.end() :]


def _translated(glob: str, stops_at_slash: bool) -> str:
    """A regular expression. Without the `glob` magic, `*` and `?` match a slash too."""
    any_char = "[^/]" if stops_at_slash else "."
    parts = []
    for token in _TOKEN.findall(re.sub(r"\*{3,}", "**", glob)):
        if token == "**/":
            parts.append("(?:.*/)?" if stops_at_slash else ".*/")
        elif token == "**":
            parts.append(".*")
        elif token == "*":
            parts.append(f"{any_char}*")
        elif token == "?":
            parts.append(any_char)
        elif token[0] == "[" and len(token) > 2:
            as_fnmatch = "[!" + token[2:] if token[1] == "^" else token
            parts.append(re.sub(r"\\[Zz]$", "", fnmatch.translate(as_fnmatch)))
        else:
            parts.append(re.escape(token[-1]))
    return "".join(parts)

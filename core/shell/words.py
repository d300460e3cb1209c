"""Shell words: what they stand for, and how to write one."""

from __future__ import annotations

_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+=:,./-_")


def is_plain(text: str) -> bool:
    return bool(text) and _PLAIN.issuperset(text)


def quote(text: str) -> str:
    return text if is_plain(text) and text[0] != "=" else "'" + text.replace("'", "'\\''") + "'"


def join(words: list[str]) -> str:
    return " ".join(map(quote, words))


class Word:
    """`start` and `end` count bytes. `value` is the text without quotes, or None if `$` or a backtick decides it.

    `expands` says that a glob, a tilde or braces will change that value.
    """

    __slots__ = ("end", "expands", "start", "text", "value")

    def __init__(self, text: str, start: int = 0, end: int = 0) -> None:
        self.text, self.start, self.end = text, start, end
        self.value, self.expands = (text, False) if is_plain(text) else _unquoted(text)

    @property
    def literal(self) -> str | None:
        return None if self.expands else self.value

    @property
    def best(self) -> str:
        return self.text if self.value is None else self.value


def known_start(words: list[Word]) -> tuple[str, bool]:
    """The words as `$*` joins them, up to the first that the shell expands; and whether that is all of them."""
    count = next((at for at, word in enumerate(words) if word.literal is None), len(words))
    return " ".join(word.best for word in words[:count]), count == len(words)


def _unquoted(text: str) -> tuple[str | None, bool]:
    value: list[str] = []
    bare = ""  # the characters that stand outside quotes
    at, in_string = 0, False
    while at < len(text):
        char, following = text[at], text[at + 1 : at + 2]
        at += 1
        if char == "\\" and following and (not in_string or following in '$`"\\\n'):
            value.append("" if following == "\n" else following)
            at += 1
        elif char == '"':
            in_string = not in_string
        elif char == "`" or (char == "$" and _starts_expansion(following, in_string)):
            return None, False
        elif in_string:
            value.append(char)
        elif char == "'":
            close = text.find("'", at)
            if close < 0:
                return None, False
            value.append(text[at:close])
            at = close + 1
        elif char in "()<>":
            return None, False
        else:
            value.append(char)
            bare += char if char in "*?[{},." else ""
    braces = "{" in bare and "}" in bare and ("," in bare or ".." in bare[bare.index("{") :])
    return "".join(value), braces or text[:1] == "~" or "=~" in text or any(char in bare for char in "*?[")


def _starts_expansion(following: str, in_string: bool) -> bool:
    return bool(following) and (following.isalnum() or following in "_{([@*#?-$!" + ("" if in_string else "'\""))

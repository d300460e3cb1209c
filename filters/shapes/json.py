"""JSON without its layout. Only white space between tokens goes, so every value stays as it was written."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_STRINGS = Pattern(_STRING)
_ONLY_TOKENS = Pattern(rf"(?:[-+.0-9eE,:\[\]{{}} \t\r\n]++|{_STRING}|true|false|null)*+\Z")
_UNSPACED = Pattern(rf'(?:[^" \t\r\n]++|{_STRING})++')
_MEMBER = Pattern(rf'(?:[^",]++|{_STRING}|")++,?|,')
_START_OF_OBJECT = Pattern(rf"(?:\[\s+)?\{{\s+{_STRING}: ")
_INDENTED = Pattern(r"[ \t]")
_LARGEST = 2 << 20  # characters; nobody reads more, and taking it apart would cost much memory
_WIDTH = 1000


def compact(text: str, limit: int) -> list[str] | None:
    """The document without its layout, or None if it is not JSON."""
    if len(text) > _LARGEST or not _is_json(text):
        return None
    return wrapped("".join(_UNSPACED.findall(text)), limit)


def wrapped(document: str, limit: int) -> list[str]:
    """One line. A document that is too long for a client to show ends up in a file, so it gets lines for grep."""
    if len(document) <= limit:
        return [document]
    lines = [""]
    for member in _MEMBER.findall(document):
        if len(lines[-1]) > _WIDTH:
            lines.append("")
        lines[-1] += member
    return lines


def _is_json(text: str) -> bool:
    import json  # slow to import, and many runs print none

    try:
        json.loads(text, object_pairs_hook=len, parse_int=len, parse_float=len)  # the values are not needed
    except (ValueError, RecursionError):
        return False
    return True


def _depth(text: str) -> int:
    bare = _STRINGS.sub("", text)
    return bare.count("{") + bare.count("[") - bare.count("}") - bare.count("]")


class Json(Condenser):
    """Each object or array that starts in the first column. One that is broken or unfinished stays as it is."""

    opens = r"[][{} \t]"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.unfinished: list[str] = []  # a closing bracket with no line end comes only when the tool has ended
        self._depth = 0

    def take(self, lines: Lines) -> Iterable[str] | None:
        if not (self.unfinished or (lines.peek() or "").startswith(("{", "["))):
            return None
        first = lines.at
        while lines.peek() is not None:
            start = lines.at
            part = lines.take_while(_INDENTED) or [lines.next()]
            text = "\n".join(part)
            if len(text) > _LARGEST or not _ONLY_TOKENS.match(text):
                lines.at = start
                break
            self.unfinished += part
            self._depth += _depth(text)
            if self._depth <= 0:
                return self.present(self._held())
        return () if lines.at > first else None

    def present(self, document: list[str]) -> list[str]:
        return compact("\n".join(document), self.run.text_limit) or document

    def flush(self) -> list[str]:
        held = self._held()
        if self.run.partial and _START_OF_OBJECT.match("\n".join(held[:3])):  # `head` has taken its end
            return wrapped("".join(_UNSPACED.findall("\n".join(held))), self.run.text_limit)
        return held

    def _held(self) -> list[str]:
        held, self.unfinished, self._depth = self.unfinished, [], 0
        return held

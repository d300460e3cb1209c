"""`gh api` and `glab api`: the answer is still JSON, without what only a program would read."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable

from rtk.filters.contract import Lines, Pattern, Run, pointer
from rtk.filters.github.resource import Reducer
from rtk.filters.shapes.json import Json, wrapped

_OPENING = Pattern(r'\[?\{"')
_STRUCTURE = Pattern(r'"(?:[^"\\]++|\\.)*+"?|[][{},]')
_MARK = '"cut here"'
_SURROGATE = Pattern("[\ud800-\udfff]")
_CLOSERS = {"{": "}", "[": "]"}
_LARGEST = 4 << 20


class Api(Json):
    """The answers of several calls follow each other on one line, and an error message may follow them there."""

    def __init__(self, run: Run, sent: Collection[str] = (), selected: bool = False) -> None:
        super().__init__(run)
        self._sent, self._selected = sent, selected
        self._key = ""

    def take(self, lines: Lines) -> Iterable[str] | None:
        if not self.unfinished and _OPENING.match(lines.peek() or ""):
            return self._reduced(lines.next())
        return super().take(lines)

    def present(self, document: list[str]) -> list[str]:
        compact = super().present(document)
        return compact if compact is document else self._reduced("".join(compact))

    def awaits(self, partial: str) -> bool:
        return bool(_OPENING.match(partial))  # pages come one by one, with no line end

    def _reduced(self, text: str) -> list[str]:
        if len(text) > _LARGEST:
            return [text]
        reducer = Reducer(self._sent, self._selected)
        shown: list[str] = []
        rest = text
        try:
            while _OPENING.match(rest):
                document, rest = _first_document(rest, reducer)
                shown += wrapped(document, self.run.text_limit)
        except (ValueError, RecursionError):
            if not shown:
                return [text]
        if reducer.hid:
            key = self.run.keep([text])
            if key is None:
                return [text]
            self._key = key
        return [*shown, rest] if rest else shown

    def finish(self) -> Iterable[str]:
        return [pointer("all fields", self._key)] if self._key else ()


def _first_document(text: str, reducer: Reducer) -> tuple[str, str]:
    decoder = json.JSONDecoder(parse_float=_exact_float)
    try:
        value, end = decoder.raw_decode(text)
    except json.JSONDecodeError as error:
        if error.pos < len(text) - len("false") and not error.msg.startswith("Unterminated string"):
            raise
        # `head -c` has cut it. A last member of our own shows where the brackets that we add begin.
        end, closers = _last_comma(text)
        last = _MARK + (":0" if closers.startswith("}") else "")
        head, mark, _ = _dumped(reducer.reduced(decoder.decode(text[:end] + last + closers))).rpartition(_MARK)
        if not mark:
            raise
        return head + text[end:], ""
    return _dumped(reducer.reduced(value)), text[end:]


def _last_comma(text: str) -> tuple[int, str]:
    """The end of the last comma between two of the document's members, and the brackets that are open there."""
    closers, found = "", (0, "")
    for token in _STRUCTURE.finditer(text):
        if token[0] == ",":
            found = token.end(), closers
        elif token[0] in _CLOSERS:
            closers = _CLOSERS[token[0]] + closers
        elif token[0] in "]}":
            closers = closers[1:]
    return found


def _exact_float(text: str) -> float:
    if repr(float(text)) != text:
        raise ValueError(f"{text} would be written otherwise")
    return float(text)


def _dumped(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return _SURROGATE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)

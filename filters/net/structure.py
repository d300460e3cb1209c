"""`rtk json --keys-only` and `--depth`: less of a document than all of it, because the user asks for less."""

from __future__ import annotations

import json
from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.net.body import EVERY_LINE

_PLAIN_KEY = Pattern(r"[\w$@.-]+\Z")
_LARGEST = 32 << 20  # characters; a larger document stays as it is
_TYPES = {str: "str", bool: "bool", type(None): "null"}


class _Number(str):
    """As it was written, since a float would round it."""


class Structure(Condenser):
    def __init__(self, run: Run, depth: int, keys_only: bool) -> None:
        super().__init__(run)
        self._depth, self._keys_only = depth, keys_only
        self._held: list[str] = []
        self._size = 0

    def take(self, lines: Lines) -> Iterable[str]:
        arrived = lines.take_while(EVERY_LINE)
        self._held += arrived
        self._size += sum(map(len, arrived))
        if self._size <= _LARGEST:
            return ()
        held, self._held = self._held, []
        return held

    def awaits(self, partial: str) -> bool:
        return self._size <= _LARGEST

    def finish(self) -> Iterable[str]:
        try:
            documents = _documents("\n".join(self._held).removeprefix("\ufeff"))
            if self._keys_only:
                return [_outline(documents, self._depth)] if documents else []
            return [_shallow(document, self._depth) for document in documents]
        except (ValueError, RecursionError):
            return self._held


def _documents(text: str) -> list[object]:
    """One, or one for each line."""
    decoder = json.JSONDecoder(parse_int=_Number, parse_float=_Number, parse_constant=_Number)
    try:
        return [decoder.decode(text)]
    except ValueError:
        return [decoder.decode(line) for line in text.split("\n") if line.strip()]


def _shallow(value: object, depth: int) -> str:
    if isinstance(value, dict) and value:
        items = (f"{_shallow(key, 0)}:{_shallow(each, depth - 1)}" for key, each in value.items())
        return f"{{{','.join(items) if depth else f'…{len(value)}'}}}"
    if isinstance(value, list) and value:
        return f"[{','.join(_shallow(each, depth - 1) for each in value) if depth else f'…{len(value)}'}]"
    return value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)


def _outline(values: list[object], depth: int) -> str:
    """The types of all the values that stand in one place. `?` marks a key that some of the objects lack."""
    objects = [value for value in values if isinstance(value, dict)]
    lists = [value for value in values if isinstance(value, list)]
    forms = list(dict.fromkeys(_TYPES.get(type(each), "num") for each in values if not isinstance(each, dict | list)))
    if objects:
        fields: dict[str, list[object]] = {}
        for each in objects:
            for key, value in each.items():
                fields.setdefault(key, []).append(value)
        shown = (
            f"{key if _PLAIN_KEY.match(key) else json.dumps(key)}{'?' * (len(found) < len(objects))}:"
            + _outline(found, depth - 1)
            for key, found in fields.items()
        )
        forms.append(f"{{{','.join(shown) if depth or not fields else '…'}}}")
    if lists:
        items = [item for each in lists for item in each]
        count = f" x{len(items)}" if len(lists) == 1 and len(items) > 1 else ""
        forms.append(f"[{_outline(items, depth - 1) if depth or not items else '…'}{count}]")
    return "|".join(forms)

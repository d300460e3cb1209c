"""Condensing by shape: the stretches that can be told by their looks, whatever printed them.

Each ecosystem's `recognise.py` lists its `RECOGNISERS`, and imports none of them.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module

from rtk.filters.contract import Condenser, Recogniser, Run

ECOSYSTEMS = ("tasks", "python", "js", "rust", "go", "jvm", "dotnet", "ruby", "php", "elixir", "native")
"""Where two recognisers would take a line, the earlier one gets it."""

_ALL_SEARCHED = 512 << 10
"""Characters. Of longer output only the ends of what arrives at once are searched, where headers and totals are."""
_LEAST_END = 2048


@cache
def known() -> list[Recogniser]:
    found: list[Recogniser] = []
    for name in ECOSYSTEMS:
        try:
            found += getattr(import_module(f"rtk.filters.{name}.recognise"), "RECOGNISERS", ())
        except ModuleNotFoundError:
            continue
    return found


def has_signs(text: str) -> bool:
    """Whether the ends of a long text call for any recogniser."""
    ends = f"\n{text[: _ALL_SEARCHED // 2]}{text[-_ALL_SEARCHED // 2 :]}\n"
    return any(sign in ends for each in known() for sign in each.signs)


class Shapes:
    """The recognisers of one run, as far as its output has called for them."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._searched = 0
        self._loaded: dict[Recogniser, Condenser] = {}

    def notice(self, lines: list[str]) -> bool:
        """Load those whose signs are in these lines. True if there are new ones."""
        text = "\n".join(["", *lines, ""])
        end = max(_LEAST_END, len(text) // 32, (_ALL_SEARCHED - self._searched) // 2)
        text = text[:end] + text[-end:] if len(text) > 2 * end else text
        self._searched += len(text)
        called = [each for each in known() if each not in self._loaded and any(map(text.__contains__, each.signs))]
        self._loaded |= {each: each.load(self._run) for each in called}
        return bool(called)

    @property
    def condensers(self) -> list[Condenser]:
        return [self._loaded[each] for each in known() if each in self._loaded]

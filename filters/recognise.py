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
_IDLE_AFTER = 512 << 10


@cache
def known() -> list[Recogniser]:
    found: list[Recogniser] = []
    for name in ECOSYSTEMS:
        found += import_module(f"rtk.filters.{name}.recognise").RECOGNISERS
    return found


def has_signs(text: str) -> bool:
    """Whether the ends of a long text call for any recogniser."""
    ends = f"\n{text[: _ALL_SEARCHED // 2]}{text[-_ALL_SEARCHED // 2 :]}\n"
    return any(sign in ends for each in known() for sign in each.signs + each.early)


class Shapes:
    """The recognisers of one run. One is at work from when its sign appears until it has long taken nothing."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._arrived = self._searched = 0
        self._loaded: dict[Recogniser, Condenser] = {}
        self._unproven: set[Recogniser] = set()
        self._at_work: dict[Recogniser, int] = {}  # each with how much had arrived when it was last needed

    def notice(self, lines: list[str], busy: set[Condenser]) -> bool:
        """`busy` have taken lines since the last call. True if those at work are no longer the same."""
        before = set(self._at_work)
        needed = {each: self._arrived if self._loaded[each] in busy else last for each, last in self._at_work.items()}
        self._at_work = {each: last for each, last in needed.items() if self._arrived - last < _IDLE_AFTER}
        text = "\n".join(["", *lines, ""])
        started, self._arrived = self._arrived, self._arrived + len(text)
        end = max(_LEAST_END, len(text) // 32, (_ALL_SEARCHED - self._searched) // 2)
        text = text[:end] + text[-end:] if len(text) > 2 * end else text
        self._searched += len(text)
        whole = self._run.ended and not self._run.partial
        for each in known():
            signs = each.signs if whole else each.signs + each.early
            if each not in self._at_work and (each in self._unproven or any(map(text.__contains__, signs))):
                if each not in self._loaded and not each.proof.search(text):
                    self._unproven.add(each)
                    continue
                self._unproven.discard(each)
                self._at_work[each] = started
                self._loaded[each] = self._loaded.get(each) or each.load(self._run)
        return self._at_work.keys() != before

    @property
    def at_work(self) -> list[Condenser]:
        return [self._loaded[each] for each in known() if each in self._at_work]

    @property
    def loaded(self) -> list[Condenser]:
        return [self._loaded[each] for each in known() if each in self._loaded]

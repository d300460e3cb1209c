"""Which lines differ between two texts.

difflib alone takes minutes on a large file with many changes. So, as in git's patience diff, the lines that occur once
in each text are matched first, and difflib gets the short stretches between them.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from io import BytesIO
from typing import NamedTuple

_MOST_FOR_DIFFLIB = 40_000  # the product of the two lengths
_MOST_NESTED = 20


class Difference(NamedTuple):
    """`old[old_start:old_end]` became `new[new_start:new_end]`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def split(data: bytes) -> list[bytes]:
    """Each line with its end. A lone carriage return ends none, as in git."""
    return BytesIO(data).readlines()


def opcodes(old: list[bytes], new: list[bytes]) -> list[Difference]:
    """The changed ranges, in order."""
    return list(_differences(old, new, Difference(0, len(old), 0, len(new)), 0))


def _differences(old: list[bytes], new: list[bytes], span: Difference, depth: int) -> Iterator[Difference]:
    span = _trimmed(old, new, span)
    left, right = old[span.old_start : span.old_end], new[span.new_start : span.new_end]
    if not (left or right):
        return
    if set(left).isdisjoint(right) or depth > _MOST_NESTED:
        yield span
        return
    pairs = _unique_pairs(left, right)
    if not pairs and len(left) * len(right) <= _MOST_FOR_DIFFLIB:
        for tag, start, end, new_start, new_end in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
            if tag != "equal":
                at, to = span.old_start, span.new_start
                yield Difference(at + start, at + end, to + new_start, to + new_end)
        return
    at, to = span.old_start, span.new_start
    for in_left, in_right in _longest_in_order(pairs or _pairs_by_turn(left, right)):
        gap = Difference(at, span.old_start + in_left, to, span.new_start + in_right)
        if gap.old_end > at or gap.new_end > to:
            yield from _differences(old, new, gap, depth + 1)
        at, to = gap.old_end + 1, gap.new_end + 1
    yield from _differences(old, new, Difference(at, span.old_end, to, span.new_end), depth + 1)


def _trimmed(old: list[bytes], new: list[bytes], span: Difference) -> Difference:
    """Without the lines that both begin and end with."""
    start, end, new_start, new_end = span
    while start < end and new_start < new_end and old[start] == new[new_start]:
        start += 1
        new_start += 1
    while start < end and new_start < new_end and old[end - 1] == new[new_end - 1]:
        end -= 1
        new_end -= 1
    return Difference(start, end, new_start, new_end)


def _unique_pairs(left: list[bytes], right: list[bytes]) -> list[tuple[int, int]]:
    """The two positions of each line that occurs once on each side."""
    in_left, in_right = Counter(left), Counter(right)
    positions = {line: at for at, line in enumerate(right) if in_right[line] == 1}
    return [(at, positions[line]) for at, line in enumerate(left) if in_left[line] == 1 and line in positions]


def _pairs_by_turn(left: list[bytes], right: list[bytes]) -> list[tuple[int, int]]:
    """Where every line repeats, its first occurrence goes with the first on the other side, and so on."""
    positions = defaultdict(list)
    for at in reversed(range(len(right))):
        positions[right[at]].append(at)
    return [(at, positions[line].pop()) for at, line in enumerate(left) if positions[line]]


def _longest_in_order(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest subsequence whose second positions rise too, by patience sorting."""
    tops: list[int] = []
    top_indexes: list[int] = []
    previous = []
    for index, (_, position) in enumerate(pairs):
        pile = bisect_left(tops, position)
        tops[pile : pile + 1] = [position]
        top_indexes[pile : pile + 1] = [index]
        previous.append(top_indexes[pile - 1] if pile else -1)
    found = []
    index = top_indexes[-1]
    while index >= 0:
        found.append(pairs[index])
        index = previous[index]
    return found[::-1]

"""Lists of test names, with what neighbours share written once."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Pattern

# A dot parts a name only between identifiers, and nothing does inside a parameter's brackets.
_PARENT = Pattern(r"[^\[]*::|[^\[].{0,500} [>›] |[\w.]*\.(?=[A-Za-z_]\w{4,}(?:$|[\[(]| \())")


def joined(names: Iterable[str]) -> str:
    """`test_a[1], [2], test_b`; the tests of one file or class as `tests/test_x.py::{test_a, test_b}`."""
    return ", ".join(by_parent(names))


def by_parent(names: Iterable[str]) -> list[str]:
    parents: dict[str, list[str]] = {}
    for name in names:
        parent = found[0] if (found := _PARENT.match(name)) else ""
        parents.setdefault(parent, []).append(name[len(parent) :])
    return [_row(parent, members) for parent, members in parents.items()]


def _row(parent: str, members: list[str]) -> str:
    short: list[str] = []
    previous = ""
    for member in members:
        function, bracket, case = member.partition("[")
        short.append(bracket + case if bracket and function and function == previous else member)
        previous = function if bracket else ""
    listed = ", ".join(short)
    return f"{parent}{{{listed}}}" if parent and len(members) > 1 else parent + listed

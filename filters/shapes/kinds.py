"""Findings by kind, for tools whose long messages recur in many files with other names in their quotes."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Pattern
from rtk.filters.shapes.diagnostics import DiagnosticCondenser, grouped, places
from rtk.filters.shapes.fit import size
from rtk.filters.shapes.results import Diagnostic

_QUOTED = Pattern(r"""(?<!\w)(?:'[^']{1,300}'|"[^"]{1,300}"|`[^`]{1,300}`)(?!\w)""")
_SHORTEST_MESSAGE = 40


def by_kind(diagnostics: Iterable[Diagnostic]) -> list[str]:
    """A recurring message once, with … for what varies, and below it each file with its lines and those names."""
    found = list(diagnostics)
    kinds: dict[tuple[str, ...], list[Diagnostic]] = {}
    for each in found:
        kinds.setdefault((_QUOTED.sub("…", each.message), *each.notes), []).append(each)
    shown: list[str] = []
    for minor in (False, True):
        rest: list[Diagnostic] = []
        recurring: list[str] = []
        for (outline, *_), kind in kinds.items():
            same = [each for each in kind if each.minor == minor]
            if len(outline) >= _SHORTEST_MESSAGE and len({(each.path, each.message) for each in same}) > 1:
                recurring += _kind(same)
            else:
                rest += same
        members = set(rest)
        shown += grouped(each for each in found if each in members) + recurring
    return min(grouped(found), shown, key=size)


def _kind(same: list[Diagnostic]) -> list[str]:
    quoted = [_QUOTED.findall(each.message) for each in same]
    if len(set(map(len, quoted))) > 1:  # one has an ellipsis of its own
        return grouped(same)
    varies = [len(set(column)) > 1 for column in zip(*quoted, strict=True)]
    files: dict[str, dict[str, dict[str, None]]] = {}
    for each, names in zip(same, quoted, strict=True):
        own = "".join(f" {name}" for name, differs in zip(names, varies, strict=True) if differs)
        files.setdefault(each.path, {}).setdefault(own, {})[each.line] = None
    slots = iter(varies)
    shown = [_QUOTED.sub(lambda name: "…" if next(slots) else name[0], same[0].message)]
    shown += [f" {note}" for note in same[0].notes]
    for path, found in files.items():
        listed = (places("" if at else path, lines) + own for at, (own, lines) in enumerate(found.items()))
        shown.append(f" {'; '.join(listed)}")
    return shown


class KindsCondenser(DiagnosticCondenser):
    layout = staticmethod(by_kind)

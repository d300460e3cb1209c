"""A run of `go test` that a test printed while it ran under -v. Go has no totals by which runs would pair up."""

from __future__ import annotations

from collections.abc import Sequence

from rtk.filters.contract import Pattern
from rtk.filters.shapes.quoted import Span, matching

_EVENT = Pattern(
    r"(=== RUN  |=== CONT |=== PAUSE|--- (?:PASS|FAIL|SKIP):) ([^/ ]++)(?: |$)|(?:ok  |FAIL|\?   )\t|\t\S+\t\t"
)
_PACKAGE = ("ok  \t", "FAIL\t", "?   \t")


def quoted_runs(lines: Sequence[str]) -> list[Span]:
    """A package's line comes after its last test. So one between a test's start and its verdict is that test's."""
    text = "\n".join(["", *lines])
    first_package = min(filter((-1).__ne__, (text.find(f"\n{start}") for start in _PACKAGE)), default=len(text))
    if text.find("\n--- ", first_package) < 0:  # the usual case, and much quicker
        return []
    spans: list[Span] = []
    started: dict[str, list[int]] = {}  # the quoted run may have a test of the same name
    last_package = -1
    for at in matching(_EVENT, lines):
        found = _EVENT.match(lines[at])
        event, name = found.groups("") if found else ("", "")
        if not event:
            last_package = at + (lines[at + 1 : at + 2] == ["FAIL"])
        elif event in ("=== RUN  ", "=== CONT "):
            started.setdefault(name, []).append(at)
        elif started.get(name) and (start := started[name].pop()) < last_package and event != "=== PAUSE":
            while lines[start + 1].startswith((f"=== RUN   {name}/", "    ")):  # its own subtests and logs
                start += 1
            spans.append((start + 1, last_package))
    return spans

"""What a failed test left behind: its prints, its panic, or a doc test's compile errors."""

from __future__ import annotations

from rtk.filters.contract import Condenser, Filter, Noise, Pattern, Run
from rtk.filters.rust.build import Build
from rtk.filters.rust.panic import Panics
from rtk.filters.shapes.failures import captured
from rtk.filters.shapes.fit import shortened
from rtk.filters.shapes.nested import condensed
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.text import trimmed

_PANIC = Pattern(r"thread '([^']*)' (?:\(\d+\) )?panicked at (?!')(.+:\d+):\d+:$")
_OLD_PANIC = Pattern(r"thread '([^']*)' panicked at '(.*)")  # before 1.73 the place followed the quoted message
_OLD_PANIC_END = Pattern(r"(.*)', ([^ ']+:\d+:\d+)$")
_DOCTEST_NOISE = r"Test executable failed \(exit status: 101\)\.$|stderr:$|Couldn't compile the test\.$"
_MERGED_DOCTESTS = Pattern(r"/doctest_bundle_\d+\.rs:")  # a file that is gone once the run ends
_IMPLIED_BY_VALUES = ("assertion `left == right` failed", "assertion failed: `(left == right)`")


def failure(name: str, output: list[str], run: Run, home: str = "") -> Failure:
    """`home` is the test's file, which stands in for the place when nothing panicked."""
    lines = _in_new_layout(_condensed(output, run, doctest=" (line " in name))
    panics = [(at, found) for at, line in enumerate(lines) if (found := _PANIC.match(line))]
    if not panics:
        return Failure(name, home, shortened(trimmed(lines), run))
    start, first = panics[0]
    for at, found in panics[1:]:
        lines[at] = f"then '{found[1]}' panicked at {run.relative(found[2])}"
    detail = trimmed(lines[start + 1 :])
    if len(detail) > 2 and detail[0] in _IMPLIED_BY_VALUES and detail[1].startswith("  left: "):
        detail[:2] = [detail[1].lstrip()]
        detail = [line[1:] if line.startswith(" right: ") else line for line in detail]
    place = "" if _MERGED_DOCTESTS.search(first[2]) else run.relative(first[2])
    if first[1] != "main" and not name.endswith(first[1]):
        place += f" (thread '{first[1]}')"
    return Failure(name, place, shortened(detail, run), output=captured("printed", lines[:start], run))


def _condensed(output: list[str], run: Run, doctest: bool) -> list[str]:
    def condensers(inner: Run) -> list[Condenser]:
        return [Panics(inner), *([Build(inner, verdict=False), Noise(inner, _DOCTEST_NOISE)] if doctest else [])]

    return condensed(Filter(condensers), output, run)


def _in_new_layout(lines: list[str]) -> list[str]:
    start, thread, opening = -1, "", ""
    shown: list[str] = []
    for line in lines:
        text = line
        if found := _OLD_PANIC.match(line):
            start, thread, opening, text = len(shown), found[1], found[2], found[2]
        shown.append(line)
        if start >= 0 and (end := _OLD_PANIC_END.match(text)):
            shown[start] = opening
            shown[-1] = end[1]
            shown.insert(start, f"thread '{thread}' panicked at {end[2]}:")
            start = -1
    return shown

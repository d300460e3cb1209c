"""The sections at the end of a pytest run: warnings, coverage, durations, and lists of tests."""

from __future__ import annotations

from collections import Counter

from rtk.filters.contract import Lines, Pattern, Run
from rtk.filters.python.pytest_progress import NODE
from rtk.filters.python.traceback import short_path, with_short_tracebacks
from rtk.filters.shapes.diagnostics import grouped, places
from rtk.filters.shapes.listing import by_folder
from rtk.filters.shapes.names import by_parent, joined
from rtk.filters.shapes.results import Diagnostic

_WARNED = Pattern(rf"{NODE}$|[^\s:]+(?:: \d+ warnings?|:\d+)$")
_WARNING = Pattern(r"  ([^\s:][^:]*):(\d+): (\w+: .*)")
_WARNING_BODY = Pattern(r"  ")
_WARNING_NOISE = Pattern(r"$|-- Docs: https://docs\.pytest\.org/\S+$")
_COVERAGE_COLUMNS = Pattern(r"Name +Stmts +Miss\b")
_COVERAGE_ROW = Pattern(r"(\S+) +(?:\d+ +){2,4}([\d.]+)%(?: +(\S.*))? *$")
_DASHES = Pattern(r"-{10,}$")
_DURATION = Pattern(r"([\d.]+s) (setup|call|teardown) +(\S.*)")
_LISTED = Pattern(rf"{NODE}$")
_TREE_LEAF = Pattern(r"( +)<(?:Function|TestCaseFunction|Coroutine|DoctestItem) (.+)>$")
_SKIPPED = Pattern(r"SKIPPED \[(\d{1,9})\] ([^\s:]+(?::\d+)?): (.*)")
_EXPECTED = Pattern(r"X(?:FAIL|PASS) ([^\s\[]++(?:\[.*?\])?)(?: - (.*)| ?)$")
_PASSED = Pattern(rf"PASSED {NODE}$")


def take_warnings(lines: Lines, run: Run) -> list[str] | None:
    start = lines.at
    warnings: list[Diagnostic] = []
    while True:
        lines.take_while(_WARNING_NOISE)
        before = lines.at
        tests = lines.take_while(_WARNED)
        if not (found := lines.match(_WARNING)):
            lines.at = before
            return grouped(warnings) if lines.at > start else None
        body = lines.take_while(_WARNING_BODY)
        if body and body[-1].startswith("    "):  # the source line, which the place stands for
            body.pop()
        notes = with_short_tracebacks([line[2:] for line in body if line.strip()], run)
        path, library = short_path(run, found[1])
        if library and tests and not tests[0].endswith(f":{found[2]}"):  # the place does not tell who caused it
            notes.append(f"from {tests[0]}" + (f" and {len(tests) - 1} more" if len(tests) > 1 else ""))
        warnings.append(Diagnostic(path, found[2], found[3], notes))


def take_coverage(lines: Lines) -> list[str] | None:
    if not (columns := lines.match(_COVERAGE_COLUMNS)):
        return None
    shown = [" ".join(columns.string.split())]
    covered: list[str] = []
    total: list[str] = []
    while not total:
        lines.take_while(_DASHES)
        if not (row := lines.match(_COVERAGE_ROW)):
            break
        if row[1] == "TOTAL":
            total.append(" ".join(row[0].split()))
        elif row[2].partition(".")[0] == "100" and not row[3]:
            covered.append(row[1])
        else:
            shown.append(" ".join(row[0].split()))
    return [*shown, *(f"100% {folder}" for folder in by_folder(covered)), *total]


def take_durations(lines: Lines) -> list[str] | None:
    shown: list[str] = []
    while found := lines.match(_DURATION):
        shown.append(f"{found[1]} {found[3]}" if found[2] == "call" else f"{found[1]} {found[2]} {found[3]}")
    return shown or None


def take_reasons(lines: Lines, word: str) -> list[str]:
    """Skips and expected failures from the short summary, with each reason given once."""
    reasons: dict[str, list[str]] = {}
    counted: Counter[str] = Counter()
    while (line := lines.peek() or "").startswith(word):
        if found := _SKIPPED.match(line):
            counted[found[3]] += int(found[1])
            reasons.setdefault(found[3], []).append(found[2])
        elif found := _EXPECTED.match(line):
            reasons.setdefault(found[2] or "", []).append(found[1])
        else:
            break
        lines.next()
    return [
        f"{word} {f'[{counted[reason]}] {_places(who)}' if counted[reason] else joined(who)}: {reason}".rstrip(": ")
        for reason, who in reasons.items()
    ]


def _places(found: list[str]) -> str:
    files: dict[str, list[str]] = {}
    for place in found:
        path, _, line = place.partition(":")
        files.setdefault(path, []).append(line)
    return "; ".join(places(path, lines) for path, lines in files.items())


def take_passed(lines: Lines) -> list[str]:
    return [line.removeprefix("PASSED ") for line in lines.take_while(_PASSED)]


def take_collected(lines: Lines) -> list[str] | None:
    """What --collect-only prints: IDs with -q, a tree without."""
    if nodes := lines.take_while(_LISTED):
        return by_parent(nodes)
    if not (first := lines.match(_TREE_LEAF)):
        return None
    names = [first[2]]
    while (leaf := _TREE_LEAF.match(lines.peek() or "")) and leaf[1] == first[1]:
        names.append(leaf[2])
        lines.next()
    return [first[1] + joined(names)]

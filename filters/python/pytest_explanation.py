"""The `E` lines of a pytest failure, without what they say twice."""

from __future__ import annotations

from rtk.filters.contract import Pattern
from rtk.filters.shapes.text import indent

ADDRESS = Pattern(r" at 0x[0-9a-f]{6,}")
_ASSERT = Pattern(r"(?:AssertionError: )?assert (.+)")
_COMPARISON = Pattern(r" (?:[=!<>]=|[<>]|in|is) ")
_WHERE = Pattern(r" \+ +(?:where|and) +(\S.*)")
_CALLABLE = Pattern(r"<(?:function|built-in (?:method|function)|bound method|class|module) ")
_HINT = Pattern(r"Omitting \d+ identical items, use -vv to show$|Use -v to get (?:more|the full) diff$")
_EQUAL_PART = Pattern(r"(?:Common items|Matching attributes):$")
_NEXT_PART = Pattern(r"Differing (?:items|attributes):|(?:Left|Right) contains |Full diff:|\.\.\.Full output")
_DIFF_LINE = Pattern(r"[-+? ] |[-+]$")
_TRUNCATED = "...Full output truncated"
_AT_A_GLANCE = 160  # characters of two values in which a difference can be seen without help
_OBVIOUS = 50
_MOST_STEPS = 40


def explained(marked: list[str], source: str) -> list[str]:
    """`source` is the failing statement if the reader is shown it."""
    lines = [line[1:] for line in marked if line[1:].strip()]
    margin = min(map(indent, lines), default=0)
    lines = [line[margin:] for line in lines]
    at = next((at for at, line in enumerate(lines) if _ASSERT.match(line)), None)
    if at is None:
        return lines
    claim = lines[at].partition("assert ")[2]
    steps = [found[1] for line in lines[at + 1 :] if (found := _WHERE.match(line))]
    parts = [line.removeprefix("  ") for line in lines[at + 1 :] if not _WHERE.match(line)]
    compared = bool(_COMPARISON.search(claim))
    differences, complete = _differences(claim, parts)
    steps = _steps(steps, source if compared else "", claim, bool(parts))
    if source == f"assert {claim}" or (complete and ("..." in claim or len(claim) > _AT_A_GLANCE)):
        head = []
    else:
        head = [f"assert {claim}"]
    return [*lines[:at], *head, *differences, *(f"where {step}" for step in steps)]


def _differences(claim: str, parts: list[str]) -> tuple[list[str], bool]:
    """pytest's comparison of the two sides, and whether that tells every difference."""
    split = next((at for at, line in enumerate(parts) if line.startswith("Full diff:")), len(parts))
    summary, diff = _without_equal_parts(parts[:split]), parts[split + 1 :]
    obvious = "..." not in claim and len(claim) <= _OBVIOUS
    if claim.endswith(("'", '"')) and summary and all(_DIFF_LINE.match(line) for line in summary):
        return ([] if obvious else _changes(summary)), len(claim) > _AT_A_GLANCE
    by_key = "Differing items:" in summary and not any("..." in line for line in summary)
    summary = [line for line in summary if line != "Differing items:"]
    plain = "..." not in claim and len(claim) <= _AT_A_GLANCE
    if plain:
        restated = claim.replace(" == ", " != ")
        summary = [line for line in summary if line != restated and not (obvious and line.startswith("At index "))]
    if plain or not diff or (by_key and all(len(line) <= _AT_A_GLANCE for line in summary)):
        return [*summary, *(line for line in diff if not (_DIFF_LINE.match(line) or _TRUNCATED in line))], by_key
    whole = not diff[-1].startswith(_TRUNCATED)
    changes = _changes([line for line in diff if not line.startswith("? ") or len(line) > 60])
    if not any(line.startswith(("+", "-")) for line in diff):  # cut off before the first change
        return [*summary, *(line for line in diff if not _DIFF_LINE.match(line))], by_key
    if whole:
        summary = [line for line in summary if len(line) <= _AT_A_GLANCE]
    return [*summary, "diff (+left -right):", *changes], whole


def _without_equal_parts(parts: list[str]) -> list[str]:
    shown: list[str] = []
    equal = False
    for line in parts:
        equal = bool(_EQUAL_PART.match(line)) or (equal and not _NEXT_PART.match(line))
        if not (equal or _HINT.match(line)):
            shown.append(line)
    return shown


def _changes(diff: list[str]) -> list[str]:
    """The changed lines, their neighbours, and the opening lines of the containers that they stand in."""
    shown: set[int] = set()
    containers: list[tuple[int, int]] = []
    for at, line in enumerate(diff):
        depth = len(line) - len(line[1:].lstrip())
        while containers and containers[-1][0] >= depth:
            containers.pop()
        if not line.startswith("  "):
            shown.update((at - 1, at, at + 1), (opening for _, opening in containers))
        elif line.endswith(("{", "[", "(")):
            containers.append((depth, at))
    kept: list[str] = []
    equal: list[str] = []
    for at, line in enumerate(diff):
        if at in shown:
            kept += [*_fold(equal), line]
            equal = []
        else:
            equal.append(line)
    return kept + _fold(equal)


def _fold(equal: list[str]) -> list[str]:
    return equal if len(equal) < 3 else [f"  ({len(equal)} equal lines)"]


def _steps(steps: list[str], source: str, claim: str, has_diff: bool) -> list[str]:
    """The `where value = expression` steps that add something to the source and to the compared values."""
    if len(steps) > _MOST_STEPS:
        return steps
    pairs: list[list[str]] = []
    methods: dict[str, str] = {}
    for step in steps:
        value, _, expression = step.partition(" = ")
        user = next((pair for pair in reversed(pairs) if value in pair[1]), None)
        if user and expression and _CALLABLE.match(value):
            user[1] = user[1].replace(value, expression, 1)
        elif user and user[1].startswith(f"{value}(") and expression.endswith(f".{value}"):
            methods[user[1]] = expression + user[1][len(value) :]
        elif value != expression:
            pairs.append([value, expression])
    shown: list[str] = []
    for value, expression in pairs:
        as_written = expression and expression.replace('"', "'") in source.replace('"', "'")
        if not (as_written and (has_diff or value in claim)):
            if expression and len(value) > _OBVIOUS and value in claim:
                value = f"{value[:12]}...{value[-1]}"
            step = f"{value} = {methods.get(expression, expression)}" if expression else value
            shown.append(ADDRESS.sub("", step))
    return list(dict.fromkeys(shown))

"""What a test logged, without the indentation and without testify's table."""

from __future__ import annotations

from rtk.filters.contract import Pattern, Run
from rtk.filters.shapes.results import Failure

_ENTRY = Pattern(r"    (\S+\.go:\d+):(?: (.*))?$")
_TESTIFY_FIELD = Pattern(r" *\t(Error Trace|Error|Test|Messages): *\t(.*)")
_TESTIFY_MORE = Pattern(r" *\t {12}\t(.*)")
_DIFF_HEAD = ["", "Diff:", "--- Expected", "+++ Actual"]


def failure(name: str, log: list[str], run: Run) -> Failure:
    """A single entry gives the failure its place, so that tests that fail alike are shown once."""
    entries = _entries(log, run)
    if len(entries) == 1:
        return Failure(name, *entries[0])
    return Failure(name, "", _flat(entries))


def logged(log: list[str], run: Run) -> list[str]:
    return _flat(_entries(log, run))


def _flat(entries: list[tuple[str, list[str]]]) -> list[str]:
    shown: list[str] = []
    for place, text in entries:
        shown += [f"{place}: {''.join(text[:1])}", *(f" {line}" for line in text[1:])] if place else text
    return shown


def _entries(log: list[str], run: Run) -> list[tuple[str, list[str]]]:
    """(place, text) for each call of t.Log or t.Error. What the test printed has no place."""
    entries: list[tuple[str, list[str]]] = []
    for line in log:
        if entry := _ENTRY.match(line):
            entries.append((run.relative(entry[1]), [entry[2] or ""]))
        elif entries and entries[-1][0] and line.startswith(" " * 8):
            entries[-1][1].append(line[8:])
        else:
            entries.append(("", [line]))
    return [(place, _without_table(place, text, run) if place and not text[0] else text) for place, text in entries]


def _without_table(place: str, text: list[str], run: Run) -> list[str]:
    fields: dict[str, list[str]] = {}
    values: list[str] = []
    for line in text[1:]:
        if (field := _TESTIFY_FIELD.match(line)) and field[1] not in fields:
            values = fields[field[1]] = [field[2]]
        elif fields and (more := _TESTIFY_MORE.match(line)):
            values.append(more[1])
        else:
            return text
    if "Error" not in fields:
        return text
    shown = _with_short_diff(fields["Error"]) + fields.get("Messages", [])
    trace = [run.relative(frame.strip()) for frame in fields.get("Error Trace", [])]
    if others := [frame for frame in trace if not f"/{frame}".endswith(f"/{place}")]:
        shown.append(f"via {', '.join(others)}")
    return shown


def _with_short_diff(error: list[str]) -> list[str]:
    at = error.index("Diff:") - 1 if "Diff:" in error else -1
    if at < 0 or error[at : at + len(_DIFF_HEAD)] != _DIFF_HEAD:
        return error
    diff = error[at + len(_DIFF_HEAD) :]
    if len(diff) == 3 and diff[0] == "@@ -1 +1 @@":  # the two values once more
        return error[:at]
    return [*error[:at], "diff (-expected +actual):", *diff[1:]]

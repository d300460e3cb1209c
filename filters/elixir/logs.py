"""What Logger prints between ExUnit's marks: one entry for all that differ only in their ids."""

from __future__ import annotations

from collections import Counter

from rtk.filters.contract import Pattern, Run, pointer

ENTRY = Pattern(r"\d\d:\d\d:\d\d\.\d{3} ((?:\w+=\S+ )*+\[(?:debug|info|notice|warning|warn|error)\] .*)")
_ID = Pattern(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|#(?:PID|Reference)<[\d.]+>|\b[\da-f]{12,}+\b|\d{5,}+")
_NUMBER = Pattern(r"\d++")
_FLOOD = 10  # in fewer entries, a small number may be the value that someone is looking for


def counted(entries: list[str], run: Run) -> list[str]:
    plain = [_ID.sub("0", entry) for entry in entries]
    outlines = [_NUMBER.sub("0", entry) for entry in plain]
    alike = Counter(outlines)
    kinds: dict[str, list[str]] = {}
    for entry, without_ids, outline in zip(entries, plain, outlines, strict=True):
        kinds.setdefault(outline if alike[outline] >= _FLOOD else without_ids, []).append(entry)
    hidden = sum(len(entry) for same in kinds.values() for entry in set(same) - {same[0]})
    if hidden > 100 and (key := run.keep(entries)):
        return [*map(_first_of, kinds.values()), pointer("every entry", key)]
    return [_times(entry, count) for entry, count in Counter(entries).items()]


def _first_of(same: list[str]) -> str:
    return _times(same[0], len(same)) if len(set(same)) == 1 else f"{same[0]} [and {len(same) - 1} with other numbers]"


def _times(entry: str, count: int) -> str:
    return f"{entry} [x{count}]" if count > 1 else entry

"""Paths, with each folder named once."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Pattern

_UNSAFE = Pattern(r"[\s\"']|:\Z")


def quoted(name: str) -> str:
    """A name that is safe in a list separated by spaces."""
    if name and not _UNSAFE.search(name):
        return name
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def by_folder(paths: Iterable[str], keep_order: bool = False) -> list[str]:
    """`src/app/: a.py b.py` for each folder. With `keep_order`, only neighbours share a line."""
    groups: list[tuple[str, list[str]]] = []
    seen: dict[str, list[str]] = {}
    for path in paths:
        split = path.rstrip("/").rfind("/") + 1
        folder, name = path[:split], path[split:]
        if folder not in seen or (keep_order and groups[-1][0] != folder):
            seen[folder] = []
            groups.append((folder, seen[folder]))
        seen[folder].append(name)
    return [_row(folder, names) for folder, names in groups]


def _row(folder: str, names: list[str]) -> str:
    if len(names) == 1:
        return quoted(folder + names[0])
    listed = " ".join(map(quoted, names))
    return f"{quoted(folder)}: {listed}" if folder else listed

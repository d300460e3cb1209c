"""Changed files as rows: `M src/app/: a.py b.py`."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.shapes.listing import by_folder, quoted

_PER_ROW = 100  # so that a budget can cut between rows


def is_plain(path: str) -> bool:
    """Whether it can stand in a list parted by spaces. Git has already quoted what is odder still."""
    return path.split() == [path] and not any(char in path for char in "\"':")


def rows(changes: Iterable[tuple[str, str]]) -> list[str]:
    """From pairs of a label and a path. What is not a plain path gets a row of its own."""
    labels: dict[str, list[str]] = {}
    for label, path in changes:
        labels.setdefault(label, []).append(path)
    shown: list[str] = []
    for label, paths in labels.items():
        plain = [path for path in paths if is_plain(path)]
        listed = [row for at in range(0, len(plain), _PER_ROW) for row in by_folder(plain[at : at + _PER_ROW])]
        shown += [f"{label} {row}" if label else row for row in listed]
        shown += [f"{label} {_alone(path)}" if label else f"\t{path}" for path in paths if not is_plain(path)]
    return shown


def _alone(path: str) -> str:
    """A name with spaces must not read as several. A rename, a submodule's state and git's quoting stay as they are."""
    return path if path.startswith('"') or path.endswith(")") or "> " in path else quoted(path)

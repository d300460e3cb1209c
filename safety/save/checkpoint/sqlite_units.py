"""A SQLite database, its log and its journal mean something only together, and as they were at one moment."""

from __future__ import annotations

import os

_COMPANIONS = ("-wal", "-journal")
_SMALLEST_PAGE = 512
DATABASE_ENDINGS = (".db", ".sqlite", ".sqlite3", ".duckdb", *_COMPANIONS)


def unit_of(path: str) -> list[str]:
    """The paths that would make one database with this one, going by its name. The main file is first."""
    main = next((path.removesuffix(ending) for ending in _COMPANIONS if path.endswith(ending)), path)
    return [main, *(main + ending for ending in _COMPANIONS)]


def has_companions(place: str, size: int) -> bool:
    """Whether the file is one of several in a unit."""
    if not place.endswith(_COMPANIONS) and size % _SMALLEST_PAGE:
        return False
    main, *companions = unit_of(place)
    return os.path.isfile(main) and any(map(os.path.isfile, companions))

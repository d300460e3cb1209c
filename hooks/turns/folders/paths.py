"""Paths that were spelled for a folder above the one that the shell is in."""

from __future__ import annotations

import os

from rtk.core.paths import inside, upward


def is_downward(path: str) -> bool:
    return bool(path) and path[0] not in "/~-:" and ".." not in path.split("/")


def repeated_base(path: str, cwd: str) -> str | None:
    """The parent that the path starts from, if it leads back towards `cwd`: /app for `web/src` in /app/web.

    Judged by the names alone.
    """
    first = os.path.normpath(path).partition("/")[0]
    bases = [os.path.dirname(folder) for folder in upward(cwd) if os.path.basename(folder) == first]
    if not (bases and is_downward(path)):
        return None
    return next((base for base in bases if os.path.lexists(f"{base}/{path}")), bases[0])


def bases_with(path: str, cwd: str, top: str) -> list[str]:
    """The folders above `cwd`, as far as `top`, from which the path exists."""
    parents = [folder for folder in upward(cwd) if folder != cwd and inside(folder, top)]
    return [folder for folder in parents if is_downward(path) and os.path.lexists(f"{folder}/{path}")]


def respelled(path: str, base: str, cwd: str) -> str:
    """The same place, from `cwd`."""
    new = os.path.relpath(os.path.join(base, path), cwd)
    new = f"./{new}" if new[0] in "-:" else new
    return f"{new}/" if path.endswith("/") else new

"""A file's own name, on file systems that ignore case and Unicode form, as macOS's do."""

from __future__ import annotations

import os


def folded(name: str) -> str:
    """The same for all names that such a file system takes for one."""
    if name.isascii():
        return name.lower()
    import unicodedata  # `rm` waits for this module

    return unicodedata.normalize("NFD", name).casefold()


def as_stored(path: str) -> str:
    """The absolute path as its folders list it. Elsewhere this costs one `lstat`."""
    if not _has_another_spelling(path):
        return path
    stored = ""
    for name in path.split("/")[1:]:
        try:
            names = os.listdir(stored or "/")
        except OSError:
            names = []
        if name not in names:
            name = next((each for each in names if folded(each) == folded(name)), name)
        stored += f"/{name}"
    return stored


def _has_another_spelling(path: str) -> bool:
    folder, name = os.path.split(path)
    other = name.swapcase()
    if other == name:
        return not name.isascii() or (bool(name) and _has_another_spelling(folder))
    return os.path.lexists(f"{folder}/{other}")

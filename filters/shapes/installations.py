"""Which installation a library's frame comes from: the first frame shown has the whole path, later ones `.../`."""

from __future__ import annotations

from rtk.filters.contract import Pattern

_PLACE = Pattern(r"[^\s:]{1,300}(?::\d| lines \d)")  # elsewhere the path may be a value


def naming_installations_once(lines: list[str], folders: dict[str, bool]) -> list[str]:
    """`folders` tells which were shown. With two folders of packages `.../` could mean either, so all stay whole."""
    if sum(folder.endswith("-packages/") for folder in folders) > 1:
        return lines
    for folder in sorted(folders, key=len, reverse=True):  # the packages may lie inside the standard library's folder
        lines = [_shortened(line, folder, folders) if folder in line else line for line in lines]
    return lines


def _shortened(line: str, folder: str, folders: dict[str, bool]) -> str:
    before, _, after = f" {line}".partition(f" {folder}")
    if not _PLACE.match(after) or "-packages/" in after.partition(":")[0]:
        return line
    was_shown, folders[folder] = folders[folder], True
    return f"{before} .../{after}"[1:] if was_shown else line

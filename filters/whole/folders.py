"""Long folders that many paths share, written once. Nothing is lost: a line says what the short form stands for."""

from __future__ import annotations

import re
from collections import Counter

from rtk.filters.contract import Pattern

SHORT = "…/"
_LEADING_FOLDERS = Pattern(r'("?)((?:[\w.@~]|/(?!/))[^:\t"]{0,300}/)')
_STARTS_A_PATH = r"""(?<![\w./:~-])(?<![\s\[(=:]['"])"""  # in quotes, a path is a value
_ABSOLUTE = Pattern(_STARTS_A_PATH + r"(?:/[\w.@+-]+){3,30}/")
_RELATIVE = Pattern(r"(?<![\w./])\./(\w[\w./-]{0,200})")
_FIRST_NAME = Pattern(r"(?<![\w./-])(?:\./)?([\w.@+-]+)")  # of a relative path
_MOST_COMPARED = 20
_LEAST_GAIN = 60  # characters; for less, output is better left as the tool wrote it
_SHORTEST_FOLDER = 8
_SHORTEST_SHARED = 20  # a shorter folder is easier read than looked up
_LARGEST = 200_000  # characters
_LEGEND_COST = 50  # characters that a legend must save beyond its folder, for its own words and the reader's effort
_USE_COST = 5  # the short form is a token of its own


def _legend(folder: str) -> str:
    return f"[below, {SHORT} stands for {folder}]"


def relative_paths(text: str, folder: str) -> str:
    """`./` for the working folder, where a path starts with it."""
    prefix = folder.rstrip("/") + "/"
    times = text.count(prefix) if len(prefix) >= _SHORTEST_FOLDER else 0
    if times < 2 or times * (len(prefix) - 2) < _LEAST_GAIN:  # a single path may be the very answer
        return text
    if _has_both_spellings(text, prefix):
        return text
    text = f"\n{text}"
    for before in ("\n", " ", "\t", "(", "[", 'File "'):  # in any other quotes, a path is a value
        text = text.replace(before + prefix, f"{before}./")
    return text[1:]


def _has_both_spellings(text: str, prefix: str) -> bool:
    """Then the output may be about the difference between them."""
    return any(prefix + name in text for name in dict.fromkeys(_RELATIVE.findall(text[:_LARGEST])[:_MOST_COMPARED]))


def was_made_relative(bare: str, shown: str, folder: str) -> bool:
    """Whether a path that `bare` gives from the root stands in `shown` without this folder."""
    prefix = folder.rstrip("/") + "/"
    if len(prefix) < 2 or shown.count(prefix) >= bare.count(prefix):
        return False
    names = set(re.findall(re.escape(prefix) + r"([\w.@+-]+)", bare[:_LARGEST]))
    return not names.isdisjoint(_FIRST_NAME.findall(shown[:_LARGEST]))


def shared_starts(text: str) -> str:
    """For a list of paths or matches. Each stretch of it gets the folder that saves most."""
    if len(text) > _LARGEST or SHORT in text:
        return text
    lines = text.split("\n")
    paths = [(at, found) for at, line in enumerate(lines) if (found := _LEADING_FOLDERS.match(line))]
    current = ""
    for (at, found), folder in zip(paths, _best_folders([found[2] for _, found in paths]), strict=True):
        if folder:
            line = found[1] + SHORT + lines[at][found.start(2) + len(folder) :]
            lines[at] = line if folder == current else f"{_legend(folder)}\n{line}"
            current = folder
    return "\n".join(lines)


def _best_folders(folders: list[str]) -> list[str]:
    """For each path, the start that the short form replaces, or "". A path outside the folder leaves it in force."""
    gains = {"": 0}  # for each folder that may be in force: the most characters that can be saved so far
    stretches: dict[str, tuple[tuple[int, str], ...]] = {"": ()}  # and where each legend stands in that case
    best = ""
    for at, whole in enumerate(folders):
        gain_before, stretches_before = gains[best], stretches[best]
        for end in (slash.end() for slash in re.finditer("/", whole) if slash.end() >= _SHORTEST_SHARED):
            folder = whole[:end]
            anew = gain_before - len(folder) - _LEGEND_COST
            if folder not in gains or anew > gains[folder]:
                gains[folder], stretches[folder] = anew, (*stretches_before, (at, folder))
            gains[folder] += len(folder) - _USE_COST
            if gains[folder] > gains[best]:
                best = folder
    starts, current, chosen = dict(stretches[best]), "", []
    for at, whole in enumerate(folders):
        current = starts.get(at, current)
        chosen.append(current if whole.startswith(current) else "")
    return chosen


def shared_folder(text: str) -> str:
    """For a tool's messages: the one absolute folder that saves most, wherever in a line it stands."""
    if len(text) > _LARGEST or SHORT in text:
        return text
    times = Counter[str]()
    for path, count in Counter(_ABSOLUTE.findall(text)).items():
        times.update({path[: slash.end()]: count for slash in re.finditer("/", path)})
    gains = {folder: count * (len(folder) - _USE_COST) - len(folder) for folder, count in times.items()}
    folder = max(gains, key=gains.__getitem__, default="")
    if len(folder) < _SHORTEST_SHARED or gains[folder] < 2 * _LEGEND_COST or _has_both_spellings(text, folder):
        return text
    short = re.sub(_STARTS_A_PATH + re.escape(folder), SHORT, text)
    first = short.rfind("\n", 0, short.index(SHORT)) + 1
    return f"{short[:first]}{_legend(folder)}\n{short[first:]}"

"""Where the captured `path` is: seen from a folder above, or as the only one of its name nearby."""

from __future__ import annotations

import glob
import os

from rtk.core.paths import inside
from rtk.hooks.turns.folders.danger import is_destructive
from rtk.hooks.turns.folders.index import SearchArea
from rtk.hooks.turns.folders.paths import bases_with, repeated_base, respelled
from rtk.hooks.turns.skills.lookups import Symptom

_MOST_DEPTH = 10


def look_up(symptom: Symptom) -> str:
    cwd = symptom.cwd
    missing = os.path.normpath(os.path.join(cwd, symptom.captured["path"]))
    step, typed = symptom.step, symptom.captured["path"]
    is_folder = step.name in ("cd", "pushd") or step.argv[1:3] == ["-C", typed]
    if not cwd or os.path.lexists(missing) or (step.argv[1:2] == ["-C"] and not is_folder):
        return ""
    area, path = SearchArea(cwd, symptom.call.project, symptom.env), os.path.relpath(missing, cwd)
    exists = os.path.isdir if is_folder else os.path.lexists
    if not inside(missing, area.top):
        return ""
    base = repeated_base(path, cwd)
    if base and "*" in path and "**" not in path and glob.glob(path, root_dir=base):
        return respelled(path, base, cwd)
    if any(">" in each.operator and each.target and each.target.best == typed for each in step.command.redirects):
        return respelled(path, base, cwd) if base and os.path.isdir(os.path.dirname(f"{base}/{path}")) else ""
    if base and exists(f"{base}/{path}"):
        found = [f"{base}/{path}"]
    elif is_destructive(step.argv[:2]):  # a namesake is not what it was meant to remove
        return ""
    else:
        found = [f"{base}/{path}" for base in bases_with(path, cwd, area.top)] or _namesakes(area, path)
    found = [each for each in found if exists(each)]
    return symptom.spelled(os.path.normpath(found[0])) if len(found) == 1 else ""


def _namesakes(area: SearchArea, path: str) -> list[str]:
    """Those that end in the whole path, if there are any."""
    name = os.path.basename(path)
    folders = [area.start, *(folder for ring, _ in area.rings(_MOST_DEPTH) for folder in ring)]
    found = [f"{folder}/{name}" for folder in folders if os.path.lexists(f"{folder}/{name}") and area.admits(folder)]
    return [each for each in found if each.endswith(f"/{path}")] or found

"""The virtualenvs of a project."""

from __future__ import annotations

import contextlib
import os
from itertools import islice

from rtk.hooks.turns.skills.lookups import Symptom
from rtk.hooks.turns.skills.trigger import folders_upward

_MOST_ENTRIES = 500


def nearest_first(symptom: Symptom) -> list[str]:
    """Under any name: beside or above a Python file that the command names, and then here or above."""
    if not symptom.cwd:
        return []
    files = [word.partition("::")[0] for word in symptom.step.argv[1:] if ".py" in word]
    starts = [os.path.dirname(os.path.normpath(os.path.join(symptom.cwd, file))) for file in files[:1]]
    found = []
    for folder in (each for start in (*starts, symptom.cwd) for each in folders_upward(start, symptom.env)):
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            names = sorted(entry.name for entry in islice(entries, _MOST_ENTRIES) if entry.is_dir())
            found += [f"{folder}/{name}" for name in (".venv", "venv", *names)]
    return [folder for folder in dict.fromkeys(found) if os.path.isfile(f"{folder}/pyvenv.cfg")]

"""Alternatives to the make target in the captured `name`."""

from __future__ import annotations

import os

from rtk.hooks.turns.folders import declared
from rtk.hooks.turns.folders.table import SPECS
from rtk.hooks.turns.skills.lookups import Symptom, similar


def look_up(symptom: Symptom) -> str:
    if not symptom.cwd:
        return ""
    folder = os.path.normpath(os.path.join(symptom.cwd, symptom.option("-C --directory")))
    named = symptom.option("-f --file --makefile")
    return similar.alternatives(symptom, folder, [named] if named else SPECS["make"].files, declared.targets)

"""Alternatives to the package.json script in the captured `name`."""

from __future__ import annotations

import os

from rtk.hooks.turns.folders import declared
from rtk.hooks.turns.skills.lookups import Symptom, similar
from rtk.hooks.turns.skills.trigger import find_upward


def look_up(symptom: Symptom) -> str:
    start = os.path.normpath(os.path.join(symptom.cwd, symptom.option("--prefix -C --dir --cwd")))
    manifest = find_upward(["package.json"], start, symptom.env)
    return manifest and similar.alternatives(symptom, os.path.dirname(manifest), ["package.json"], declared.scripts)

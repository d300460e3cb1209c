"""The Python of a virtualenv that has the captured `module`."""

from __future__ import annotations

import glob
import os

from rtk.core.paths import which
from rtk.hooks.skills.lookups import Symptom, virtualenvs


def look_up(symptom: Symptom) -> str:
    program = which(symptom.step.argv[0], symptom.env.get("PATH", ""), symptom.cwd) or ""
    if "VIRTUAL_ENV" in symptom.step.variables:  # the line has activated one
        return ""
    for folder in virtualenvs.nearest_first(symptom):
        if os.path.realpath(os.path.dirname(program)) == os.path.realpath(f"{folder}/bin"):
            continue
        if _has_module(folder, symptom.captured["module"]):
            return symptom.spelled(f"{folder}/bin/python")
    return ""


def _has_module(virtualenv: str, module: str) -> bool:
    name = glob.escape(module.replace(".", "/"))
    forms = [name, f"{name}.py", f"{name}.*so", f"__editable__.{name}-*.pth", f"_{name}.pth", f"{name}.pth"]
    return any(glob.glob(f"{glob.escape(virtualenv)}/lib/*/site-packages/{form}") for form in forms)

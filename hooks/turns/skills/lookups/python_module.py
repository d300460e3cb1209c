"""The Python of a virtualenv that has the captured `module`."""

from __future__ import annotations

import contextlib
import glob
import os

from rtk.core.files import FileProblem, read_text
from rtk.core.paths import which
from rtk.hooks.turns.skills.lookups import Symptom, virtualenvs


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
    """An editable install is a .pth file that names a folder, or a finder named after the project."""
    packages, name = f"{glob.escape(virtualenv)}/lib/*/site-packages", glob.escape(module.replace(".", "/"))
    folders = [packages]
    for path in glob.glob(f"{packages}/*.pth"):
        with contextlib.suppress(OSError, FileProblem):
            folders += [glob.escape(line) for line in read_text(path).splitlines() if line.startswith("/")]
    forms = [name, f"{name}.py", f"{name}.*so", f"__editable___{name}_*_finder.py"]
    return any(glob.glob(f"{folder}/{form}") for folder in folders for form in forms)

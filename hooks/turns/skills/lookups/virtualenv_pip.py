"""The command that installs into the project's virtualenv."""

from __future__ import annotations

import os

from rtk.core.paths import which
from rtk.hooks.turns.skills.lookups import Symptom, virtualenvs


def look_up(symptom: Symptom) -> str:
    for folder in virtualenvs.nearest_first(symptom):
        if os.path.exists(f"{folder}/bin/pip"):
            return f"{symptom.spelled(f'{folder}/bin/pip')} install"
        python = symptom.spelled(f"{folder}/bin/python")
        if which("uv", symptom.env.get("PATH", "")):
            return f"uv pip install --python {python}"
        return f"{python} -m ensurepip && {python} -m pip install"
    return ""

"""Naming a process to the model."""

from __future__ import annotations

import time

import psutil

from rtk.hooks.turns.skills.lookups import Symptom


def described(process: psutil.Process, symptom: Symptom) -> str:
    """Without its arguments, which may hold secrets."""
    facts = process.as_dict(["name", "cwd", "create_time"])
    age = f", up {duration(time.time() - facts['create_time'])}" if facts["create_time"] else ""
    folder = f", in {symptom.spelled(facts['cwd'])}" if facts["cwd"] not in (None, "", "/", symptom.cwd) else ""
    here = ", in this folder" if facts["cwd"] == symptom.cwd else ""
    return f"{facts['name']} (pid {process.pid}{age}{folder}{here})"


def duration(seconds: float) -> str:
    seconds = max(0, seconds)
    return (
        f"{seconds:.0f} s"
        if seconds < 120
        else f"{seconds / 60:.0f} min"
        if seconds < 7200
        else f"{seconds / 3600:.0f} h"
    )

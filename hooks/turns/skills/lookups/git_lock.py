"""Whether the lock file in the captured `path` may still be in use."""

from __future__ import annotations

import os
import time

import psutil

from rtk.core.paths import inside, project_root
from rtk.hooks.turns.skills.lookups import Symptom, processes


def look_up(symptom: Symptom) -> str:
    lock = symptom.captured["path"]
    try:
        age = processes.duration(time.time() - os.stat(lock).st_mtime)
    except FileNotFoundError:
        return "the lock is gone by now, so git can run again"
    roots = (lock.partition("/.git/")[0], project_root(symptom.cwd))
    for process in psutil.process_iter(["name", "cwd", "uids", "status"]):
        folder, users = process.info["cwd"], process.info["uids"]
        if process.info["name"] != "git" or process.info["status"] == psutil.STATUS_ZOMBIE:
            continue
        hidden = not folder and users and users.effective != os.geteuid()  # one of our own with no folder is ending
        if hidden or (folder and any(inside(folder, root) for root in roots if root)):
            return f"the lock is {age} old, and {processes.described(process, symptom)} is still running"
    return f"the lock is {age} old, and no git process runs in this repository"

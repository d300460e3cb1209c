"""A call may wait long for approval, and then overwrite what the user saved meanwhile. So that is stored first."""

from __future__ import annotations

import contextlib
import os
import sys
import time

from rtk.core import calls
from rtk.core.paths import private_dir
from rtk.core.shell.words import join, quote
from rtk.hooks.call import Call
from rtk.hooks.plan import Plan
from rtk.safety.save.checkpoint.recorder import Project

_WITHOUT_APPROVAL = 0.5  # seconds within which a shell starts if nobody is asked


def follow(plan: Plan, project: Project) -> None:
    """The resident scans while the call waits. Without one, the call's shell does, if it starts late."""
    call = plan.call
    if not call.record.has_prelude or call.mode == "bypassPermissions":
        return
    if project.resident:
        call.caller.deferred.append(lambda: project.follow_approval(lambda: _is_waiting(call)))
        return
    with contextlib.suppress(OSError):
        due = f"{private_dir(calls.FOLDER, call.env)}/{call.id}.due"  # only its date counts
        with open(due, "w"):
            os.utime(due, (time.time() + _WITHOUT_APPROVAL,) * 2)
        scan = join([sys.executable, "-EP", "-m", "rtk.safety.save.checkpoint.manual", project.name, project.root])
        is_on_time = f'[ ! "$_rtk_work/{call.id}.taken" -nt {quote(due)} ]'
        plan.shell_text.append(f"{is_on_time} || {scan} </dev/null >/dev/null 2>&1 || :")


def _is_waiting(call: Call) -> bool:
    opened = calls.with_id(call.id, call.env)
    record = opened and opened.read()
    return bool(opened and record and not (opened.shell_mark(record) or opened.own_file("followed")))

"""Waiting for the user's own hooks after an edit, such as a formatter. What they change is part of the edit.

The client starts all hooks of an event at once and waits for the last, so this delays it very little.
"""

from __future__ import annotations

import contextlib
import time

import psutil

from rtk.hooks.clients.process import ClientProcess

_START_SPREAD = 0.1  # seconds within which a client starts the hooks of one event
_PATIENCE = 6  # seconds; the shim gives up after 8
_POLL = 0.01


def wait_for_them(hook_parent: int) -> None:
    """They are the client's children that began when rtk's hook did."""
    time.sleep(_START_SPREAD)
    deadline = time.monotonic() + _PATIENCE
    others = _siblings(ClientProcess(hook_parent).pid) if hook_parent > 1 else []
    while any(map(_runs, others)) and time.monotonic() < deadline:
        time.sleep(_POLL)


def _siblings(client: int) -> list[psutil.Process]:
    own: list[tuple[float, psutil.Process]] = []
    others: list[tuple[float, psutil.Process]] = []
    with contextlib.suppress(psutil.Error):
        for child in psutil.Process(client).children():
            with contextlib.suppress(psutil.Error):
                is_own = "rtk-rewrite" in " ".join(child.cmdline())
                (own if is_own else others).append((child.create_time(), child))
    if not own:
        return []
    began = max(started for started, _ in own)
    return [child for started, child in others if started >= began - _START_SPREAD]


def _runs(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False

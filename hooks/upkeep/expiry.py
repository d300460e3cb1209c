"""Deleting all that has outlived its time. Any call sets it off, once an hour, whatever that call stores itself."""

from __future__ import annotations

import contextlib
import os
import time

from rtk.core import calls, ledger, log, recall, spool
from rtk.core.clients import CLIENTS
from rtk.core.files import expire
from rtk.core.paths import data_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from rtk.core.config import Config

_STAMP = "swept-v1"
_EVERY = 3600
_HOUR, _DAY = 3600, 86400
LIFETIMES = {
    calls.FOLDER: _DAY,  # a call that is denied has no hook after it
    "marks/v1": 7 * _DAY,
    "shell/v1": 30 * _DAY,
    "test-runs/v1": _DAY,
    **dict.fromkeys(("calls/v1", "crashes/v1", "notes/v1", "pipes/v1", "undo/calls-v1"), _HOUR),  # of earlier releases
}
"""Seconds for the files of each folder."""
_SPOOLED = {calls.SPOOLED: _DAY, "test-runs": _DAY, "crashes": _HOUR, "pipes": _HOUR}


def sweep_when_due(cwd: str, config: Config, env: Mapping[str, str], in_background: bool = False) -> None:
    """Otherwise it costs one `stat`."""
    stamp = f"{data_dir(env)}/{_STAMP}"
    with contextlib.suppress(OSError):
        if abs(time.time() - os.stat(stamp).st_mtime) < _EVERY:
            return
    with contextlib.suppress(OSError):
        with open(stamp, "w") as file:
            file.write("\n")
        _sweep(cwd, config, env, in_background)


def _sweep(cwd: str, config: Config, env: Mapping[str, str], in_background: bool) -> None:
    from rtk.safety.undo import prune

    for name, seconds in LIFETIMES.items():
        expire(f"{data_dir(env)}/{name}", seconds)
    for folder in spool.existing(env):
        for name, seconds in _SPOOLED.items():
            if not os.path.islink(f"{folder}/{name}"):
                expire(f"{folder}/{name}", seconds)
    for folder in client_copies(env):
        expire(folder, _HOUR)
    for path in log.files(env):
        if time.time() - os.path.getmtime(path) > log.LIFETIME:
            os.unlink(path)
    recall.expire(env)
    ledger.expire(config, env)
    prune.expire_stray_saves(cwd, config, env)
    prune.from_hook(config, env, in_background)


def client_copies(env: Mapping[str, str]) -> list[str]:
    """The folders in which rtk hands condensed results to a client."""
    import glob

    patterns = [f"{glob.escape(row.folder(env))}/{row.results}" for row in CLIENTS.values() if row.results]
    return [folder for pattern in patterns for folder in glob.glob(pattern)]

"""How old a save is, by a clock that may have jumped forward. Such a jump must not make every save look expired."""

from __future__ import annotations

import contextlib
import json
import time

from rtk.core.files import write_atomically
from rtk.core.git_files import bytes_in
from rtk.core.paths import data_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_FILE = "undo/clock-v1"  # JSON: the last reading of both clocks, the boot's ID, and each jump as its end and its length
_SMALLEST_JUMP = 3600
_MOST_JUMPS = 50
_DAY = 86400


def _uptime() -> float:
    """It counts sleep, and cannot be set. On macOS the monotonic clock is that one."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


def expired_before(lifetime: float, env: Mapping[str, str]) -> float:
    """The time stamp before which a save is older than `lifetime`. It notes the clock for the next caller."""
    now = time.time()
    cutoff = now - lifetime
    for end, length in reversed(_jumps(now, lifetime, env)):
        if cutoff < end <= now:
            cutoff -= length
    return cutoff


def _jumps(now: float, lifetime: float, env: Mapping[str, str]) -> list[list[float]]:
    path = f"{data_dir(env)}/{_FILE}"
    uptime, boot = _uptime(), bytes_in("/proc/sys/kernel/random/boot_id").decode()
    try:
        earlier, earlier_uptime, earlier_boot, known = json.loads(bytes_in(path))
    except (ValueError, TypeError):
        earlier, earlier_uptime, earlier_boot, known = now, uptime, boot, []
    jumps: list[list[float]] = known[-_MOST_JUMPS:]
    if boot == earlier_boot and uptime >= earlier_uptime:
        length = (now - earlier) - (uptime - earlier_uptime)
    else:  # after a restart nothing tells a long pause from a jump, so the last day's saves get one more day
        length = now - earlier - lifetime + 2 * _DAY
    if length > _SMALLEST_JUMP:
        jumps.append([now, length])
    with contextlib.suppress(OSError):
        write_atomically(path, json.dumps([now, uptime, boot, jumps]).encode(), 0o600, durable=False)
    return jumps

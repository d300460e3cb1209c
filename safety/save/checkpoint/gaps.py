"""Calls whose entry could not be written, as on a full disk. Undo must still stop at them.

They go to one small file whose space is taken in advance. The next transaction that succeeds takes them in.
"""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
from collections.abc import Callable, Mapping
from typing import NamedTuple

from rtk.core.paths import data_dir

_FILE = "undo/gaps-v1"  # a JSON array, and spaces after it
_SIZE = 16 << 10


class Gap(NamedTuple):
    key: str
    root: str
    client: str
    session: str
    command: str
    order: float
    time: float
    reason: str


def reserve(env: Mapping[str, str]) -> None:
    if not os.path.exists(f"{data_dir(env)}/{_FILE}"):
        _change(list, env)


def listed(env: Mapping[str, str]) -> list[Gap]:
    try:
        with open(f"{data_dir(env)}/{_FILE}", "rb", buffering=0) as file:
            return [] if file.read(2) == b"[]" else _parsed(os.pread(file.fileno(), _SIZE, 0))
    except OSError:
        return []


def add(gap: Gap, env: Mapping[str, str]) -> None:
    _change(lambda gaps: [*gaps, gap._replace(command=gap.command[:200])], env)


def remove(keys: set[str], root: str, env: Mapping[str, str]) -> None:
    _change(lambda gaps: [gap for gap in gaps if gap.key not in keys or gap.root != root], env)


def expire(before: float, env: Mapping[str, str]) -> None:
    if listed(env):
        _change(lambda gaps: [gap for gap in gaps if gap.time >= before], env)


def _parsed(data: bytes) -> list[Gap]:
    try:
        return [Gap(*fields) for fields in json.loads(data)]
    except (ValueError, TypeError):
        return []


def _change(changed: Callable[[list[Gap]], list[Gap]], env: Mapping[str, str]) -> None:
    """In place, which needs no free space. The oldest give way."""
    with contextlib.suppress(OSError):
        descriptor = os.open(f"{data_dir(env)}/{_FILE}", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            gaps = changed(_parsed(os.pread(descriptor, _SIZE, 0)))
            while len(data := json.dumps(gaps).encode()) > _SIZE:
                del gaps[0]
            os.pwrite(descriptor, data.ljust(_SIZE), 0)
        finally:
            os.close(descriptor)

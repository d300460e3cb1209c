"""Starting, finding and stopping the resident.

`resident/address-v1` holds its port, the two secrets and its process ID. It holds `resident/lock` while it lives.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import sys

from rtk.core.config import Config
from rtk.core.files import Locked
from rtk.core.paths import data_dir, own_executable, private_dir

LOCK_DESCRIPTOR = 3
_INHERITED = ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "PYTHONUSERBASE", "RTK_RESIDENT_IDLE", "LANG")
_GIVES_MEMORY_BACK = {"MALLOC_MMAP_THRESHOLD_": str(1 << 20)}
"""Otherwise glibc keeps, for each thread, the room that a large git index once took."""


def address_file() -> str:
    return f"{data_dir()}/resident/address-v1"


def address() -> tuple[int, str, str, int] | None:
    try:
        with open(address_file()) as file:
            port, secret, answer, pid = file.read().split()
        return int(port), secret, answer, int(pid)
    except (OSError, ValueError):
        return None


def disown() -> None:
    """A resident exits once the address is no longer its own, and a new one can start at once."""
    for path in (address_file(), f"{data_dir()}/resident/lock"):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)


def start_if_wanted(unresponsive: int = 0) -> None:
    if not Config("").flag("resident.enabled"):
        return
    folder = private_dir("resident")
    with Locked(folder):
        if unresponsive and (known := address()) and known[3] == unresponsive:
            disown()
        lock = os.open(f"{folder}/lock", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
    if os.fork() == 0:
        try:
            _become_resident(lock)
        finally:
            os._exit(1)


def _become_resident(lock: int) -> None:
    """The hook must not import plumbum, and posix_spawn cannot start a session in the Pythons of conda and uv."""
    os.setsid()
    spare = fcntl.fcntl(lock, fcntl.F_DUPFD_CLOEXEC, 10)
    silence = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(silence, stream)
    os.dup2(spare, LOCK_DESCRIPTOR)
    os.execve(
        sys.executable,
        [sys.executable, "-EP", "-X", "utf8", "-m", "rtk.hooks.resident.server", own_executable()],
        {name: os.environ[name] for name in _INHERITED if name in os.environ} | _GIVES_MEMORY_BACK,
    )


def answers() -> bool:
    import socket

    if not (known := address()):
        return False
    try:
        with socket.create_connection(("127.0.0.1", known[0]), timeout=1) as connection:
            connection.sendall(known[1].encode())
            return connection.recv(64) == known[2].encode()
    except OSError:
        return False

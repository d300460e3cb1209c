"""The files in `crashes/v1`, which last an hour.

next%FOLDER  shell text for the call that is about to start in that folder
crashed-ID   says that a program has just crashed
ID.core      a dump that had to be moved out of the project
"""

from __future__ import annotations

import contextlib
import os
import time

from rtk.core import spool
from rtk.core.files import digest, write_atomically
from rtk.core.gdb import dumps
from rtk.core.paths import data_dir, private_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

FOLDER = "crashes/v1"
_LIFETIME = 3600
_JUST_NOW = 600
_MOST_DUMPS = 3


def _setup_path(cwd: str, env: Mapping[str, str]) -> str:
    return f"{data_dir(env)}/{FOLDER}/next{cwd.replace('/', '%')}"


def put_setup(cwd: str, env: Mapping[str, str], call: str, script: str, removes_dumps: bool) -> None:
    """An empty script withdraws that of an earlier call, which may have been refused."""
    with contextlib.suppress(OSError):
        if script:
            private_dir(FOLDER, env)
            text = f"# {digest(call)} {dumps.newest_pid() if removes_dumps else 0}\n{script}"
            write_atomically(_setup_path(cwd, env), os.fsencode(text), 0o600, durable=False)
        else:
            os.unlink(_setup_path(cwd, env))


def take_setup(cwd: str, env: Mapping[str, str], call: str) -> tuple[float, int] | None:
    """Remove this call's script. If dumps were switched on for it, returns since when, and after which process."""
    path = _setup_path(cwd, env)
    with contextlib.suppress(OSError), open(path, "rb") as file:
        words = file.readline(100).split()
        if words[1:2] == [digest(call).encode()]:
            os.unlink(path)
            return (os.fstat(file.fileno()).st_mtime, int(words[2])) if words[2] != b"0" else None
    return None


def note_crash(program: str, env: Mapping[str, str]) -> None:
    folder = private_dir(FOLDER, env)
    write_atomically(f"{folder}/crashed-{digest(program)}", b"", 0o600, durable=False)
    _prune(folder)


def has_just_crashed(program: str, env: Mapping[str, str]) -> bool:
    try:
        return time.time() - os.stat(f"{data_dir(env)}/{FOLDER}/crashed-{digest(program)}").st_mtime < _JUST_NOW
    except OSError:
        return False


def keep_dump(path: str, env: Mapping[str, str]) -> str:
    """Moved and not deleted, since a script may have asked for it."""
    import shutil

    folder = f"{data_dir(env)}/{FOLDER}"
    if not os.access(folder, os.W_OK):  # in a sandbox
        os.makedirs(folder := f"{spool.writable(env)}/crashes", exist_ok=True)
    kept = f"{folder}/{os.urandom(3).hex()}.core"
    shutil.move(path, kept)
    _prune(folder)
    return kept


def _prune(folder: str) -> None:
    with contextlib.suppress(OSError):
        files = sorted(((entry.stat().st_mtime, entry.path) for entry in os.scandir(folder)), reverse=True)
        surplus = [path for _, path in files if path.endswith(".core")][_MOST_DUMPS:]
        for changed, path in files:
            if path in surplus or time.time() - changed > _LIFETIME:
                os.unlink(path)

"""The files in `crashes/v1`, which last an hour.

next%FOLDER  shell text for the call that is about to start in that folder
crashed-ID   says that a program has just crashed
ID.core      a dump that had to be moved out of the project
"""

from __future__ import annotations

import contextlib
import os
import time
from binascii import crc32

from rtk.core.files import write_atomically
from rtk.core.paths import data_dir, private_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

FOLDER = "crashes/v1"
_LIFETIME = 3600
_JUST_NOW = 600
_MOST_DUMPS = 3


def _key(text: str) -> str:
    return f"{crc32(text.encode(errors='replace')):08x}"


def _setup_path(cwd: str, env: Mapping[str, str]) -> str:
    return f"{data_dir(env)}/{FOLDER}/next{cwd.replace('/', '%')}"


def put_setup(cwd: str, env: Mapping[str, str], call: str, script: str, removes_dumps: bool) -> None:
    """An empty script withdraws that of an earlier call, which may have been refused."""
    with contextlib.suppress(OSError):
        if script:
            private_dir(FOLDER, env)
            text = f"# {_key(call)} {removes_dumps:d}\n{script}"
            write_atomically(_setup_path(cwd, env), os.fsencode(text), 0o600, durable=False)
        else:
            os.unlink(_setup_path(cwd, env))


def take_setup(cwd: str, env: Mapping[str, str], call: str) -> float | None:
    """Remove this call's script. If dumps were switched on for it, returns since when."""
    path = _setup_path(cwd, env)
    with contextlib.suppress(OSError), open(path, "rb") as file:
        words = file.readline(100).split()
        if words[1:2] == [_key(call).encode()]:
            os.unlink(path)
            return os.fstat(file.fileno()).st_mtime if words[2:] == [b"1"] else None
    return None


def note_crash(program: str, env: Mapping[str, str]) -> None:
    folder = private_dir(FOLDER, env)
    write_atomically(f"{folder}/crashed-{_key(program)}", b"", 0o600, durable=False)
    _prune(folder)


def has_just_crashed(program: str, env: Mapping[str, str]) -> bool:
    try:
        return time.time() - os.stat(f"{data_dir(env)}/{FOLDER}/crashed-{_key(program)}").st_mtime < _JUST_NOW
    except OSError:
        return False


def keep_dump(path: str, env: Mapping[str, str]) -> str:
    import shutil

    folder = private_dir(FOLDER, env)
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

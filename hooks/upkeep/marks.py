"""Facts that later hook calls must know, each a small file in `marks/v1`."""

from __future__ import annotations

import contextlib
import os

from rtk.core.files import digest, read_left_file, write_atomically
from rtk.core.paths import data_dir, private_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_FOLDER = "marks/v1"


def is_set(env: Mapping[str, str], key: str) -> bool:
    return os.path.exists(f"{data_dir(env)}/{_FOLDER}/{digest(key)}")


def clear(env: Mapping[str, str], key: str) -> None:
    with contextlib.suppress(OSError):
        os.unlink(f"{data_dir(env)}/{_FOLDER}/{digest(key)}")


def set_once(env: Mapping[str, str], key: str) -> bool:
    """False if it was set already."""
    if is_set(env, key):
        return False
    with contextlib.suppress(OSError):
        folder = private_dir(_FOLDER, env)
        os.close(os.open(f"{folder}/{digest(key)}", os.O_WRONLY | os.O_CREAT, 0o600))
    return True


def note(env: Mapping[str, str], key: str, value: str) -> None:
    """Set a mark that holds a short text."""
    with contextlib.suppress(OSError):
        write_atomically(f"{private_dir(_FOLDER, env)}/{digest(key)}", os.fsencode(value), 0o600, durable=False)


def noted(env: Mapping[str, str], key: str) -> str:
    return os.fsdecode(read_left_file(f"{data_dir(env)}/{_FOLDER}/{digest(key)}", 4096))

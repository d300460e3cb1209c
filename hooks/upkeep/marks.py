"""Facts that later hook calls must know, each an empty file in `marks/v1`."""

from __future__ import annotations

import contextlib
import os

from rtk.core.files import digest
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

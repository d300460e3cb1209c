"""The files in `crashes/v1`: `next%FOLDER` is shell text for the call that is about to start in that folder."""

from __future__ import annotations

import contextlib
import os

from rtk.core.files import digest, write_atomically
from rtk.core.paths import data_dir, private_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

FOLDER = "crashes/v1"


def _setup_path(cwd: str, env: Mapping[str, str]) -> str:
    return f"{data_dir(env)}/{FOLDER}/next{cwd.replace('/', '%')}"


def put_setup(cwd: str, env: Mapping[str, str], call: str, script: str) -> None:
    """An empty script withdraws that of an earlier call, which may have been refused."""
    with contextlib.suppress(OSError):
        if script:
            private_dir(FOLDER, env)
            write_atomically(_setup_path(cwd, env), os.fsencode(f"# {digest(call)}\n{script}"), 0o600, durable=False)
        else:
            os.unlink(_setup_path(cwd, env))


def remove_setup(cwd: str, env: Mapping[str, str], call: str) -> None:
    path = _setup_path(cwd, env)
    with contextlib.suppress(OSError), open(path, "rb") as file:
        if file.readline(100).split()[1:2] == [digest(call).encode()]:
            os.unlink(path)

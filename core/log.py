"""The log of rtk's own bugs. rtk fails open, so this is the only trace that they leave; `rtk doctor` reports it."""

from __future__ import annotations

import os
import time

from rtk.core import spool
from rtk.core.paths import data_dir, private_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

NAME = "errors-v1.log"
LIFETIME = 14 * 86400
_MOST_BYTES = 256 << 10
_ENTRY_MARK = "=== "


def failed(where: str, error: Exception, env: Mapping[str, str]) -> None:
    """A part of rtk has raised, and the rest goes on. With RTK_DEBUG=1 it does not."""
    if env.get("RTK_DEBUG") == "1":
        raise error
    record(where, error, env)


def record(where: str, error: BaseException, env: Mapping[str, str] = os.environ) -> None:
    """Append the traceback. It never raises. The error's message is left out, since it may quote a command's output."""
    try:
        import traceback

        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        frames = "".join(traceback.format_tb(error.__traceback__))
        _append(f"{_ENTRY_MARK}{now} {where}: {_kind(error)}\n{frames}", env)
    except Exception:
        return


def _kind(error: BaseException) -> str:
    name = type(error).__name__
    if isinstance(error, OSError):
        return f"{name}: {error.strerror}"
    return f"{name}: {error}" if isinstance(error, ImportError | AttributeError | NameError | TypeError) else name


def _append(entry: str, env: Mapping[str, str]) -> None:
    flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW
    try:
        descriptor = os.open(f"{private_dir('', env)}/{NAME}", flags, 0o600)
    except OSError:  # in a sandbox
        descriptor = os.open(f"{spool.writable(env)}/{NAME}", flags, 0o600)
    with open(descriptor, "r+b") as file:
        if os.fstat(descriptor).st_size > _MOST_BYTES:
            newer_half = os.pread(descriptor, _MOST_BYTES // 2, _MOST_BYTES // 2)
            file.truncate(0)
            file.write(newer_half[max(0, newer_half.find(_ENTRY_MARK.encode())) :] + b"\n")
        file.write(entry.encode(errors="replace"))


def files(env: Mapping[str, str] = os.environ) -> list[str]:
    paths = [f"{folder}/{NAME}" for folder in (data_dir(env), *spool.existing(env))]
    return [path for path in paths if os.path.isfile(path)]


def headings(path: str) -> list[str]:
    """The first line of each entry, oldest first: when, where and what."""
    with open(path, errors="replace") as file:
        return [line.removeprefix(_ENTRY_MARK).rstrip() for line in file if line.startswith(_ENTRY_MARK)]

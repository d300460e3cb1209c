"""Finding the core dumps of one call, where the user has switched dumps on. Nothing here starts a process."""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from rtk.core.gdb.core_file import CoreFile

_CLOCK_STEP = 0.02  # a file's time can lag behind the clock by this much


class Naming:
    """How the kernel names dumps. `folder` is empty for the folder of the crashed process. `name` is a glob."""

    def __init__(self, folder: str, name: str) -> None:
        self.folder = folder
        self.name = name


def naming(settings: str = "/proc/sys/kernel") -> Naming | None:
    """None where a handler such as apport or systemd-coredump takes the dumps, and on other systems."""
    try:
        with open(f"{settings}/core_pattern") as file:
            pattern = file.read().rstrip("\n")
        with open(f"{settings}/core_uses_pid") as file:
            adds_pid = file.read().strip() != "0"
    except OSError:
        return None
    if adds_pid and "%p" not in pattern:
        pattern += ".%p"
    folder, name = os.path.split(pattern)
    if not re.fullmatch(r"(/[\w./-]*)?", folder) or not re.fullmatch(r"[\w.%-]+", name):
        return None
    name = re.sub("%[pPiIstugc]", "[0-9]*", name)
    return Naming(folder, re.sub("%.", "*", name))


def written_since(start: float, folders: Iterable[str], names: Naming) -> list[CoreFile]:
    """The dumps in these folders that processes of the calling shell have left since `start`, oldest first."""
    import glob

    from rtk.core.gdb import core_file

    paths = set()
    for folder in folders:
        paths.update(glob.glob(f"{glob.escape(folder)}/{names.name}"))
    found = []
    for path in {os.path.realpath(path) for path in paths if not os.path.islink(path)}:
        dump = core_file.read(path)
        if dump and dump.time >= start - _CLOCK_STEP and dump.owner == os.geteuid() and _is_of_this_shell(dump):
            found.append(dump)
    return sorted(found, key=lambda dump: dump.time)


def _is_of_this_shell(dump: CoreFile) -> bool:
    """Whether its process started after the shell. A call may also copy or unpack an old dump."""
    if dump.session != os.getsid(0) and _is_a_live_session(dump.session):
        return False
    first, last = os.getppid(), os.getpid()
    if first <= last:
        return bool(first < dump.pid <= last)
    return not last < dump.pid <= first  # process numbers wrap around


def _is_a_live_session(number: int) -> bool:
    try:
        return os.getsid(number) == number
    except OSError:
        return False

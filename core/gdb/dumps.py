"""Where the kernel puts core dumps, and finding those of one call. Nothing here starts a process."""

from __future__ import annotations

import os
import re
from collections import deque
from fnmatch import fnmatchcase
from functools import lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from rtk.core.gdb.core_file import CoreFile

NEAR, FAR = 300, 3000
"""How many folders are searched around every call, and after one that has failed."""
_NO_PROGRAM_RUNS_IN = frozenset("node_modules venv site-packages __pycache__ CMakeFiles incremental".split())
_SANDBOX_SESSIONS = 9  # a sandbox numbers its processes from 1
_CLOCK_STEP = 0.02  # a file's time can lag behind the clock by this much


class Naming:
    """`folder` is empty for the working directory of the crashed process. `name` is a glob."""

    def __init__(self, folder: str, name: str) -> None:
        self.folder, self.name = folder, name
        self.is_fixed = "*" not in name  # then a dump replaces any file of that name


def naming(settings: str = "/proc/sys/kernel") -> Naming | None:
    """None where a handler such as apport or systemd-coredump takes them, and on other systems."""
    try:
        with open(f"{settings}/core_pattern") as first, open(f"{settings}/core_uses_pid") as second:
            pattern, adds_pid = first.read().rstrip("\n"), second.read().strip() != "0"
    except OSError:
        return None
    folder, name = os.path.split(pattern + ".%p" if adds_pid and "%p" not in pattern else pattern)
    if not re.fullmatch(r"(/[\w./-]*)?", folder) or not re.fullmatch(r"[\w.%-]+", name):
        return None
    return Naming(folder, re.sub("%.", "*", re.sub("%[pPiIstugc]", "[0-9]*", name)))


@lru_cache(maxsize=5 * FAR)
def _listing(folder: str, changed: int, name: str) -> tuple[list[str], list[str]]:
    """The folders in it, and the other entries that match. The resident lists a folder again only once it changes."""
    folders, files = [], []
    start = name.partition("[")[0].partition("*")[0]
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                files += [entry.path] if entry.name.startswith(start) and fnmatchcase(entry.name, name) else []
            elif entry.name[0] != "." and entry.name not in _NO_PROGRAM_RUNS_IN:
                folders.append(entry.path)
    return folders, files


def walk(roots: Iterable[str], name: str, reach: int) -> Iterator[tuple[str, list[str]]]:
    """Folders, the nearest first, each with its files that are named like a dump. Reach 0 is the roots alone."""
    waiting = deque(dict.fromkeys(roots))
    seen = set(waiting)
    for _ in range(reach or len(seen)):
        if not waiting:
            return
        folder = waiting.popleft()
        try:
            if not reach and "*" not in name:  # no need to list what may be a huge folder
                yield (
                    folder,
                    [path for path in [f"{folder}/{name}"] if os.path.lexists(path) and not os.path.isdir(path)],
                )
                continue
            below, files = _listing(folder, os.stat(folder).st_mtime_ns, name)
        except OSError:
            continue
        yield folder, files
        if len(seen) < reach:
            waiting.extend(each for each in below if each not in seen)
            seen.update(below)


def newest_pid() -> int:
    """The number of the process that the system started last."""
    with open("/proc/loadavg") as file:
        return int(file.read().split()[-1])


def written_since(
    start: float, first_pid: int, roots: Iterable[str], names: Naming, reach: int = FAR, pid: int = 0
) -> list[CoreFile]:
    """Oldest first, of processes that started after `first_pid`: a call may also copy or unpack an old dump.

    A dump from a session that is still going, and is not that of `pid`, is someone else's.
    """
    folders = walk([names.folder], names.name, 0) if names.folder else walk(roots, names.name, reach)
    paths = {os.path.realpath(path) for _, files in folders for path in files if not os.path.islink(path)}
    if not paths:
        return []
    from rtk.core.gdb import core_file

    found = [
        dump
        for dump in map(core_file.read, paths)
        if dump and dump.time >= start - _CLOCK_STEP and dump.owner == os.geteuid()
    ]
    own_session = _session_of(pid)
    return sorted((dump for dump in found if _is_of_call(dump, first_pid, own_session)), key=lambda dump: dump.time)


def _is_of_call(dump: CoreFile, first: int, own_session: int | None) -> bool:
    """Seen from outside a sandbox, the process numbers inside it tell nothing. A container's session is low too."""
    if dump.session != own_session:
        if dump.session <= _SANDBOX_SESSIONS:
            return True
        if _session_of(dump.session) == dump.session:
            return False
    last = newest_pid()
    return first < dump.pid <= last if first <= last else not last < dump.pid <= first  # the numbers wrap around


def _session_of(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except OSError:
        return None

"""Which running programs have which files open."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from rtk.core.paths import upward

_DELETED = " (deleted)"  # Linux adds this to the name of an open file that has lost it

Use = Literal["reads", "appends", "writes", "maps"]


class Holder(NamedTuple):
    """A process that has a file open. With `is_stale` it has an earlier file of that name, which is gone."""

    pid: int
    use: Use
    is_stale: bool = False

    def __str__(self) -> str:
        import psutil  # slow to import

        try:
            return f"{psutil.Process(self.pid).name()} (process {self.pid})"
        except psutil.Error:
            return f"process {self.pid}"


class OpenFiles:
    """As at the first question. Other users' processes, and those outside a sandbox, cannot be seen."""

    @cached_property
    def _by_path(self) -> dict[str, list[tuple[int, str]]]:
        """Each process that has the path, with the number of its descriptor, or "" for a mapping."""
        found: dict[str, list[tuple[int, str]]] = {}
        for path, pid, descriptor in _from_proc() if os.path.isdir("/proc/self/fd") else _from_psutil():
            if pid != os.getpid():
                found.setdefault(path, []).append((pid, descriptor))
        return found

    def holders(self, path: str) -> list[Holder]:
        found = [Holder(pid, _use(pid, number)) for pid, number in self._by_path.get(path, ())]
        stale = [Holder(pid, _use(pid, number), True) for pid, number in self._by_path.get(path + _DELETED, ())]
        return found + stale

    def inside(self, folder: str) -> list[str]:
        """The open files in the folder, at any depth."""
        return self._by_folder.get(folder, [])

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._by_path:
            for folder in upward(os.path.dirname(path)):
                found.setdefault(folder, []).append(path.removesuffix(_DELETED))
        return found


def _from_proc() -> Iterator[tuple[str, int, str]]:
    """psutil leaves out deleted files, and asks each file's mount for its kind, which can hang."""
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with contextlib.suppress(OSError):
            for number in os.listdir(f"/proc/{pid}/fd"):
                with contextlib.suppress(OSError):
                    yield os.readlink(f"/proc/{pid}/fd/{number}"), pid, number
            with open(f"/proc/{pid}/maps", "rb") as maps:
                mapped = {line[line.find(b"/") : -1] for line in maps if b"/" in line}
            for path in mapped:
                yield os.fsdecode(path), pid, ""


def _from_psutil() -> Iterator[tuple[str, int, str]]:
    import psutil  # slow to import

    for process in psutil.process_iter(["open_files", "exe"]):
        for file in process.info["open_files"] or ():
            yield file.path, process.pid, str(file.fd)
        if process.info["exe"]:
            yield process.info["exe"], process.pid, ""


def _use(pid: int, descriptor: str) -> Use:
    """macOS does not tell, so there every holder counts as a writer."""
    if not descriptor:
        return "maps"
    try:
        with open(f"/proc/{pid}/fdinfo/{descriptor}") as facts:
            flags = next(int(line.split()[1], 8) for line in facts if line.startswith("flags:"))
    except (OSError, StopIteration):
        return "writes"
    if flags & os.O_ACCMODE == os.O_RDONLY:
        return "reads"
    return "appends" if flags & os.O_APPEND else "writes"

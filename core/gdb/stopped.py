"""Reports on a process that is still there: one that is about to die of a signal, or one that hangs."""

from __future__ import annotations

import contextlib
import json
import os
import sysconfig
from collections.abc import Iterator, Sequence

from rtk.core import process
from rtk.core.gdb import core_dump, ptrace, snapshot, state
from rtk.core.gdb.session import Record
from rtk.core.paths import which
from rtk.core.shell.programs import basename, is_python


@contextlib.contextmanager
def _dumped(threads: Sequence[int], signal_info: bytes = b"") -> Iterator[str]:
    with snapshot.nameless_file() as file:
        snapshot.write(file, threads, signal_info)
        os.set_inheritable(file.fileno(), True)
        yield f"/proc/self/fd/{file.fileno()}"


def program_of(pid: int) -> str:
    try:
        return os.readlink(f"/proc/{pid}/exe")
    except OSError:
        return ""


def command_of(pid: int) -> str:
    try:
        with open(f"/proc/{pid}/cmdline", "rb") as file:
            return os.fsdecode(file.read(1000).replace(b"\0", b" ")).strip()
    except OSError:
        return ""


def crash(pid: int, threads: Sequence[int], signal_info: bytes, is_project: state.IsProject) -> Record:
    """Raises OSError or ValueError."""
    with _dumped(threads, signal_info) as core:
        report = core_dump.from_core(core, None, is_project)
    if is_python(basename(program_of(pid))):
        stacks = python_threads(pid, is_project)
        report["python"] = next((each["frames"] for each in stacks if each["system_id"] == threads[0]), [])
    return report


def native_threads(pid: int, is_project: state.IsProject) -> tuple[list[Record], int]:
    """The process is held only while its memory is copied. Raises OSError or ValueError."""
    with contextlib.ExitStack() as stack:
        held = ptrace.stop_threads(pid)
        try:
            core = stack.enter_context(_dumped(sorted(held)))
        finally:
            ptrace.release(held)
        return core_dump.threads_in(core, is_project)


def python_threads(source: int | str, is_project: state.IsProject) -> list[Record]:
    """Of a process or a core dump, by py-spy. None where that cannot read it."""
    spy = which("py-spy", f"{sysconfig.get_path('scripts')}:{os.environ.get('PATH', '')}") or "py-spy"
    target = ["--core", source] if isinstance(source, str) else ["--nonblocking", "--pid", str(source)]
    try:
        listed = json.loads(process.capture([spy, "dump", "--json", "--full-filenames", *target], timeout=10).output)
    except ValueError:
        return []

    def frame(found: Record) -> Record:
        path = found["filename"]
        return {
            "function": found["name"],
            "file": path,
            "line": found["line"],
            "library": "",
            "project": is_project(path),
        }

    listed.sort(key=lambda thread: thread["os_thread_id"] or 0)
    return [
        {
            "id": number,
            "system_id": thread["os_thread_id"],
            "name": thread["thread_name"] or "",
            "frames": [frame(each) for each in thread["frames"][: state.MOST_FRAMES]],
        }
        for number, thread in enumerate(listed[: state.MOST_THREADS], 1)
    ]

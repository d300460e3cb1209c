"""Turns a crashed or hung process, or the core dumps of a call, into reports."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import struct
from collections.abc import Sequence

from rtk.core import ledger
from rtk.core.gdb import core_dump, stopped, withheld
from rtk.core.gdb.causes import NULL_PAGE
from rtk.core.gdb.core_file import CoreFile
from rtk.core.gdb.elf import examine
from rtk.core.gdb.follow import is_fault
from rtk.core.gdb.session import Record
from rtk.core.gdb.state import Kind
from rtk.core.paths import inside, is_installed, project_root, working_dir
from rtk.core.shell.programs import basename, is_python
from rtk.filters.contract import Run
from rtk.filters.native import crash
from rtk.filters.shapes.stack import is_library

_MOST_EXPLAINED = 3  # each takes gdb a few tenths of a second
_FORMATS = {"crash": crash.crash, "hang": crash.hang, "hit": crash.hit, "note": crash.note}


class Reporter:
    """Writes reports to `destination`, a descriptor or a path. If `unasked`, they show no strings or buffers."""

    def __init__(self, as_json: bool, destination: int | str, unasked: bool) -> None:
        self._as_json, self._destination, self._unasked = as_json, destination, unasked
        self._run = Run(working_dir())
        self._root = project_root(self._run.cwd)
        self._crashes = 0
        self._told: set[str] = set()

    def is_project(self, path: str) -> bool:
        """An installed program's debug information names files on the machine that built it."""
        if is_library(self._run.relative(path)) or "/library/std/" in path or "/library/core/" in path:
            return False
        return self._is_own(path) and (os.path.exists(path) or not path.startswith("/") or inside(path, self._root))

    def _is_own(self, path: str) -> bool:
        return not is_installed(path, self._root)

    def tell(self, kind: Kind, report: Record, program: str = "") -> None:
        if kind in ("crash", "hang"):
            stacks = [report.get("frames", []), *(thread["frames"] for thread in report["threads"])]
            executable = examine(program) if self._is_own(program) else None
            has_lines = any(frame["project"] for stack in stacks for frame in stack)
            report["debug_info"] = has_lines or executable is None or executable.has_debug_info
            ledger.add("crash", report.get("signal", "hang"), self._run.cwd)
        if self._unasked:
            report = withheld.without_text(report)
        lines = [json.dumps({"kind": kind, **report})] if self._as_json else _FORMATS[kind](report, self._run)
        if kind == "crash" and not self._as_json:
            if (place := "\n".join(lines[1:])) in self._told:
                lines[1:] = ["at the same place as before"]
            self._told.add(place)
        with contextlib.suppress(OSError):
            self._write(("\n".join(lines) + "\n").encode(errors="replace"))

    def _write(self, data: bytes) -> None:
        if isinstance(self._destination, int):
            os.write(self._destination, data)
            return
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW
        with open(os.open(self._destination, flags, 0o600), "wb") as file:
            file.write(data)

    def note(self, text: str) -> None:
        self.tell("note", {"text": text})

    def _may_explain_another(self) -> bool:
        self._crashes += 1
        return self._crashes <= _MOST_EXPLAINED

    def finish(self) -> None:
        if self._crashes > _MOST_EXPLAINED:
            self.note(f"{self._crashes - _MOST_EXPLAINED} more crashed; only {_MOST_EXPLAINED} are explained")

    def dying(self, pid: int, threads: Sequence[int], signal_info: bytes, handled: bytes, is_root: bool) -> None:
        if not (self._may_explain_another() or is_root):
            return
        command = "" if is_root else stopped.command_of(pid)
        try:
            report = stopped.crash(pid, threads, signal_info, self.is_project)
        except (OSError, ValueError) as error:
            self._unexplained(stopped.command_of(pid), struct.unpack_from("i", signal_info)[0], str(error))
            return
        if handled and not is_fault(signal_info) and report["in_handler"]:  # raised again, as Rust's handler does
            address = struct.unpack_from("16xQ", handled)[0]
            report["address"] = hex(address)
            if address < NULL_PAGE:
                report["reading"] = "null pointer dereference"
            elif any("stack_overflow" in frame["function"] for frame in report["frames"]):
                report["reading"] = "stack overflow"
        self.tell("crash", {**report, "command": command}, stopped.program_of(pid))

    def dumped(self, dump: CoreFile) -> None:
        if not self._may_explain_another():
            return
        try:
            if not os.path.exists(dump.program) or os.path.getmtime(dump.program) > dump.time:
                raise ValueError("its program has changed since")
            report = core_dump.from_core(dump.path, None, self.is_project)
        except ValueError as error:
            self._unexplained(dump.command, dump.signal, str(error))
            return
        if is_python(basename(dump.program)):
            stacks = stopped.python_threads(dump.path, self.is_project)
            crashed = [each for each in stacks if each["system_id"] == dump.pid or len(stacks) == 1]
            report["python"] = crashed[0]["frames"] if crashed else []
        self.tell("crash", {**report, "command": dump.command}, dump.program)
        if dump.is_cut:
            self.note(
                "the dump was too large to keep whole; for callers and values, put `rtk gdb --` before the command"
            )

    def _unexplained(self, command: str, number: int, cause: str) -> None:
        if self._unasked:
            command = withheld.program_alone(command)
        self.note(f"`{command[:80]}` crashed with {signal.Signals(number).name}; no place is known, as {cause}")

    def hung(self, pids: Sequence[int], seconds: float | None, root: int = 0) -> int:
        """Of a tree, those that run the project's code, the youngest first. Returns how many were reported."""
        programs = {pid: program for pid in reversed(pids) if (program := stopped.program_of(pid))}
        own = [pid for pid, program in programs.items() if is_python(basename(program)) or self._is_own(program)]
        reported = 0
        for pid in (own or [pid for pid in programs if pid == root])[:_MOST_EXPLAINED]:
            if report := self._standing(pid, programs[pid]):
                command = "" if pid == root and seconds else stopped.command_of(pid)
                self.tell("hang", {"seconds": seconds, "command": command, **report}, programs[pid])
                reported += 1
        return reported

    def _standing(self, pid: int, program: str) -> Record | None:
        python = stopped.python_threads(pid, self.is_project) if is_python(basename(program)) else []
        report = {"threads": python, "more_threads": 0}
        if python and not self._has_own_library(pid):
            return report
        try:
            threads, more = stopped.native_threads(pid, self.is_project)
        except (OSError, ValueError):
            return report if python else None
        if not python:
            return {"threads": threads, "more_threads": more}
        own = [thread for thread in threads if any(frame["project"] for frame in thread["frames"][:10])]
        return report | ({"native": {"threads": own, "more_threads": 0}} if own else {})

    def _has_own_library(self, pid: int) -> bool:
        import psutil

        try:
            paths = [each.path for each in psutil.Process(pid).memory_maps()]
        except psutil.Error:
            return False
        return any(".so" in path and inside(path, self._root) and self._is_own(path) for path in paths)

"""A conversation with gdb over its machine interface."""

from __future__ import annotations

import contextlib
import os
import select
import time
from typing import Any

from pygdbmi.gdbmiparser import parse_response

from rtk.core import process

Record = dict[str, Any]

_SETTINGS = (
    "confirm off", "debuginfod enabled off", "auto-load off", "disable-randomization off", "mi-async on",
    "may-call-functions off", "print elements 48", "print repeats 4", "print max-depth 2", "print symbol off",
    "print frame-arguments none", "print entry-values no", "libthread-db-search-path /nonexistent",
    "debug-file-directory /nonexistent",  # the C library's debug information takes longer to load than all the rest
)  # fmt: skip
_PATIENCE = 30.0


class GdbGone(Exception):
    pass


def c_string(text: str) -> str:
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in os.fsencode(text)) + '"'


class Session:
    def __init__(self) -> None:
        settings = [word for setting in _SETTINGS for word in ("-iex", f"set {setting}")]
        settings += ["-iex", "maintenance set internal-error corefile no"]
        env = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
        self._gdb = process.start(
            ["gdb", "-nx", "-q", "--interpreter=mi3", *settings],
            env=env | {"SHELL": "/bin/sh", "LC_ALL": "C.UTF-8"},
            stdin=process.PIPE,
            stdout=process.PIPE,
            stderr=process.DEVNULL,
            process_group=0,  # a signal to our group is for the program; gdb ends when its input does
        )
        assert self._gdb.stdin and self._gdb.stdout
        self._input, self._output = self._gdb.stdin.fileno(), self._gdb.stdout.fileno()
        self._unread = b""
        self._events: list[Record] = []
        self.console = ""
        self.error = ""

    def _next(self, deadline: float | None, wakeup: int | None = None) -> Record | None:
        while b"\n" not in self._unread:
            timeout = None if deadline is None else max(0, deadline - time.monotonic())
            ready = select.select([self._output, *([] if wakeup is None else [wakeup])], [], [], timeout)[0]
            if self._output not in ready:
                for descriptor in ready:
                    os.read(descriptor, 512)
                return None
            if not (data := os.read(self._output, 1 << 16)):
                raise GdbGone
            self._unread += data
        line, _, self._unread = self._unread.partition(b"\n")
        text = line.decode(errors="replace")
        try:
            record: Record = parse_response(text)
        except ValueError:  # pygdbmi refuses octal escapes that are not UTF-8
            record = parse_response(text.replace("\\2", "?2").replace("\\3", "?3"))
        return record

    def ask(self, command: str) -> Record:
        """The result's fields. After an error there are none, and `error` has gdb's words."""
        self.console = self.error = ""
        try:
            os.write(self._input, os.fsencode(command) + b"\n")
        except OSError:
            raise GdbGone from None
        deadline = time.monotonic() + _PATIENCE
        while record := self._next(deadline):
            if record["type"] == "notify":
                self._events.append(record)
            elif record["type"] == "console":
                self.console += record["payload"]
            elif record["type"] == "result":
                if record["message"] != "error":
                    return record["payload"] or {}
                self.error = record["payload"]["msg"]
                return {}
        raise GdbGone

    def console_command(self, command: str) -> str:
        self.ask(f"-interpreter-exec console {c_string(command)}")
        return self.console

    def load_program(self, path: str) -> None:
        """This command takes no C string: it knows quotes and backslashes, but no octal escapes."""
        escaped = path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "?")
        self.ask(f'-file-exec-and-symbols "{escaped}"')

    def value(self, expression: str, where: str = "") -> str:
        return str(self.ask(f"-data-evaluate-expression {where} {c_string(expression)}").get("value", ""))

    def memory(self, address: int, size: int) -> bytes:
        blocks = self.ask(f"-data-read-memory-bytes {address} {size}").get("memory", [])
        return bytes.fromhex(blocks[0]["contents"]) if blocks and int(blocks[0]["begin"], 16) == address else b""

    def event(self, deadline: float | None, wakeup: int) -> Record | None:
        """None at the deadline, or when `wakeup` became readable."""
        while not self._events:
            if (record := self._next(deadline, wakeup)) is None:
                return None
            if record["type"] == "notify":
                self._events.append(record)
        return self._events.pop(0)

    def close(self) -> None:
        """The kernel ends a program that gdb started when gdb ends."""
        with contextlib.suppress(OSError):
            self._gdb.kill()
        self._gdb.wait()

"""The few calls of Linux's ptrace that following a program needs."""

from __future__ import annotations

import ctypes
import errno
import os
import signal
import struct
import time
from enum import IntEnum

ALL_THREADS = 0x40000000  # __WALL, for waitpid
_MACHINE = os.uname().machine
_STACK_POINTER = {"x86_64": 19, "aarch64": 31, "riscv64": 2}.get(_MACHINE)
_RESULT, _CALL, _CLOSE, _RESTART = 10, 15, 3, -514  # rax, orig_rax, SYS_close and ERESTARTNOHAND on x86-64
_GENERAL_REGISTERS = 1
_PATIENCE = 1.0

_libc = ctypes.CDLL(None)


class Request(IntEnum):
    CONTINUE = 7
    DETACH = 17
    GET_SIGINFO = 0x4202
    GET_REGISTERS = 0x4204
    SET_REGISTERS = 0x4205
    SEIZE = 0x4206
    INTERRUPT = 0x4207
    LISTEN = 0x4208


class Event(IntEnum):
    SIGNAL = 0
    EXEC = 4
    STOP = 128


FOLLOW_CHILDREN = 0x1E  # PTRACE_O_TRACEFORK, VFORK, CLONE and EXEC


def call(request: Request, thread: int, data: int = 0, address: int = 0) -> bool:
    """False is ordinary: a thread can be killed at any time."""
    return bool(_libc.ptrace(request, thread, ctypes.c_void_p(address), ctypes.c_void_p(data)) == 0)


def tie_to_parent() -> None:
    """This process ends with its parent, and under Yama the parent's py-spy may read it."""
    _libc.prctl(1, ctypes.c_ulong(signal.SIGKILL), 0, 0, 0)  # PR_SET_PDEATHSIG
    _libc.prctl(0x59616D61, ctypes.c_ulong(os.getppid()), 0, 0, 0)  # PR_SET_PTRACER


def adopt_orphans() -> None:
    _libc.prctl(36, ctypes.c_ulong(1), 0, 0, 0)  # PR_SET_CHILD_SUBREAPER


def signal_info(thread: int) -> bytes:
    info = ctypes.create_string_buffer(128)
    call(Request.GET_SIGINFO, thread, ctypes.addressof(info))
    return info.raw


def _transfer(request: Request, thread: int, data: bytes) -> bytes:
    buffer = ctypes.create_string_buffer(data, len(data))
    vector = (ctypes.c_size_t * 2)(ctypes.addressof(buffer), len(data))
    return buffer.raw[: vector[1]] if call(request, thread, ctypes.addressof(vector), _GENERAL_REGISTERS) else b""


def registers(thread: int) -> bytes:
    """Empty unless the thread is stopped."""
    return _transfer(Request.GET_REGISTERS, thread, bytes(512))


def stack_pointer(saved: bytes) -> int:
    return 0 if _STACK_POINTER is None else int.from_bytes(saved[_STACK_POINTER * 8 :][:8], "little")


def restart_interrupted_call(thread: int) -> None:
    """A tracer's stop makes `epoll_wait` and its kind fail with EINTR, where an untraced program would wait on."""
    if _MACHINE == "x86_64" and len(saved := registers(thread)) == 27 * 8:
        values = list(struct.unpack("27q", saved))
        if values[_RESULT] == -errno.EINTR and values[_CALL] >= 0 and values[_CALL] != _CLOSE:
            values[_RESULT] = _RESTART
            _transfer(Request.SET_REGISTERS, thread, struct.pack("27q", *values))


def status_field(thread: int, name: str) -> str:
    try:
        with open(f"/proc/{thread}/status", errors="replace") as status:
            return status.read().partition(f"\n{name}:")[2].partition("\n")[0].strip() or "0"
    except OSError:
        return "0"


def has_signal(thread: int, field: str, number: int) -> bool:
    return bool(int(status_field(thread, field), 16) >> (number - 1) & 1)


def stop_threads(pid: int, but: int = 0) -> dict[int, int]:
    """Trace and stop a process's threads. Returns the wait status of each, for the caller to resume it by."""
    try:
        threads = [int(name) for name in os.listdir(f"/proc/{pid}/task") if int(name) != but]
    except OSError:
        return {}
    for thread in threads:
        call(Request.SEIZE, thread)  # fails for one that we trace already
    running = {thread for thread in threads if call(Request.INTERRUPT, thread)}
    stopped: dict[int, int] = {}
    deadline = time.monotonic() + _PATIENCE
    while running and time.monotonic() < deadline:  # a leader that has ended, or a wait for a disk, never stops
        for thread in list(running):
            try:
                found, status = os.waitpid(thread, os.WNOHANG | ALL_THREADS)
            except ChildProcessError:
                running.remove(thread)
                continue
            if found:
                running.remove(thread)
                stopped[thread] = status
        time.sleep(0.001)
    return stopped


def release(stopped: dict[int, int]) -> None:
    for thread, status in stopped.items():
        if os.WIFSTOPPED(status):
            restart_interrupted_call(thread)
            call(Request.DETACH, thread, os.WSTOPSIG(status) if status >> 16 == Event.SIGNAL else 0)

"""One run of a program and all that it starts, traced only to see a fatal signal coming.

Run by gdb, a program would not be our child: gdb loses the status of one that exits amid its threads, takes tenths of
a second for each process, and cannot let go of a sanitizer. So gdb starts only when there is something to explain.
"""

from __future__ import annotations

import os
import select
import signal
import struct
import time

from rtk.core.gdb import ptrace
from rtk.core.gdb.elf import examine
from rtk.core.gdb.ptrace import Event, Request
from rtk.core.handover import become
from rtk.core.relay import Relay, descendants, signal_tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

TIMED_OUT = 124
CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGABRT, signal.SIGSYS, signal.SIGTRAP)
_IGNORED_BY_DEFAULT = (signal.SIGCHLD, signal.SIGURG, signal.SIGWINCH, signal.SIGCONT)


class Follower:
    """on_crash gets the process, its threads with the faulting one first, the signal's information, and that of the
    fault which the thread handled last. on_hang gets the processes, just before they are killed."""

    def __init__(
        self, on_crash: Callable[[int, Sequence[int], bytes, bytes], None], on_hang: Callable[[Sequence[int]], None]
    ) -> None:
        self._on_crash, self._on_hang = on_crash, on_hang
        self._status: int | None = None
        self._handled: dict[int, bytes] = {}
        self._dying: set[int] = set()

    def run(self, argv: list[str], timeout: float | None) -> int:
        """The program's status. Where ptrace is denied it simply runs."""
        hold, release = os.pipe()
        self.pid = os.fork()
        if not self.pid:
            os.close(release)
            _become_when_released(argv, hold)
        ptrace.call(Request.SEIZE, self.pid, ptrace.FOLLOW_CHILDREN)
        with Relay() as relay:
            os.write(release, b".")
            deadline = time.monotonic() + timeout if timeout else None
            while self._status is None:
                relay.pass_on(self.pid)
                left = None if deadline is None else deadline - time.monotonic()
                if left is not None and left <= 0:
                    self._on_hang([self.pid, *descendants(self.pid)])
                    signal_tree(self.pid, signal.SIGKILL)
                    return TIMED_OUT
                thread, status = os.waitpid(-1, os.WNOHANG | ptrace.ALL_THREADS)
                if thread:
                    self._changed(thread, status)
                elif select.select([relay.wakeup], [], [], left)[0]:
                    os.read(relay.wakeup, 4096)
        return self._status

    def _changed(self, thread: int, status: int) -> None:
        if not os.WIFSTOPPED(status):
            self._handled.pop(thread, None)
            self._dying.discard(thread)
            if thread == self.pid:
                self._status = os.waitstatus_to_exitcode(status)
            return
        event, number = status >> 16, os.WSTOPSIG(status)
        if event == Event.SIGNAL:
            self._signalled(thread, number)
        elif event == Event.EXEC and not _bears_tracing(thread):
            ptrace.call(Request.DETACH, thread)
        else:  # a stop by job control must last until SIGCONT
            ptrace.call(
                Request.LISTEN if event == Event.STOP and number != signal.SIGTRAP else Request.CONTINUE, thread
            )

    def _signalled(self, thread: int, number: int) -> None:
        others: dict[int, int] = {}
        if ptrace.has_signal(thread, "SigCgt", number):
            if number in (signal.SIGSEGV, signal.SIGBUS) and is_fault(info := ptrace.signal_info(thread)):
                self._handled[thread] = info
        elif number in _IGNORED_BY_DEFAULT or ptrace.has_signal(thread, "SigIgn", number):
            ptrace.restart_interrupted_call(thread)  # untraced, it would not even have been woken
        elif number in CRASHES and (pid := int(ptrace.status_field(thread, "Tgid"))) not in self._dying:
            self._dying.add(pid)
            others = ptrace.stop_threads(pid, but=thread)
            self._on_crash(pid, [thread, *sorted(others)], ptrace.signal_info(thread), self._handled.get(thread, b""))
        ptrace.call(Request.CONTINUE, thread, number)
        for other, status in others.items():
            if not os.WIFSTOPPED(status):  # the rest die where they stand
                self._changed(other, status)


def is_fault(signal_info: bytes) -> bool:
    """As opposed to a signal that was sent."""
    return bool(0 < struct.unpack_from("8xi", signal_info)[0] < 128)


def _become_when_released(argv: list[str], hold: int) -> None:
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    ptrace.tie_to_parent()
    if os.read(hold, 1):
        become(argv)
    os._exit(1)


def _bears_tracing(pid: int) -> bool:
    try:
        with open(f"/proc/{pid}/environ", "rb") as file:
            preloaded = (b"\0" + file.read()).partition(b"\0LD_PRELOAD=")[2].partition(b"\0")[0]
    except OSError:
        return False
    executable = examine(f"/proc/{pid}/exe")
    return executable is not None and executable.traceable and b"san" not in preloaded

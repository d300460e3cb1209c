"""Passing signals on to a tool's process tree, unless it has had them already."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import time

_RELAYED = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2)
_SENDER_NEEDS = 0.03  # seconds, for one that signals a tree process by process
_ANSWER_WITHIN = 1.0


class _Canary:
    """An idle `cat` in our process group. No system call tells if a signal was for the group, but this dies of it."""

    def __init__(self) -> None:
        its_input, self._input = os.pipe()
        self._output, its_output = os.pipe()
        streams = [(os.POSIX_SPAWN_DUP2, its_input, 0), (os.POSIX_SPAWN_DUP2, its_output, 1), (os.POSIX_SPAWN_CLOSE, 2)]
        try:
            self._pid = os.posix_spawn("/bin/cat", ["cat"], {}, file_actions=streams)
        finally:
            os.close(its_input)
            os.close(its_output)
        with contextlib.suppress(OSError, AttributeError):  # macOS has no prlimit
            import resource

            resource.prlimit(self._pid, resource.RLIMIT_CORE, (0, 0))

    def has_died(self) -> bool:
        try:
            os.write(self._input, b".")
        except BrokenPipeError:
            return True
        return bool(select.select([self._output], [], [], _ANSWER_WITHIN)[0]) and not os.read(self._output, 1)

    def close(self) -> None:
        os.close(self._input)
        os.close(self._output)
        with contextlib.suppress(OSError):
            if os.waitpid(self._pid, os.WNOHANG)[0] == 0:
                os.kill(self._pid, signal.SIGKILL)
                os.waitpid(self._pid, 0)


class Relay:
    """Catches signals from now on. `wakeup` becomes readable when one arrives or a child ends.

    Enter it as a context once the tool has started: a signal to the whole group is then not passed on.
    """

    def __init__(self) -> None:
        self.caught: list[int] = []
        self._canary: _Canary | None = None
        self.wakeup, writer = os.pipe()
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda number, frame: None)
        for number in _RELAYED:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup, which the tool must inherit
                signal.signal(number, lambda number, frame: self.caught.append(number))

    def __enter__(self) -> Relay:
        with contextlib.suppress(OSError):
            self._canary = _Canary()
        return self

    def __exit__(self, *error: object) -> None:
        if self._canary:
            self._canary.close()
        self._canary = None

    def pass_on(self, pid: int) -> None:
        if not self.caught:
            return
        time.sleep(_SENDER_NEEDS)
        to_group = self._canary is not None and self._canary.has_died()
        numbers = dict.fromkeys(self.caught.pop(0) for _ in range(len(self.caught)))
        if to_group:
            self.__exit__()
            self.__enter__()
        for number in () if to_group and not _left_our_group(pid) else numbers:
            if not (number in (signal.SIGINT, signal.SIGQUIT) and not self._canary and _in_foreground()):
                signal_tree(pid, number)


def _left_our_group(pid: int) -> bool:
    """In our place, as the group's leader, a tool such as `timeout` would have stayed in it."""
    try:
        return os.getpgrp() == os.getpid() != os.getpgid(pid)
    except OSError:
        return False


def _in_foreground() -> bool:
    """Ctrl-C goes to the whole foreground group, and a second one often means "stop cleaning up"."""
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False


def descendants(pid: int) -> list[int]:
    """None where a sandbox hides the list of processes."""
    try:
        import psutil  # needed only now

        return [child.pid for child in psutil.Process(pid).children(recursive=True)]
    except Exception:  # without /proc, psutil fails in several ways, from its import on
        return []


def signal_tree(pid: int, number: int) -> None:
    for each in [pid, *descendants(pid)]:
        with contextlib.suppress(OSError):
            os.kill(each, number)

"""One run of a program under gdb itself, which breakpoints need."""

from __future__ import annotations

import contextlib
import fcntl
import marshal
import os
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from rtk.core.gdb import ptrace, state
from rtk.core.gdb.causes import Fault
from rtk.core.gdb.follow import CRASHES, TIMED_OUT
from rtk.core.gdb.session import GdbGone, Record, Session, c_string
from rtk.core.gdb.snapshot import nameless_file
from rtk.core.relay import Relay, signal_tree
from rtk.core.shell.words import join

_CRASHES = [number.name for number in CRASHES]
_MOST_HANDLED = 50  # a program that handles its faults this often does so on purpose, and each stop is slow


@dataclass
class Options:
    breaks: list[str] = field(default_factory=list)
    prints: list[str] = field(default_factory=list)
    hits: int = 20
    timeout: float | None = None


class Watch:
    """`tell` gets each report as it arises."""

    def __init__(
        self, options: Options, is_project: state.IsProject, tell: Callable[[state.Kind, Record], None]
    ) -> None:
        self._options, self._is_project, self._tell = options, is_project, tell
        self._pid = 0
        self._hits: dict[str, int] = {}
        self._locations: dict[str, str] = {}
        self._handled: list[Fault] = []
        self._crash: Record | None = None
        self._expired = False

    def run(self, path: str, argv: list[str]) -> int | None:
        """The program's status, or None if it never started under gdb."""
        self._path = os.path.abspath(path)
        ignored = [
            int(n) for n in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP) if signal.getsignal(n) == signal.SIG_IGN
        ]
        try:
            description = nameless_file()
        except OSError:
            return None
        streams = [_inheritable_copy(number) for number in range(3)]
        listen, started = os.pipe()
        with description:
            description.write(marshal.dumps((path, argv, dict(os.environb), streams, os.getpgrp(), ignored)))
            description.seek(0)
            given = [_inheritable_copy(description.fileno()), _inheritable_copy(started)]
        os.close(started)
        self._relay = Relay()
        ptrace.adopt_orphans()
        try:
            self._session = Session()
        except OSError:
            return None
        finally:
            for descriptor in given + streams:
                with contextlib.suppress(OSError):
                    os.close(descriptor)
        status = None
        try:
            with self._relay:
                status = self._drive(given)
        except GdbGone:
            self._session.close()
            status = self._status_of_orphan()
        finally:
            self._session.close()
        os.set_blocking(listen, False)
        with contextlib.suppress(BlockingIOError):
            if os.read(listen, 2) == b"+":
                return 1 if status is None else status
        return -self._relay.caught[0] if self._relay.caught else None

    def _status_of_orphan(self) -> int:
        """gdb 13 dies of an internal error if a program exits while it starts a thread. The program is then ours."""
        with contextlib.suppress(ChildProcessError):
            if self._pid:
                return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        return -signal.SIGKILL

    def _drive(self, given: list[int]) -> int | None:
        session, options = self._session, self._options
        launcher = os.path.join(os.path.dirname(__file__), "launch.py")
        session.console_command("set exec-wrapper " + join([sys.executable, "-I", "-S", launcher, *map(str, given)]))
        session.console_command("handle all SIGINT nostop noprint pass")
        session.console_command(f"handle {' '.join(_CRASHES[:-1])} stop print pass")
        session.load_program(self._path)
        for location in options.breaks:
            if point := session.ask(f"-break-insert -f -- {c_string(location)}").get("bkpt"):
                self._locations[point["number"]] = location
            else:
                self._tell("note", {"text": f"--break {location}: {session.error}"})
        if options.timeout:
            session.console_command("handle SIGSTOP stop print pass")
        session.ask("-exec-run")
        if session.error:
            return None
        status = self._wait(time.monotonic() + options.timeout if options.timeout else None)
        for number in self._locations.keys() - self._hits.keys():
            pending = "pending" in str(session.ask(f"-break-info {number}"))
            self._tell(
                "note",
                {"text": f"--break {self._locations[number]}: " + ("no such location" if pending else "never reached")},
            )
        return status

    def _wait(self, deadline: float | None) -> int:
        while True:
            if self._pid:
                self._relay.pass_on(self._pid)
            if deadline is not None and time.monotonic() >= deadline and self._pid:
                deadline, self._expired = None, True
                with contextlib.suppress(ProcessLookupError):
                    os.kill(self._pid, signal.SIGSTOP)
            event = self._session.event(deadline, self._relay.wakeup)
            if event and event["message"] == "thread-group-started":
                self._pid = int(event["payload"]["pid"])
            elif event and event["message"] == "stopped" and (status := self._stopped(event["payload"])) is not None:
                return status

    def _stopped(self, stop: Record) -> int | None:
        reason, name = stop.get("reason", ""), stop.get("signal-name", "")
        if reason == "exited-signalled":
            if self._crash and self._crash["signal"] == name:
                self._tell("crash", self._crash)
            return -_signal_number(name)
        if reason.startswith("exited"):
            return int(stop.get("exit-code", "0"), 8)
        if self._expired and name == "SIGSTOP":
            threads, more = state.threads(self._session, self._is_project)
            self._tell("hang", {"seconds": self._options.timeout, "threads": threads, "more_threads": more})
            signal_tree(self._pid, signal.SIGKILL)
            return TIMED_OUT
        if reason == "breakpoint-hit":
            self._hit(stop)
        elif name in _CRASHES:
            self._faulted(name, stop["thread-id"])
        if name == "SIGTRAP":  # gdb takes it for its own, and would not deliver it
            self._session.console_command("signal SIGTRAP &")
        else:
            self._session.ask("-exec-continue")
        return None

    def _faulted(self, name: str, thread: str) -> None:
        fault = Fault(self._session, name)
        if (
            ptrace.has_signal(self._pid, "SigCgt", _signal_number(name)) and name != "SIGABRT"
        ):  # abort() ends the program even after a handler
            self._handled.append(fault)
            if len(self._handled) > _MOST_HANDLED and name != "SIGTRAP":
                self._session.console_command(f"handle {name} nostop noprint pass")
            return
        if self._handled and fault.address is None:  # a handler has raised it again, as Rust's does
            stack = state.frames(self._session, thread, self._is_project, 20)
            if any("signal handler" in frame["function"] for frame in stack):
                fault.address, fault.overflow = self._handled[-1].address, self._handled[-1].overflow
        self._crash = state.crash(self._session, thread, fault, self._is_project)

    def _hit(self, stop: Record) -> None:
        number, frame = stop["bkptno"], stop["frame"]
        self._hits[number] = count = self._hits.get(number, 0) + 1
        values = {}
        for expression in self._options.prints:
            value = self._session.value(expression) or f"<{self._session.error}>"
            values[expression] = state.shortened(value, 200)
        place = {
            "function": frame.get("func", "??"),
            "file": frame.get("fullname", ""),
            "line": int(frame.get("line", 0)),
        }
        self._tell("hit", {"hit": count, **place, "values": values})
        if count >= self._options.hits:
            self._session.ask(f"-break-delete {number}")
            self._tell("note", {"text": f"--break {self._locations[number]}: no more after {count} hits; see --hits"})


def _signal_number(name: str) -> int:
    return int(name[3:]) if name[3:].isdigit() else int(signal.Signals[name])


def _inheritable_copy(descriptor: int) -> int:
    try:
        return fcntl.fcntl(descriptor, fcntl.F_DUPFD, 100)
    except OSError:
        return -1

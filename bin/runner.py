"""Runs a tool once and condenses what it prints, without holding anything back for long."""

from __future__ import annotations

import errno
import os
import select
import time

from rtk.core import calls, current_call, ledger, process, tokens
from rtk.core.clients import DEFAULT, profile, running
from rtk.core.handover import cannot_start, note_run, say
from rtk.core.paths import project_root, working_dir
from rtk.core.recall import Entry
from rtk.core.relay import Relay
from rtk.filters.channel import Channel
from rtk.filters.contract import Filter, Run
from rtk.hooks.output import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from subprocess import Popen

    from rtk.filters.shapes.results import Result

HOLD = 1.0
"""Seconds that output may wait to be grouped."""
_GRACE = 0.6  # more seconds for a stretch that is being read just then
_HEARTBEAT = 60.0  # Gemini CLI ends a command that prints nothing for five minutes
_CHUNK = 1 << 16
_LEFT_IN_PIPE = 1 << 20  # the most that a pipe holds; more must come from a background job


class Pump:
    """Moves bytes from the tool's pipes, through a channel each, to our own streams."""

    def __init__(self, chosen: Filter, sources: dict[int, int], relay: Relay, child: Popen[bytes] | None) -> None:
        self.entry = Entry()
        self.run = Run(working_dir(), self.entry.keep, _git_ignored)
        self.client = limits.as_set(profile(running()), os.environ, project_root(self.run.cwd))
        self.run.limit, self.run.success_limit = self.client.limit_for(1), self.client.limit
        if not self.client.name:  # any client may be reading
            self.run.limit = DEFAULT.limit_for(1)
        self.write_error: OSError | None = None
        self.bare, self.shown = tokens.Sample(), tokens.Sample()
        self._targets = dict(sources)
        self._open = set(sources)
        self._relay, self._child = relay, child
        self._due: float | None = None
        self._last_write = time.monotonic()
        self._last_read = b""
        self._after_exit = 0
        self._ended = False
        self._channels = {source: self._channel(chosen, source) for source in sources}

    def _channel(self, chosen: Filter, source: int) -> Channel:
        return Channel(chosen, self.run, lambda data: self._write(source, data), lambda: self._more(source))

    def drain(self) -> int:
        """Pump until the tool has ended, and return its status."""
        channels = self._channels.values()
        while not self._ended or any(channel.behind for channel in channels):
            if self._relay.caught:
                self._interrupt()
            if not any(channel.behind for channel in channels):
                self._read(self._due)
                self._gather()
            for channel in channels:
                channel.advance()
            overdue = self._due is not None and time.monotonic() >= self._due and not self._ended
            if overdue or any(channel.full for channel in channels):
                self._release(overdue)
        status = self._child.wait() if self._child else 0
        if self.run.status is None:
            self.run.status = status
            for channel in channels:
                channel.finish()
        self._leave_to_background_jobs()
        self.entry.close(any(channel.changed for channel in channels))
        return status

    def _gather(self) -> None:
        """Output is held for a while anyway. Meanwhile it may end, and then it is known whether all of it fits."""
        while self._due and self.run.text_fits and self.run.status is None and time.monotonic() < self._due:
            if self._ended or self._relay.caught or any(channel.full for channel in self._channels.values()):
                break
            self._read(self._due)
        if self._ended and not (self._child and self._child.poll()):
            self.run.limit = self.run.success_limit

    def _more(self, source: int) -> bool:
        if self._ended or self._relay.caught or self.run.status is not None or source not in self._open:
            return False
        if any(channel.full for channel in self._channels.values()):
            return False
        deadline = (self._due or time.monotonic()) + _GRACE
        return self._read(deadline) or time.monotonic() < deadline

    def _read(self, deadline: float | None) -> bool:
        """Wait for output, a signal or the deadline. True if there was output."""
        exited = self._child.poll() is not None if self._child else not self._open
        timeout = 0 if exited else None if deadline is None else max(0, deadline - time.monotonic())
        ready = select.select([self._relay.wakeup, *self._open], [], [], timeout)[0]
        if self._relay.wakeup in ready:
            os.read(self._relay.wakeup, 512)
            ready.remove(self._relay.wakeup)
        self._ended = exited and (not ready or self._after_exit > _LEFT_IN_PIPE)
        for source in ready:
            if not (data := os.read(source, _CHUNK)):
                self._open.discard(source)
                self._channels[source].end_of_input()
                continue
            if exited:
                self._after_exit += len(data)
            self._due = self._due or time.monotonic() + HOLD
            self._last_read = data
            self.run.size += len(data)
            self.entry.add_bare(data)
            self.bare.add(data)
            self._channels[source].feed(data)
        return bool(ready)

    def _release(self, overdue: bool) -> None:
        for channel in self._channels.values():
            channel.release(overdue)
        if any(channel.behind for channel in self._channels.values()):
            self._due = time.monotonic() + _GRACE / 2
        elif overdue:
            self._due = None
        if time.monotonic() - self._last_write > _HEARTBEAT and self._last_read.strip():
            self._write(max(self._targets, key=self._targets.__getitem__), _last_line(self._last_read))

    def _interrupt(self) -> None:
        """Print what is held before passing the signal on: the client kills us a moment later."""
        if self.run.status is None:
            self.run.status = -self._relay.caught[0]
            self._read(0)
            for channel in self._channels.values():
                channel.finish(interrupted=True)
        if self._child is None:
            self._relay.caught.clear()
            self._open.clear()
        else:
            self._relay.pass_on(self._child.pid)

    def _write(self, source: int, data: bytes) -> None:
        self.shown.add(data)
        view = memoryview(data)
        while view and source in self._targets:
            self._last_write = time.monotonic()
            try:
                view = view[os.write(self._targets[source], view) :]
            except BlockingIOError:
                select.select([], [self._targets[source]], [])
            except OSError as error:  # closing our end gives the tool the same broken pipe
                self.write_error = error
                del self._targets[source]
                self._open.discard(source)
                os.dup2(os.open(os.devnull, os.O_RDONLY), source)

    def _leave_to_background_jobs(self) -> None:
        """A job that outlives the tool still writes to the pipe, and must not die of its closing."""
        for source in self._open:
            for cat in ("/bin/cat", "cat"):
                try:
                    _keep_alive.append(process.start([cat], stdin=source, stdout=self._targets[source]))
                    break
                except OSError:
                    continue


_keep_alive: list[object] = []  # plumbum waits for a process whose handle is dropped


def _last_line(data: bytes) -> bytes:
    return data.strip().rpartition(b"\n")[2][-200:] + b"\n"


def _git_ignored(paths: Sequence[str]) -> set[str]:
    names = b"".join(os.fsencode(path) + b"\0" for path in paths)
    answer = process.capture(["git", "check-ignore", "-z", "--stdin"], names, timeout=5)
    return set(map(os.fsdecode, answer.output.split(b"\0"))) - {""}


def _stderr_route() -> int | None:
    """One pipe keeps the order of two streams that end in one place. Otherwise each stays itself."""
    errors = os.fstat(2)
    if os.path.samestat(errors, os.fstat(1)):
        return process.STDOUT
    return None if os.path.samestat(errors, os.stat(os.devnull)) else process.PIPE


def run(argv: list[str], chosen: Filter, name: str) -> int:
    """The tool's status, negative for death by a signal. `name` is for the ledger."""
    relay = Relay()
    try:
        child = process.start(argv, stdout=process.PIPE, stderr=_stderr_route())
    except OSError as error:
        return cannot_start(argv[0], error)
    note_run()
    sources = {pipe.fileno(): target for pipe, target in ((child.stdout, 1), (child.stderr, 2)) if pipe}
    with relay:
        return _finish(Pump(chosen, sources, relay, child), name)


def run_on_input(chosen: Filter) -> int:
    note_run()
    return _finish(Pump(chosen, {0: 1}, Relay(), None), "pipe")


def _finish(pump: Pump, name: str) -> int:
    status = pump.drain()
    bare, shown = (sample.tokens(status, pump.client) for sample in (pump.bare, pump.shown))
    if ledger.reaches_model():
        ledger.add("run", name, pump.run.cwd, bare=bare, shown=shown, key=pump.entry.key, fallback=pump.run.fell_back)
    _tell_of_tests(pump.run.tests, status)
    if pump.write_error and pump.write_error.errno != errno.EPIPE:
        say(f"write error: {pump.write_error.strerror}")
        return status or 1
    return status


def _tell_of_tests(results: list[Result], status: int) -> None:
    """Where a wrapper condenses a test run, the hook after the call can no longer parse it for the history."""
    if not results or not (call_id := current_call.given_id()):
        return
    counts = (count for result in results for count in (result.totals or {}).items())
    totals = ",".join(f"{name.replace(' ', '_')}={number}" for name, number in counts)
    calls.tell(call_id, f"tests:{status}:{totals}", os.environ)

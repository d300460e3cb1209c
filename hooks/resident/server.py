"""The resident: it answers the shims over loopback, and never starts a program of the user's or the project's."""

from __future__ import annotations

import contextlib
import gc
import hmac
import os
import socket
import struct
import sys
import threading
import time
from importlib import import_module

from rtk.core.cache import stamp
from rtk.core.clients import CLIENTS
from rtk.core.config import Config
from rtk.core.files import write_atomically
from rtk.core.paths import which
from rtk.hooks import before, route
from rtk.hooks.answer import answer, run_deferred
from rtk.hooks.call import Caller, NeedsEnvironment
from rtk.hooks.resident.code_watch import CodeWatch
from rtk.hooks.resident.control import LOCK_DESCRIPTOR, address, address_file, disown

_SECRET_LENGTH = 32
_MOST_THREADS = 128
_MOST_REQUEST = 2 << 20
_CHUNK = 1 << 16
_PATIENCE = 2  # seconds
_ASK_THE_FALLBACK = b"-\n"


class Resident:
    def __init__(self, executable: str) -> None:
        self._executable = stamp(executable)
        self._secret, self._answer = (os.urandom(_SECRET_LENGTH // 2).hex().encode() for _ in range(2))
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit these
        for limit in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            self._listener.setsockopt(socket.SOL_SOCKET, limit, struct.pack("ll", _PATIENCE, 0))
        self._last_call = time.monotonic()
        self._count = threading.Lock()
        self._threads = self._waiting = 0
        self._retired = threading.Event()
        for client in CLIENTS.values():
            import_module(client.adapter)
            if client.rewrites:
                import_module(f"rtk.hooks.clients.{client.name}.judge")
            for style in route.HOOK_STYLES:
                before.stages_of(route.for_client(style, client))
        import_module("psutil")
        self._code = CodeWatch()

    def run(self) -> None:
        port = self._listener.getsockname()[1]
        gc.freeze()
        gc.disable()  # a collection would stall a call, so it happens between them
        self._add_thread()
        write_atomically(
            address_file(), b"%d %s %s %d\n" % (port, self._secret, self._answer, os.getpid()), 0o600, False
        )
        collected = 0.0
        while not self._retired.wait(0.5) and self._is_current() and not self._code.has_changed():
            if collected < self._last_call:
                collected = time.monotonic()
                gc.collect()
            config = Config("")
            if time.monotonic() - self._last_call > config.number("resident.idle_seconds"):
                break
            if not config.flag("resident.enabled"):
                break
        self._retire()
        time.sleep(0.05)  # for replies that are on their way

    def _is_current(self) -> bool:
        known = address()
        return known is not None and known[1].encode() == self._secret

    def _retire(self) -> None:
        if self._is_current():
            disown()
        self._retired.set()

    def _add_thread(self) -> None:
        self._threads += 1
        self._waiting += 1
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        """One thread is always waiting: a stalled caller then holds up nobody, and no call waits for a new thread."""
        while True:
            try:
                connection, _ = self._listener.accept()
            except BlockingIOError:  # the time limit holds for the listener too
                continue
            except OSError:
                time.sleep(0.01)
                continue
            with self._count:
                self._waiting -= 1
                if not self._waiting and self._threads < _MOST_THREADS:
                    self._add_thread()
            with connection, contextlib.suppress(OSError, ValueError):
                self._converse(connection)
            with self._count:
                if self._waiting > 2:
                    self._threads -= 1
                    return
                self._waiting += 1

    def _converse(self, connection: socket.socket) -> None:
        deadline = time.monotonic() + _PATIENCE
        secret = connection.recv(_SECRET_LENGTH)
        while len(secret) < _SECRET_LENGTH:
            secret += _receive_more(connection, deadline)
        if not hmac.compare_digest(secret, self._secret):
            return
        connection.sendall(self._answer)
        request = connection.recv(_CHUNK)
        while not (request.endswith(b"\0\0") and b"\0\0" in request[:-2]) and len(request) < _MOST_REQUEST:
            request += _receive_more(connection, deadline)
        self._last_call = time.monotonic()
        head, _, payload = request[:-2].partition(b"\0\0")
        client, style, pid, cwd, *variables = os.fsdecode(head).split("\0")
        env = {name: value for name, _, value in (each.partition("=") for each in variables) if value}
        caller = Caller(env, cwd, int(pid))
        caller.resident = True
        connection.sendall(self._reply(client, style, payload, caller))
        connection.close()
        run_deferred(caller)

    def _give_way(self) -> bytes:
        self._retire()
        return _ASK_THE_FALLBACK

    def _reply(self, client: str, style: str, payload: bytes, caller: Caller) -> bytes:
        on_path = which("rtk", caller.env.get("PATH", ""), caller.cwd)
        if on_path is None or client not in CLIENTS:
            return _ASK_THE_FALLBACK
        if stamp(on_path) != self._executable or not os.access(sys.executable, os.X_OK):
            return self._give_way()
        try:
            return b"+%s\n" % answer(client, style, payload, caller).encode()
        except NeedsEnvironment:
            return _ASK_THE_FALLBACK
        except ImportError:  # an upgrade has taken a module away
            return self._give_way()


def _receive_more(connection: socket.socket, deadline: float) -> bytes:
    if hasattr(socket, "TCP_QUICKACK"):  # bash writes in pieces, and would wait 40 ms for each to be acknowledged
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
    if time.monotonic() < deadline and (data := connection.recv(_CHUNK)):
        return data
    raise ConnectionError("closed early, or too slow")


def main() -> None:
    os.closerange(LOCK_DESCRIPTOR + 1, min(os.sysconf("SC_OPEN_MAX"), 65536))  # hold none of the client's pipes
    os.chdir("/")
    del sys.argv[0]  # so that `own_executable` finds the script that started this
    Resident(sys.argv[0]).run()
    os._exit(0)


if __name__ == "__main__":
    main()

"""The client's own command line, which holds the rules given by flag."""

from __future__ import annotations

import os
import stat
import sys

from rtk.core.cache import stamp
from rtk.core.deferred import import_without
from rtk.core.shell.launchers import SHELLS
from rtk.core.shell.programs import basename

_MOST_HOPS = 5
_MOST_REMEMBERED = 100
_known_clients: dict[tuple[int, ...] | None, list[str]] = {}


class ClientProcess:
    """The nearest ancestor that is more than a shell around the hook. `argv` is empty if there is none."""

    def __init__(self, pid: int) -> None:
        self.pid, self.readable = pid, True
        self.argv: list[str] = []
        if pid > 1:
            self._find()

    def _find(self) -> None:
        for _ in range(_MOST_HOPS):
            identity = _identity(self.pid)
            if identity in _known_clients:
                self.argv = _known_clients[identity]
                return
            argv, parent = _look_up(self.pid)
            if argv is None:
                self.readable = False
                return
            if not parent:
                self.argv = argv
                if identity:
                    _remember(identity, argv)
                return
            self.pid = parent

    def is_piped(self) -> bool:
        """Whether its input or output is known to be no terminal."""
        if not os.path.isdir("/proc/self"):
            import psutil

            try:  # without /proc, only redirections to files show, and the lack of any terminal
                process = psutil.Process(self.pid)
                return process.terminal() is None or any(file.fd in (0, 1) for file in process.open_files())
            except psutil.Error:
                return False
        try:
            return not all(stat.S_ISCHR(os.stat(f"/proc/{self.pid}/fd/{number}").st_mode) for number in (0, 1))
        except OSError:
            return False


def _identity(pid: int) -> tuple[int, ...] | None:
    """Tells a process from a later one with its number, more cheaply than psutil can. Only Linux has it."""
    try:
        return (pid, *stamp(f"/proc/{pid}"))
    except OSError:
        return None


def _remember(identity: tuple[int, ...], argv: list[str]) -> None:
    if len(_known_clients) > _MOST_REMEMBERED:
        _known_clients.clear()
    _known_clients[identity] = argv


def _look_up(pid: int) -> tuple[list[str] | None, int]:
    """Its arguments, if they can be read; and its parent, if it only carries the hook."""
    if "psutil" not in sys.modules:  # only now, since a command that needs no verdict should not wait for it
        import_without("psutil", ("subprocess", "datetime", "shutil", "glob", "base64"))
    import psutil

    try:
        process = psutil.Process(pid)
        argv = process.cmdline()
        return argv, process.ppid() if _only_carries_the_hook(argv) else 0
    except psutil.Error:
        return None, 0


def _only_carries_the_hook(argv: list[str]) -> bool:
    name = basename(argv[0]).lstrip("-") if argv else ""
    return name in ("env", "timeout") or (name in SHELLS and not any(word.startswith("--") for word in argv[1:]))


def option_values(argv: list[str], *names: str) -> list[str]:
    """Both clients let a list option take every word up to the next option."""
    values: list[str] = []
    taking = False
    for word in argv:
        name, equals, value = word.partition("=")
        if word.startswith("-"):
            taking = name in names
            values += [value] if taking and equals else []
        elif taking:
            values.append(word)
    return values


def split_rules(values: list[str]) -> list[str]:
    """`Bash(git log *),Edit Read` is three rules."""
    rules, current, depth = [], "", 0
    for char in ",".join(values) + ",":
        depth = max(0, depth + (char == "(") - (char == ")"))
        if char in ", " and not depth:
            rules += [current] if current else []
            current = ""
        else:
            current += char
    return rules

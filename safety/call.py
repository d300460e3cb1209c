"""Which shell call this process belongs to. One `rtk undo` covers one call."""

from __future__ import annotations

import os
from itertools import pairwise

from rtk.core.shell.launchers import LAUNCHERS, SHELLS
from rtk.core.shell.programs import basename
from rtk.safety import open_calls

_HELPERS = {"find", "bfs", "rtk"} | {name for name, row in LAUNCHERS.items() if row.kind in ("prefix", "xargs")}
_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"


class _Process:
    def __init__(self, pid: int) -> None:
        self.pid = pid
        if os.path.exists("/proc/self/stat"):  # psutil would double the cost of a guarded rm
            with open(f"/proc/{pid}/stat", "rb") as stat, open(f"/proc/{pid}/cmdline", "rb") as cmdline:
                fields = stat.read().rpartition(b")")[2].split()
                self.argv = os.fsdecode(cmdline.read()).split("\0")
            self.parent, self.started = int(fields[1]), int(fields[19])
            return
        import psutil

        try:
            process = psutil.Process(pid)
            self.argv, self.parent = process.cmdline() or [""], process.ppid()
            self.started = int(process.create_time() * 1000)
        except psutil.Error as error:
            raise OSError(str(error)) from None

    @property
    def carries_a_command(self) -> bool:
        """`bash -c` and `xargs` do. A terminal's shell, a script file and the client itself do not."""
        name = basename(self.argv[0]).lstrip("-")
        if name in SHELLS:
            return any(word[:1] == "-" and word[:2] != "--" and "c" in word for word in self.argv[1:5])
        names = [basename(word) for word in self.argv]
        launches_guard = ("rtk", "run") in pairwise(names)  # as in `uv run rtk run -- rm`
        return name in _HELPERS or names[1:2] == ["rtk"] or launches_guard


def new_id(number: int | None = None) -> str:
    number = int.from_bytes(os.urandom(8)) if number is None else number
    return "".join(_ALPHABET[number // len(_ALPHABET) ** place % len(_ALPHABET)] for place in range(7))


def _start_folders(client: int) -> list[str]:
    """The client's folder, and OLDPWD unless that is inherited: it then names the project before this one."""
    previous = os.environ.get("OLDPWD", "")
    if os.path.exists("/proc/self/stat"):
        folder = os.readlink(f"/proc/{client}/cwd")
        with open(f"/proc/{client}/environ", "rb") as file:
            inherited = os.fsencode(f"OLDPWD={previous}") in file.read().split(b"\0")
    else:
        import psutil

        try:
            process = psutil.Process(client)
            folder, inherited = process.cwd(), process.environ().get("OLDPWD") == previous
        except psutil.Error as error:
            raise OSError(str(error)) from None
    return [folder, "" if inherited else previous]


def current() -> tuple[str, list[str], bool]:
    """The call's ID, the folders in which it may have started, and whether the hooks keep a checkpoint of it."""
    folders = [os.environ.get("CLAUDE_PROJECT_DIR", "")]
    try:
        top = _Process(os.getpid())
    except OSError:
        return new_id(), folders, False
    words = list(top.argv)
    try:
        while top.pid != os.getsid(0) and top.parent > 0 and (parent := _Process(top.parent)).carries_a_command:
            top = parent
            words += top.argv
        if top.pid == os.getsid(0) or top.pid != os.getpid():
            folders += _start_folders(top.parent)
    except OSError:
        pass
    if announced := open_calls.carried_by(" ".join(words)):
        return announced.key, list(announced.read()[1].values()), True
    return new_id((top.started << 23 | top.pid) * 0x9E3779B97F4A7C15 % (2**61 - 1)), folders, False

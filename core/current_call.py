"""Which shell call this process belongs to. One `rtk undo` covers one call."""

from __future__ import annotations

import os
from itertools import pairwise

from rtk.core import calls
from rtk.core.clients import profile
from rtk.core.paths import inside, resolved, working_dir
from rtk.core.shell.launchers import LAUNCHERS, SHELLS
from rtk.core.shell.programs import basename

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.calls import CallRecord

_HELPERS = {"find", "bfs", "rtk"} | {name for name, row in LAUNCHERS.items() if row.kind in ("prefix", "xargs")}
_given: list[str] = []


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


class CurrentCall:
    """`record` is None where no hook has announced the call. `origins` are folders in which it may have started."""

    def __init__(self, call_id: str, record: CallRecord | None, origins: list[str]) -> None:
        self.id = call_id
        self.record = record
        self.origins = origins


def adopt(call_id: str) -> None:
    """Take the ID that a shell function has passed on."""
    if call_id.isascii() and call_id.isalnum():
        _given[:] = [call_id]


def given_id() -> str:
    return "".join(_given)


def current() -> CurrentCall:
    opened = calls.with_id(given_id(), os.environ)
    if record := opened and opened.read():
        return _announced(record)
    origins = [os.environ.get("CLAUDE_PROJECT_DIR", "")]
    try:
        top = _Process(os.getpid())
    except OSError:
        return CurrentCall(given_id() or calls.new_id(), None, origins)
    words = list(top.argv)
    try:
        while top.pid != os.getsid(0) and top.parent > 0 and (parent := _Process(top.parent)).carries_a_command:
            top = parent
            words += top.argv
        if top.pid == os.getsid(0) or top.pid != os.getpid():
            origins += _start_folders(top.parent)
    except OSError:
        pass
    if not _given and (record := _record_of("\0".join(words), origins)):
        return _announced(record)
    of_shell = calls.new_id((top.started << 23 | top.pid) * 0x9E3779B97F4A7C15 % (2**61 - 1))
    return CurrentCall(given_id() or of_shell, None, origins)


def _announced(record: CallRecord) -> CurrentCall:
    return CurrentCall(record.id, record, [each["root"] for each in record.checkpoints] or [record.cwd])


def _record_of(command_lines: str, origins: list[str]) -> CallRecord | None:
    """For a shell with no prelude: the call of this conversation or project whose exact text the shell was given."""
    records = [record for each in calls.listed(os.environ) if (record := each.read())]
    carried = [record for record in records if record.text and _is_carried(record.text, command_lines)]
    carried.sort(key=lambda record: -len(record.text))
    places = [resolved(folder) for folder in [*origins, working_dir()] if folder]
    for record in carried:
        if record.session and _session_here(record) == record.session:
            return record
    for place in places:
        for record in carried:
            if not _session_here(record) and inside(place, resolved(record.project)):
                return record
    return None


def _is_carried(text: str, command_lines: str) -> bool:
    return text.strip() in command_lines or text.replace("'", "'\"'\"'") in command_lines


def _session_here(record: CallRecord) -> str:
    """The conversation of the record's client that this process belongs to, where the client tells its shell."""
    return os.environ.get(profile(record.client).session_variable, "")

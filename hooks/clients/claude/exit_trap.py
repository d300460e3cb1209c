"""Condensing a failure in Claude Code, where no hook can replace its output.

The shell's two streams are one file, which the client reads once the shell has ended. So the shell's exit trap has that
file rewritten. None of this is documented, and wherever anything is not as expected, the output stays raw.
"""

from __future__ import annotations

import os
import re
import stat
import time

from rtk.core import calls, ledger
from rtk.core.exclusions import is_off
from rtk.core.files import BUILT_IN, read_bytes
from rtk.core.shell.words import Word, quote
from rtk.hooks.after import OUTPUT_STAGES, review
from rtk.hooks.call import NeedsEnvironment
from rtk.hooks.clients.base import MOST_OUTPUT
from rtk.hooks.output import limits
from rtk.hooks.prelude.text import filled
from rtk.hooks.upkeep import marks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from rtk.hooks.call import Call, Caller

UNKNOWN_LAYOUT = "its script or its output file is not laid out as rtk expects, so failed calls are not condensed"
_SEPARATOR = "\x1f"
_PATIENCE = 6  # seconds; later, the shim may have given up, and the client be reading the file
_COMMAND = r""" && eval ('[^']*+'(?:"'"'[^']*+')*|\S+)(?: < /dev/null)? && pwd -P >\| [^\n]+\Z"""
_STATUS_1_IS_NO_FAILURE = frozenset({"grep", "rg", "diff", "find", "test", "["})


def shell_text() -> str:
    shim = f"{os.path.dirname(BUILT_IN)}/hooks/rtk-rewrite.sh"
    report = _SEPARATOR.join(["$1", "$_rtk_call", "${CLAUDE_CODE_SESSION_ID-}", "$_rtk_cwd", "$_rtk_script"])
    return filled("clients/claude/exit-trap.sh", shim=quote(shim), report=report)


def leave_alone(task_file: str, env: Mapping[str, str]) -> None:
    """The model reads a background task's file while it grows."""
    marks.set_once(env, os.path.basename(task_file))


def condense(report: str, caller: Caller, make_call: Callable[[dict[str, str], str], Call]) -> None:
    started = time.monotonic()
    fields = report.split(_SEPARATOR, 4)
    if len(fields) < 5:  # from the prelude of an earlier release, in a call that began before the upgrade
        return
    status, call_id, session, cwd, script = fields
    command, path = command_in(script), _output_path(caller, script)
    if command is None or not is_task_file(path):
        if os.path.isfile(path) and (command is None or ">" not in command):
            marks.set_once(caller.env, UNKNOWN_LAYOUT)
        return
    marks.clear(caller.env, UNKNOWN_LAYOUT)
    if marks.is_set(caller.env, os.path.basename(path)):
        return
    facts = os.lstat(path) if caller.resident else os.fstat(1)
    if not stat.S_ISREG(facts.st_mode) or facts.st_nlink != 1 or not 0 < facts.st_size <= MOST_OUTPUT:
        return
    raw = read_bytes(path, MOST_OUTPUT)
    call = make_call({"session_id": session, "cwd": cwd}, command)
    opened = calls.with_id(call_id, caller.env)
    if opened and (record := opened.read()):
        call.opened, call.record = opened, record
        call.agent = "" if opened.agent == calls.name_part("") else opened.agent
    call.end(int(status), raw.decode("utf-8", "surrogateescape"), 0)
    call.limit = limits.for_call(call, len(raw)).limit_for(call.status if is_failure(call) else 0)
    review(call, () if is_off(call.config, call.cwd) else OUTPUT_STAGES)
    shown = call.shown.encode("utf-8", "surrogateescape")
    # In the sandbox only the shell's own descriptor can write to it.
    with open(os.open(path, os.O_WRONLY | os.O_NOFOLLOW) if caller.resident else os.dup(1), "ab") as file:
        if shown == raw or time.monotonic() - started > _PATIENCE or file.seek(0, os.SEEK_END) != len(raw):
            return
        file.truncate(0)
        file.seek(0)
        file.write(shown)
    ledger.count(call.events, call.cwd, call.env, call.client)


def command_in(script: str) -> str | None:
    """The agent's command, out of the script that the client gives to the shell."""
    found = re.search(_COMMAND, script)
    return Word(found[1]).value if found else None


def is_task_file(path: str) -> bool:
    """After `exec >log`, the shell's output is a file of the user's."""
    return bool(re.search(r"/claude(?:-\d+)?/[^/]+/[^/]+/tasks/\w+\.output\Z", path))


def is_failure(call: Call) -> bool:
    """The client goes by the name of the last command."""
    words = call.steps[-1].argv if call.steps else []
    names = words[1:2] if words[:1] == ["git"] else words[:1]
    return call.status != 1 or _STATUS_1_IS_NO_FAILURE.isdisjoint(names)


def _output_path(caller: Caller, script: str) -> str:
    """Without the resident, this process has the shell's output as its own."""
    if not caller.resident and os.path.isdir("/proc/self"):
        return os.readlink("/proc/self/fd/1")
    import psutil

    try:
        shell = psutil.Process(caller.pid if caller.resident else None)
        if caller.resident and script not in shell.cmdline():  # a sandbox has numbers of its own
            raise NeedsEnvironment
        if os.path.isdir("/proc/self"):
            return os.readlink(f"/proc/{shell.pid}/fd/1")
        return next((each.path for each in shell.open_files() if each.fd == 1), "")
    except psutil.Error:
        raise NeedsEnvironment from None

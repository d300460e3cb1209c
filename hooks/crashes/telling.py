"""After a call: a crash or a hang that its output does not explain gets the one command that will."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from rtk.core.paths import which
from rtk.core.programs import program
from rtk.core.shell.flow import Step
from rtk.core.shell.programs import is_python, without_global_options
from rtk.hooks.call import Call
from rtk.hooks.crashes import repeats, signs, suspects

_TIMED_OUT = 124
_LOOK_AFTER = 20  # seconds, where the command has no limit of its own


def after(call: Call) -> None:
    if call.config.values["gdb.mode"] == "off":
        return
    found = suspects.among(call.steps, call.env) or _blamed(call)
    if not found:
        return
    if call.timed_out:
        _client_timed_out(call, found)
    elif not signs.is_explained(call.output) and not _crashed(call, found):
        _timed_out(call, found)
        _forget_crashes(call, found)


def _forget_crashes(call: Call, found: Sequence[Step]) -> None:
    """A command that no longer crashes is no longer traced."""
    if not (call.recorded or call.running):
        for step in found:
            repeats.note_success(call, step)


def _reads(step: Step) -> bool:
    return program(step.name).has("quotes") and without_global_options(step.argv)[:2] not in (
        ["git", "add"],
        ["git", "status"],
    )


def _blamed(call: Call) -> list[Step]:
    """A program that was found on PATH, if the shell's own line says that it crashed."""
    sign = None if all(map(_reads, call.steps)) else signs.in_output(call.output)
    named = sign[1].split() if sign else []
    return [step for step in call.steps if step.argv and step.argv[0] in named]


def _has_gdb(call: Call) -> bool:
    return call.recorded or (os.path.isdir("/proc/self") and which("gdb", call.env.get("PATH", "")) is not None)


def _crashed(call: Call, found: Sequence[Step]) -> bool:
    name, line = signs.in_output(call.output) or (None, "")
    quotes_a_log = any(_reads(step) and step.command.joiner != "|" for step in call.steps)
    if quotes_a_log and not line.startswith("rtk: ") and not call.status:
        name = None
    if not (name := name or signs.in_status(call.status)):
        return False
    named = [step for step in found if step.name in line]
    if not call.recorded:
        for step in named or found:
            repeats.note_crash(call, step)
    if _has_gdb(call):
        command = suspects.gdb_command((named or found)[-1], call.script, call.cwd)
        call.notes.append(f"a process crashed with {name}; {command} shows where")
    elif not line:
        call.notes.append(f"a process crashed with {name}")
    return True


def _timed_out(call: Call, found: Sequence[Step]) -> None:
    if call.status != _TIMED_OUT:
        return
    timed = [step for step in found if "timeout" in step.prefixes or _inner_limit(step)]
    timed = [step for step in timed if not suspects.is_other_runtime(step)]
    if not timed or not _has_gdb(call):
        return
    limit = suspects.time_limit(timed[-1])[1] or _inner_limit(timed[-1]) * 0.8 or _LOOK_AFTER
    command = suspects.gdb_command(timed[-1], call.script, call.cwd, f"--timeout {limit:g} ")
    call.notes.append(f"if it should have ended, {command} shows where it hangs")


def _inner_limit(step: Step) -> int:
    """That of `sh -c 'timeout 5 ./app'`. It stays in the suggested command, so rtk has to look before it is up."""
    found = re.search(r"(?:^|[ ;&|(])timeout (\d{1,6})s? ", " ".join(step.argv[1:]))
    return int(found[1]) if found else 0


def _can_hang_visibly(step: Step) -> bool:
    return "/" in step.argv[0] or is_python(step.name) or step.name in ("pytest", "ctest", "cargo", "make", "uv")


def _client_timed_out(call: Call, found: Sequence[Step]) -> None:
    steps = [step for step in found if _can_hang_visibly(step) and "background" not in step.command.within]
    if not steps or not _has_gdb(call):
        return
    if call.running and not call.recorded and (pid := _still_running(steps)):
        call.notes.append(f"if it hangs, `rtk gdb --pid {pid}` shows where, and lets it go on")
    else:
        command = suspects.gdb_command(steps[-1], call.script, call.cwd, f"--timeout {_LOOK_AFTER} ")
        call.notes.append(f"if it hangs, {command} shows where")


def _still_running(steps: Sequence[Step]) -> int | None:
    """The youngest process of one of these commands, if the agent's next call can attach to it."""
    import psutil

    try:
        with open("/proc/sys/kernel/yama/ptrace_scope") as file:
            if int(file.read()) > (2 if os.geteuid() == 0 else 0):
                return None
    except FileNotFoundError:
        pass
    running = [
        (process.info["create_time"], process.pid)
        for process in psutil.process_iter(["cmdline", "cwd", "create_time"])
        if any(_is_process_of(step, process.info["cmdline"] or [], process.info["cwd"]) for step in steps)
        and not _is_sandboxed(process.pid)
    ]
    return max(running)[1] if running else None


def _is_process_of(step: Step, words: list[str], folder: str | None) -> bool:
    named = words[-len(step.argv) :] or [""]  # a script's words follow its interpreter's
    same = [os.path.basename(named[0]), *named[1:]] == [step.name, *step.argv[1:]]
    return same and step.cwd is not None and folder == os.path.realpath(step.cwd)


def _is_sandboxed(pid: int) -> bool:
    try:
        return os.readlink(f"/proc/{pid}/ns/pid") != os.readlink("/proc/self/ns/pid")
    except OSError:
        return True

"""The gdb stage. A program is traced only if it cannot notice, or has just crashed; a core dump serves for the rest."""

from __future__ import annotations

import os

from rtk.core.exclusions import wants_raw
from rtk.core.gdb.elf import examine
from rtk.core.paths import inside, resolved, which
from rtk.filters.table import TOOLS
from rtk.hooks.crashes import store, suspects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.hooks.draft import Draft


def prepare(draft: Draft) -> None:
    """For a shell that reads the prelude. The command's text stays as it is."""
    script, removes_dumps = "", False
    if draft.config.values["gdb.mode"] == "inject" and (found := _watched(draft)):
        from rtk.hooks.crashes.setup import Setup

        setup = Setup(draft, found)
        setup.switch_dumps_on()
        setup.watch_timeouts()
        for step in (step for step in found if not setup.can_dump(step)):
            if step in draft.changeable() and (options := _trace_options(draft, step)) is not None:
                setup.trace(step, options)
            setup.watch_pipe(step)
        script, removes_dumps = setup.script, setup.removes_dumps
    request = draft.request
    store.put_setup(request.cwd, draft.env, request.call_id, script, removes_dumps)


def _watched(draft: Draft) -> list[Step]:
    """After `exec >log`, a report would end in that file."""
    if draft.script.problem or any(step.name == "exec" and step.command.redirects for step in draft.steps):
        return []
    found = suspects.among(draft.steps, draft.env)
    return [step for step in found if not (draft.excluded(step) or wants_raw(draft.env, step.variables))]


def apply(draft: Draft) -> None:
    """For the rewrite route."""
    mode = draft.config.values["gdb.mode"]
    for step in draft.changeable() if mode != "off" else ():
        if (options := _trace_options(draft, step)) is None and not _is_sanitized(draft, step):
            continue
        if mode == "inject":
            draft.put_before(step, f"rtk gdb {options or ''}-- ")
            draft.explain("gdb", f"{step.argv[0]}: a crash will be explained")
        else:
            draft.outcome.notes.append(f"if {step.argv[0]} crashes, put `rtk gdb --` before it to see where and why")


def _trace_options(draft: Draft, step: Step) -> str | None:
    """None if it is not to be traced. With `--auto`, `rtk gdb` judges a file that is yet to be built."""
    path = suspects.own_program(step, draft.env)
    if not path or step.name in TOOLS or not _may_report(draft, step):
        return None
    if store.has_just_crashed(path, draft.env):
        return ""
    if suspects.built_earlier(step, draft.steps):
        return "--auto " if examine(path) or not os.path.exists(path) else None
    projects = (resolved(root) for root in (draft.request.project, draft.request.cwd) if root != "/")
    program = examine(path) if any(inside(resolved(path), root) for root in projects) else None
    return "" if program and program.is_plain and program.has_debug_info else None


def _is_sanitized(draft: Draft, step: Step) -> bool:
    """`rtk gdb` does not trace such a program, but condenses its report."""
    program = suspects.executable(step, draft.steps, draft.env)
    return program is not None and program.sanitized and step.reaches_reader and _may_report(draft, step)


def _may_report(draft: Draft, step: Step) -> bool:
    """Starting rtk is too slow for a loop or a time limit; and the report must reach the model."""
    command = step.command
    if command.within & {"background", "loop", "function", "substitution"} or step.path_lost or step.diverted:
        return False
    if {"time", "timeout", "nohup", "exec", "stdbuf"}.intersection(step.prefixes) or wants_raw(
        draft.env, step.variables
    ):
        return False
    errors_moved = any(each.descriptor == "2" or each.operator[0] == "&" for each in command.redirects)
    if (errors_moved and not step.reaches_reader) or ("pipe" in command.within and b"|&" in draft.script.source):
        return False
    return which("gdb", draft.env.get("PATH", "")) is not None

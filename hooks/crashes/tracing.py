"""The gdb stage. A command is traced only if it cannot notice, or if it crashed when it last ran."""

from __future__ import annotations

import os

from rtk.core.exclusions import wants_raw
from rtk.core.gdb.elf import examine
from rtk.core.paths import inside, resolved, which
from rtk.core.shell.flow import Step
from rtk.filters.table import TOOLS
from rtk.hooks.crashes import repeats, suspects
from rtk.hooks.plan import Plan


def prepare(plan: Plan) -> None:
    """For a shell that reads the prelude. The command's text stays as it is."""
    if plan.config.values["gdb.mode"] == "inject" and (found := _watched(plan)):
        plan.shell_text.append(_shell_text(plan, found))


def _shell_text(plan: Plan, found: list[Step]) -> str:
    from rtk.hooks.crashes.setup import Setup

    setup = Setup(plan, found)
    has_dumps = setup.explain_dumps()
    traced = {}
    for step in plan.changeable():
        if step in found and (options := _trace_options(plan, step, has_dumps)) is not None:
            traced[step] = options
    setup.trace(traced)
    setup.watch_timeouts()
    setup.watch_zsh()
    for step in found:
        setup.watch_status(step)
    return setup.script


def _watched(plan: Plan) -> list[Step]:
    """After `exec >log`, a report would end in that file."""
    if plan.script.problem or any(step.name == "exec" and step.command.redirects for step in plan.steps):
        return []
    found = suspects.among(plan.steps, plan.env)
    return [step for step in found if not (plan.excluded(step) or wants_raw(plan.env, step.variables))]


def rewrite(plan: Plan) -> None:
    """For a shell that reads no prelude."""
    mode = plan.config.values["gdb.mode"]
    for step in plan.changeable() if mode != "off" else ():
        options = _trace_options(plan, step) if _errors_reach_model(plan, step) else None
        if options is None and not _is_sanitized(plan, step):
            continue
        if mode == "inject":
            plan.put_before(step, f"rtk gdb {options or ''}--unasked -- ")
            plan.explain("gdb", f"{step.argv[0]}: a crash will be explained")
        else:
            plan.notes.append(f"if {step.argv[0]} crashes, put `rtk gdb --` before it to see where and why")


def _trace_options(plan: Plan, step: Step, has_dumps: bool = False) -> str | None:
    """None if it is not to be traced. With `--auto`, `rtk gdb` judges a file that is yet to be built."""
    if repeats.has_crashed(plan.call, step) and _can_trace(plan, step):
        return ""
    path = suspects.own_program(step, plan.env)
    if has_dumps or not path or step.name in TOOLS or not _has_time_for_rtk(step):
        return None
    options = _options_if_plain(plan, step, path)
    return options if options is not None and _can_trace(plan, step) else None


def _options_if_plain(plan: Plan, step: Step, path: str) -> str | None:
    if suspects.built_earlier(step, plan.steps):
        return "--auto " if examine(path) or not os.path.exists(path) else None
    projects = (resolved(root) for root in (plan.call.project, plan.call.cwd) if root != "/")
    program = examine(path) if any(inside(resolved(path), root) for root in projects) else None
    return "" if program and program.is_plain and program.has_debug_info else None


def _is_sanitized(plan: Plan, step: Step) -> bool:
    """`rtk gdb` does not trace such a program, but condenses its report."""
    program = suspects.executable(step, plan.steps, plan.env)
    if program is None or not program.sanitized or not step.reaches_reader:
        return False
    return _has_time_for_rtk(step) and _can_trace(plan, step)


def _has_time_for_rtk(step: Step) -> bool:
    """Starting rtk is too slow for a loop or a time limit."""
    if step.command.within & {"loop", "function", "substitution"}:
        return False
    return {"time", "timeout", "nohup", "stdbuf"}.isdisjoint(step.prefixes)


def _can_trace(plan: Plan, step: Step) -> bool:
    if "background" in step.command.within or "exec" in step.prefixes or step.path_lost or step.diverted:
        return False
    return not wants_raw(plan.env, step.variables) and which("gdb", plan.env.get("PATH", "")) is not None


def _errors_reach_model(plan: Plan, step: Step) -> bool:
    """Without a prelude, the report goes to standard error."""
    command = step.command
    errors_moved = any(each.descriptor == "2" or each.operator[0] == "&" for each in command.redirects)
    if errors_moved and not step.reaches_reader:
        return False
    return not ("pipe" in command.within and b"|&" in plan.script.source)

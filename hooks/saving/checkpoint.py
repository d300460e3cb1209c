"""A checkpoint before and after each call that may write. It never keeps a command from running."""

from __future__ import annotations

import os
import time

from rtk.core import calls
from rtk.core.files import digest
from rtk.safety import sealed, writes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.hooks.call import Call
    from rtk.hooks.plan import Plan
    from rtk.safety.save.checkpoint.scanner import Scanner

_MOST_PROJECTS = 4

# SQLite is imported only once there is something to record, so that a read-only call pays nothing.


def before(plan: Plan) -> None:
    if not plan.config.flag("safety.checkpoints"):
        return
    written = writes.of_script(plan.script, plan.steps, plan.env)
    unended = _unended(plan.call)
    if written.read_only and not unended:
        plan.explain("checkpoint", "read-only")
        return
    from rtk.safety.save.checkpoint.recorder import PATIENCE

    sealed.remember(plan.judge.unreadable_paths(), plan.env)
    deadline = time.monotonic() + PATIENCE
    for opened, record in unended:
        _cut_short(opened, record, plan.call, deadline)
    if not written.read_only:
        _begin(plan, written, deadline)


def _unended(call: Call) -> list[tuple[calls.OpenCall, calls.CallRecord]]:
    """The earlier calls of this agent that have a checkpoint, and whose end nobody has reported."""
    agent = calls.name_part(call.agent)
    earlier = (each for each in calls.listed(call.env, call.owner) if each.agent == agent and each.mark_followed())
    return [(each, record) for each in earlier if (record := each.read()) and record.checkpoints]


def _cut_short(opened: calls.OpenCall, record: calls.CallRecord, call: Call, deadline: float) -> None:
    from rtk.safety.save.checkpoint import recorder

    for checkpoint in record.checkpoints:
        project = recorder.Project.at(checkpoint["root"], call.env, call.caller.resident, checkpoint["name"])
        try:
            with project.scanned(call.config, deadline) as now:
                recorder.cut_short(now, record.id, opened.was_denied(record))
        except recorder.NoCheckpoint:
            continue


def _roots(plan: Plan, written: writes.Writes) -> list[str]:
    """The project of the call's folder, and the repositories that it enters."""
    from rtk.safety.save.checkpoint import projects

    start = projects.root_of(plan.cwd, plan.call.project, plan.env)
    entered = [folder for folder in dict.fromkeys(written.folders) if folder != plan.cwd]
    further = [projects.repository_of(folder, plan.env) for folder in entered]
    return [root for root in dict.fromkeys([start, *further]) if root][:_MOST_PROJECTS]


def _begin(plan: Plan, written: writes.Writes, deadline: float) -> None:
    from rtk.safety.save.checkpoint import recorder

    call = plan.call
    roots = _roots(plan, written)
    projects = [recorder.Project.at(root, plan.env, call.caller.resident) for root in roots]
    names = [project.name for project in projects] if len(projects) > 1 else []
    covered: set[str] = set()
    unheld = list(dict.fromkeys(written.replaced))
    for project in projects:
        if project.root in covered:
            continue
        began = time.time()
        try:
            with project.scanned(plan.config, deadline) as now:
                recorder.begin(now, call.id, digest(call.session + call.agent), call.command, written, names)
                covered.update(root for root in roots if now.enters(root))
                unheld = [path for path in unheld if not now.holds(path)]
                plan.warnings += _shortcomings(now)
                facts = {"name": project.name, "root": project.root, "time": began, "gaps": now.gaps()}
            call.record.checkpoints.append(facts)
        except recorder.NoCheckpoint as error:
            plan.warnings.append(_failed(project.root, error))
    recorded = ", ".join(each["root"] for each in call.record.checkpoints)
    plan.explain("checkpoint", f"{call.id} of {recorded}" if recorded else "none")
    if unheld := [path for path in unheld if os.path.isfile(path)]:
        from rtk.hooks.saving import overwrites

        overwrites.arrange(plan, unheld, roots)


def _shortcomings(now: Scanner) -> list[str]:
    if now.over_budget:
        return [f"checkpoints of {now.root} hold at most {now.budget >> 20} MB, so some files are left out"]
    if now.is_behind:
        return [f"the checkpoint of {now.root} is not complete yet; the files that changed last are held first"]
    return []


def after(call: Call) -> None:
    if not call.record.checkpoints:
        return
    from rtk.hooks.saving.losses import LossReport
    from rtk.safety.save.checkpoint import recorder
    from rtk.safety.undo import prune

    resident = call.caller.resident
    report = LossReport(call)
    deadline = time.monotonic() + recorder.PATIENCE
    in_background = call.running or ("&" in call.command and _leaves_a_job(call))
    call.goes_on = in_background
    for checkpoint in call.record.checkpoints:
        project = recorder.Project.at(checkpoint["root"], call.env, resident, checkpoint["name"])
        call.caller.deferred.append(project.while_idle)
        try:
            with project.scanned(call.config, deadline) as now:
                recorder.end(now, call.id, in_background)
                report.look_at(now)
        except recorder.NoCheckpoint as error:
            call.warnings.append(_failed(checkpoint["root"], error))
            call.goes_on = True  # so that the agent's next call ends it
    report.tell()
    prune.from_hook(call.config, call.env, resident)


def _leaves_a_job(call: Call) -> bool:
    has_jobs = any("background" in step.command.within for step in call.steps)
    return has_jobs and not any(step.name == "wait" for step in call.steps)


def _failed(root: str, error: Exception) -> str:
    return f"no checkpoint of {root}: {error}. Commands run as usual, and only the safety rules save."

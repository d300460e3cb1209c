"""A checkpoint before and after each call that may write. It never keeps a command from running."""

from __future__ import annotations

import contextlib
import os
import stat
import time

from rtk.core import calls
from rtk.core.paths import inside, resolved
from rtk.safety import sealed, writes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.hooks.call import Call
    from rtk.hooks.plan import Plan
    from rtk.safety.save.checkpoint.scanner import Scanner
    from rtk.safety.save.checkpoint.schema import Author

_MOST_PROJECTS = 4

# SQLite is imported only once there is something to record, so that a read-only call pays nothing.


def before(plan: Plan) -> None:
    reads_history = _runs_rtk(plan, "history", "show", "undo", "redo")
    if reads_history:  # a rule may be newer than the last writing call
        sealed.remember(plan.judge.unreadable_paths(), plan.env)
    if not plan.config.flag("safety.checkpoints"):
        return
    written = writes.of_script(plan.script, plan.steps, plan.env)
    unended = _unended(plan.call)
    if written.read_only and not (unended or reads_history):
        plan.explain("checkpoint", "read-only")
        return
    from rtk.safety.save.checkpoint import pace

    sealed.remember(plan.judge.unreadable_paths(), plan.env)
    deadline = time.monotonic() + pace.PATIENCE
    for opened, record in unended:
        _cut_short(opened, record, plan.call, deadline)
    if not written.read_only:
        _begin(plan, written, deadline)
    elif reads_history:
        _refresh(plan, deadline)


def _runs_rtk(plan: Plan, *commands: str) -> bool:
    return any(step.name == "rtk" and "".join(step.argv[1:2]) in commands for step in plan.steps)


def author_of(call: Call) -> Author:
    from rtk.safety.save.checkpoint.schema import Author

    return Author(call.client, call.session, call.agent)


def note_gap(call: Call, key: str, command: str, root: str, reason: str) -> None:
    from rtk.safety.save.checkpoint import gaps
    from rtk.safety.sequence import next_stamp

    gaps.add(
        gaps.Gap(key, root, call.client, call.session, command, next_stamp(call.env), time.time(), reason), call.env
    )


def _unended(call: Call) -> list[tuple[calls.OpenCall, calls.CallRecord]]:
    """The earlier calls of this agent that have a checkpoint, and whose end nobody has reported."""
    earlier = calls.unended(call.env, call.owner, call.agent)
    return [(each, record) for each in earlier if (record := each.read()) and record.checkpoints]


def end_interrupted(call: Call) -> None:
    """At a prompt: what the user saves from now on is not the work of a call that never reported its end."""
    from rtk.safety.save.checkpoint import pace

    for opened, record in _unended(call):
        _cut_short(opened, record, call, time.monotonic() + pace.PATIENCE)


def _cut_short(opened: calls.OpenCall, record: calls.CallRecord, call: Call, deadline: float) -> None:
    from rtk.safety.save.checkpoint import entries, recorder

    for checkpoint in record.checkpoints:
        project = recorder.Project.at(checkpoint["root"], call.env, call.caller.resident, checkpoint["name"])
        try:
            with project.transaction(call.config, deadline) as scanner:
                if entry := scanner.database.call(record.id):
                    entries.cut_short(scanner, entry, opened.was_denied(record), project.resident)
        except recorder.NoCheckpoint:
            continue


def _refresh(plan: Plan, deadline: float) -> None:
    """In a sandbox, those commands can neither scan nor migrate the database themselves."""
    from rtk.safety.save.checkpoint import pace, projects, recorder

    if not (root := projects.root_of(plan.cwd, plan.call.project, plan.env, plan.call.session)):
        return
    project = recorder.Project.at(root, plan.env, plan.call.caller.resident)
    try:
        with project.transaction(plan.config, deadline) as scanner:
            if scanner.is_listed and _runs_rtk(plan, "history", "show"):
                pace.scan(scanner, project.resident)
    except recorder.NoCheckpoint:
        return


def _roots(plan: Plan, written: writes.Writes) -> list[str]:
    """The project of the call's folder, and the repositories that it enters."""
    from rtk.safety.save.checkpoint import projects

    start = projects.root_of(plan.cwd, plan.call.project, plan.env, plan.call.session)
    entered = [folder for folder in dict.fromkeys(written.folders) if folder != plan.cwd]
    further = [projects.repository_of(folder, plan.env) for folder in entered]
    return [root for root in dict.fromkeys([start, *further]) if root][:_MOST_PROJECTS]


def _begin(plan: Plan, written: writes.Writes, deadline: float) -> None:
    from rtk.hooks.saving import approval
    from rtk.hooks.saving.testing import only_tests
    from rtk.safety.save.checkpoint import entries, pace, recorder

    call = plan.call
    latest = deadline + pace.PATIENCE * pace.MORE_FOR_THE_FIRST
    roots = _roots(plan, written)
    projects = [recorder.Project.at(root, plan.env, call.caller.resident) for root in roots]
    details: dict[str, object] = {"names": [project.name for project in projects]} if len(projects) > 1 else {}
    if not written.complete and only_tests(plan.script, plan.steps, plan.env):
        details["tests"] = True
        written.paths = [path for path in written.paths if path not in written.mentioned]  # the tests' own files
    covered: set[str] = set()
    elsewhere = [path for path in written.appended if not any(inside(path, root) for root in roots)]
    unheld = list(dict.fromkeys(written.replaced + elsewhere))
    if not (roots or written.complete or details):
        _note_unseen(plan)
    for project in projects:
        if project.root in covered:
            continue
        began = time.time()
        try:
            with project.transaction(plan.config, deadline, latest) as scanner:
                reason = entries.prepare(scanner, project.resident, latest)
                entries.begin(scanner, call.id, author_of(call), call.command, written, details, reason)
                gaps = None if reason else scanner.gaps()
                if not reason:
                    covered.update(root for root in roots if scanner.enters(root))
                    unheld = [path for path in unheld if not scanner.holds(path)]
                is_behind = bool(reason) or scanner.is_behind
                plan.warnings += [_failed(project.root, reason)] if reason else _shortcomings(scanner)
        except recorder.NoCheckpoint as error:
            plan.warnings.append(_failed(project.root, str(error)))
            note_gap(call, call.id, call.command, project.root, str(error))
            continue
        facts = {"name": project.name, "root": project.root, "time": began, "gaps": gaps}
        call.record.checkpoints.append(facts | {"mode": _mode_of(project.root)})
        if is_behind:
            call.caller.deferred.append(project.work_on)
        approval.follow(plan, project)
    recorded = ", ".join(each["root"] for each in call.record.checkpoints)
    plan.explain("checkpoint", f"{call.id} of {recorded}" if recorded else "none")
    if unheld := [path for path in unheld if os.path.isfile(path)]:
        from rtk.hooks.saving import overwrites

        overwrites.arrange(plan, unheld, roots)


def _note_unseen(plan: Plan) -> None:
    """A call in a folder that is no project, such as HOME, may have written anything. Undo must not pass over it."""
    from rtk.safety.save.checkpoint import entries, recorder

    call = plan.call
    if not os.path.isdir(plan.cwd) or call.record.left_to_functions:  # a saver gives it a record
        return
    project = recorder.Project.at(resolved(plan.cwd), plan.env, resident=False)
    with contextlib.suppress(recorder.NoCheckpoint), project.transaction(plan.config) as scanner:
        entries.add_unsaved(
            scanner.database, "shell", call.id, author_of(call), call.command, "its folder is no project"
        )


def _shortcomings(scanner: Scanner) -> list[str]:
    if scanner.storer.over_budget:
        return [
            f"checkpoints of {scanner.root} hold at most {scanner.storer.budget >> 20} MB, so some files are left out"
        ]
    if scanner.is_behind and not scanner.storer.has_time():
        return [f"the checkpoint of {scanner.root} is not complete yet; uncommitted work is held first"]
    return []


def after(call: Call) -> None:
    if not call.record.checkpoints:
        return
    from rtk.hooks.saving.losses import LossReport
    from rtk.safety.save.checkpoint import entries, pace, recorder
    from rtk.safety.undo import prune

    resident = call.caller.resident
    report = LossReport(call)
    deadline = time.monotonic() + pace.PATIENCE
    in_background = call.running or ("&" in call.command and _leaves_a_job(call))
    call.goes_on = in_background
    for checkpoint in call.record.checkpoints:
        project = recorder.Project.at(checkpoint["root"], call.env, resident, checkpoint["name"])
        call.caller.deferred.append(project.while_idle)
        _save_root_mode(call, checkpoint["root"], checkpoint.get("mode"))
        reason = ""
        try:
            with project.transaction(call.config, deadline) as scanner:
                if entry := scanner.database.call(call.id):
                    scanner.database.update_entry(entry.seq, status=call.status)
                    reason = entries.end(scanner, entry, in_background, resident)
                    report.look_at(scanner)
                if reason or scanner.is_behind:
                    call.caller.deferred.append(project.work_on)
        except recorder.NoCheckpoint as error:
            reason = str(error)
        if reason:
            call.warnings.append(_failed(checkpoint["root"], reason))
            call.goes_on = True  # so that the agent's next call ends it
    report.tell()
    prune.from_hook(call.config, call.env, resident)


def _mode_of(folder: str) -> int | None:
    try:
        return stat.S_IMODE(os.stat(folder).st_mode)
    except OSError:
        return None


def _save_root_mode(call: Call, root: str, mode: int | None) -> None:
    """A checkpoint holds what is in the root, and not the root itself, which `chmod -R` changes too."""
    if mode is None or _mode_of(root) in (mode, None):
        return
    from rtk.safety.change import Place, noted
    from rtk.safety.save.journal import CannotSave, Journal

    journal = Journal(call.command, key=call.id)
    journal.cwd, journal.client, journal.session = root, call.client, call.session
    with contextlib.suppress(CannotSave):
        journal.record(noted(root, Place.SAME, mode=mode))
        journal.finish()


def _leaves_a_job(call: Call) -> bool:
    has_jobs = any("background" in step.command.within for step in call.steps)
    return has_jobs and not any(step.name == "wait" for step in call.steps)


def _failed(root: str, reason: str) -> str:
    return f"no checkpoint of {root}: {reason}. Commands run as usual, and only the safety rules save."

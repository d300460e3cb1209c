"""What a pipe hid: arranges for a copy of a check's output, and afterwards names the failures that the result lacks."""

from __future__ import annotations

from rtk.core.exclusions import is_excluded, wants_raw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.hooks.call import Call
    from rtk.hooks.plan import Plan
    from rtk.hooks.turns.pipes.copies import Copy


def before(plan: Plan) -> None:
    """For a shell that reads the prelude, once the command's text is final."""
    if "|" not in plan.text or plan.script.problem or plan.edits:
        return
    from rtk.hooks.turns.checks import piped_checks  # few calls get this far

    checks = [
        step
        for step in piped_checks(plan.steps)
        if not (step.redefined or step.path_lost or wants_raw(plan.env, step.variables))
        and not is_excluded(step.argv, plan.config)
    ]
    if checks:
        from rtk.hooks.turns.pipes import copies

        if text := copies.shell_text(plan.steps, checks):
            plan.shell_text.append(text)
            plan.call.record.copies_pipes = True
        plan.explain("hidden", f"a copy is kept of what {checks[0].name} writes into the pipe")


def after(call: Call) -> None:
    if not (call.opened and call.record.copies_pipes) or call.running:
        return
    from rtk.hooks.turns.checks import piped_checks
    from rtk.hooks.turns.pipes import copies

    for copy in copies.read(call.opened, call.steps, piped_checks(call.steps)):
        _tell(call, copy)


def _tell(call: Call, copy: Copy) -> None:
    from rtk.core import recall
    from rtk.filters.contract import pointer
    from rtk.hooks.turns import reruns
    from rtk.hooks.turns.checks import runner_of
    from rtk.hooks.turns.pipes import masking, report

    reading = report.Reading(copy, call)
    if masking.may_mask(call.steps, copy.step):
        lines = report.masked_note(reading, call.output[: call.limit])
        if lines:
            call.notes.append("\n".join(lines[:1] if call.shared else lines))
            call.events.append(("hidden", copy.step.name))
        return
    results = reading.tests or call.tests  # jest reports on standard error, which may pass by the pipe
    if copy.step is runner_of(call.steps) and (line := reruns.changes(call, copy.step, results, reading.diagnostics)):
        call.notes.append(line)
    if lines := report.note(reading, call.output[: call.limit]):
        lines = lines[:1] if call.shared else lines
        key = recall.store(copy.output.encode(), call.project_root, call.env)
        lines += [pointer("its output" if copy.partial else "whole output", key)] if key else []
        call.notes.append("\n".join(lines))
        call.events.append(("hidden", copy.step.name))

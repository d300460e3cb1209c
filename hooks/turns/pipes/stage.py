"""What a pipe hid: arranges for a copy of a check's output, and afterwards adds the failures that the result lacks."""

from __future__ import annotations

from rtk.core.exclusions import is_excluded, wants_raw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.hooks.call import Call
    from rtk.hooks.plan import Plan
    from rtk.hooks.turns.pipes.reading import Reading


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


def readings(call: Call) -> list[Reading]:
    """The call's test results become those of the whole run, in place of what the pipe let through."""
    from rtk.hooks.turns.checks import piped_checks, runner_of
    from rtk.hooks.turns.pipes import copies
    from rtk.hooks.turns.pipes.reading import Reading

    if call.piped is None:
        found = copies.read(call.opened, call.steps, piped_checks(call.steps)) if call.opened else []
        call.piped = [Reading(copy, call) for copy in found]
        runner = runner_of(call.steps)
        for reading in call.piped:
            if reading.step is runner and reading.tests:  # jest reports on standard error, which may pass by the pipe
                call.tests[:], call.diagnostics[:] = reading.tests, reading.diagnostics
    return call.piped


def after(call: Call) -> None:
    if not call.record.copies_pipes or call.running:
        return
    from rtk.hooks.turns import reruns
    from rtk.hooks.turns.pipes.missing import Missing
    from rtk.hooks.turns.pipes.whole import was_shown

    found = readings(call)
    if line := reruns.changes(call):  # where the output cannot be replaced
        call.notes.append(line)
    seen = call.shown[: call.limit]
    for reading in found:
        if was_shown(reading, call):
            continue
        missing = Missing(reading, seen if call.shown == call.output else f"{seen}\n{call.output[: call.limit]}")
        note = missing.what and (missing.masked_note(call) if reading.masked else missing.note(call))
        if note:
            call.notes.append(note)
            call.events.append(("hidden", reading.step.name))

"""What a pipe hid: arranges for a copy of a check's output, and afterwards names the failures that the result lacks."""

from __future__ import annotations

from rtk.core.exclusions import is_excluded, wants_raw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.hooks.checks.copies import Copy
    from rtk.hooks.draft import Draft
    from rtk.hooks.finished import Finished


def apply(draft: Draft) -> None:
    """For a shell that reads the prelude, once the command's text is final."""
    if "|" not in draft.text or draft.script.problem or draft.edits:
        return
    from rtk.hooks.checks.commands import piped_checks  # few calls get this far

    checks = [
        step
        for step in piped_checks(draft.steps)
        if not (step.redefined or step.path_lost or wants_raw(draft.env, step.variables))
        and not is_excluded(step.argv, draft.config)
    ]
    if checks:
        from rtk.hooks.checks import copies

        copies.arrange(draft.text, draft.cwd, draft.steps, checks, draft.env)
        draft.explain("hidden", f"a copy is kept of what {checks[0].name} writes into the pipe")


def after(call: Finished) -> None:
    command, cwd = call.request.command, call.request.cwd
    if "|" not in command or call.recorded or call.running:
        return
    from rtk.hooks.checks import copies
    from rtk.hooks.checks.commands import piped_checks

    if copies.is_arranged(command, cwd, call.env):
        found = copies.read(command, cwd, call.steps, piped_checks(call.steps), call.env)
        copies.discard(command, cwd, call.env)
        for copy in found:
            _tell(call, copy)


def _tell(call: Finished, copy: Copy) -> None:
    from rtk.core import recall
    from rtk.filters.contract import pointer
    from rtk.hooks.checks import history, masking, report
    from rtk.hooks.checks.commands import runner_of

    reading = report.Reading(copy, call)
    if masking.may_mask(call.steps, copy.step):
        lines = report.masked_note(reading, call.output[: call.limit])
        if lines:
            call.notes.append("\n".join(lines[:1] if call.shared else lines))
            call.events.append(("hidden", copy.step.name))
        return
    results = reading.tests or call.tests  # jest reports on standard error, which may pass by the pipe
    if copy.step is runner_of(call.steps) and (line := history.changes(call, copy.step, results, reading.diagnostics)):
        call.notes.append(line)
    if lines := report.note(reading, call.output[: call.limit]):
        lines = lines[:1] if call.shared else lines
        key = recall.store(copy.output.encode(), call.request.project_root, call.env)
        lines += [pointer("its output" if copy.partial else "whole output", key)] if key else []
        call.notes.append("\n".join(lines))
        call.events.append(("hidden", copy.step.name))

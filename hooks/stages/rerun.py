"""Leads a test run with what changed since the last one. Behind a pipe, the `hidden` stage does so from its copy."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.hooks.finished import Finished


def after(call: Finished) -> None:
    if not call.tests:
        return
    from rtk.hooks.checks import copies, history  # most calls run no tests
    from rtk.hooks.checks.commands import runner_of

    step = runner_of(call.steps)
    if step is None or (not call.recorded and copies.is_arranged(call.request.command, call.request.cwd, call.env)):
        return
    if line := history.changes(call, step, call.tests, call.diagnostics):
        fits = len(line) + len(call.shown) < len(call.output)
        if fits or call.status:  # the exit trap, which handles failures, has no notes
            call.shown = f"{line}\n{call.shown}"
        else:
            call.notes.append(line)

"""Enters a call's test runs in the history, where the last pass is the point `green`."""

from __future__ import annotations

from rtk.hooks.turns.checks import runner_of, runs_tests

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.hooks.call import Call
    from rtk.hooks.turns.outcome import Outcome

_SIGNS_OF_TESTS = ("test", "jest", "mocha", "rspec", "phpunit")


def after(call: Call) -> None:
    may_test = call.tests or call.piped or call.status or any(word in call.command for word in _SIGNS_OF_TESTS)
    if call.recorded or call.running or not may_test:
        return
    if not call.config.flag("safety.checkpoints") or not (outcomes := _outcomes(call)):
        return
    from rtk.hooks.saving.recording import note_tests  # it imports SQLite
    from rtk.hooks.turns.tested_state import tested
    from rtk.safety.history.runs import run_of

    runs = []
    for step, outcome in outcomes:
        run = run_of(step, step.cwd or call.cwd, outcome.passed, outcome.totals)
        runs.append(run._replace(tested=tested(call, step))._asdict())
    note_tests(call, runs)


def _outcomes(call: Call) -> list[tuple[Step, Outcome]]:
    """Of the runs that are known to have passed or failed."""
    runner = runner_of(call.steps)
    piped = [reading for reading in call.piped or () if reading.tests]
    if not (runner or piped):
        return []
    from rtk.hooks.turns.outcome import last, outcome_of

    found = [(each.step, outcome_of(each.step, each.tests, each.diagnostics, each.copy.partial)) for each in piped]
    if runner and not any(step is runner for step, _ in found):
        if call.tests:
            found.append((runner, outcome_of(runner, call.tests, call.diagnostics, "pipe" in runner.command.within)))
        elif (stored := last(call, runner)) and stored.call == call.id:  # Claude Code's exit trap has parsed it
            found.append((runner, stored))
        elif runs_tests(runner):
            from rtk.hooks.turns import unseen_runs

            found.append((runner, unseen_runs.outcome(call, runner)))
    return [(step, outcome) for step, outcome in found if outcome.passed or outcome.failed]


def exists(call: Call, step: Step) -> bool:
    """Whether the history has a pass of the tests that this command ran."""
    from rtk.safety.history.green import has_passed
    from rtk.safety.history.runs import run_of

    return has_passed(call.cwd, run_of(step, step.cwd or call.cwd, False, {}), call.env)

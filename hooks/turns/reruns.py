"""How a test run differs from the last one of the same tests."""

from __future__ import annotations

import os
import re
from functools import cache

from rtk.core import tokens
from rtk.core.files import FileProblem, read_bytes
from rtk.filters.shapes.names import joined
from rtk.filters.shapes.text import clipped
from rtk.hooks.turns import green, notes, outcome
from rtk.hooks.turns.checks import label_of, runner_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from rtk.core.shell.flow import Step
    from rtk.filters.shapes.results import Result
    from rtk.hooks.call import Call
    from rtk.hooks.turns.outcome import Outcome, Test

_MOST_NAMED = 200  # characters for each group
_SHORT_NAMES = 60  # longer ones are given only where they tell tests apart
_MOST_LOOKED_UP = 100  # tests
_LARGEST_FILE = 1 << 20
_SET_UP = frozenset("cd export source . set".split())  # after any other command, the line must say whose it is
_WAY_TO_GREEN = "rtk show --from green"


def after(call: Call) -> None:
    """Leads a test run with what changed since the last one."""
    if not (line := changes(call)):
        return
    fits = len(line) + len(call.shown) < len(call.output)
    if fits or call.status or call.piped:  # the exit trap, which handles failures, has no notes
        call.shown = f"{line}\n{call.shown}"
        notes.count(call, tokens.of_result(line))
    else:
        call.notes.append(line)


def changes(call: Call) -> str:
    """One line, or nothing. This run becomes the last one."""
    step = runner_of(call.steps) if call.tests and call.session else None
    if step is None or step.command.within & {"loop", "function"} or not step.literal:
        return ""
    reading = next((each for each in call.piped or () if each.step is step), None)
    before = outcome.last(call, step)
    if (reading and reading.masked) or (before and before.call == call.id):
        return ""
    now = outcome.outcome_of(step, call.tests, call.diagnostics, "pipe" in step.command.within and not reading)
    folder = None if call.recorded else step.cwd
    now.spelled = _spelled(now.failing, folder)
    outcome.remember(call, step, now)
    parts = _compared(before, now, call.tests, folder) if before else []
    if _has_newly_failed(before, now) and _has_green(call, step, before) and notes.is_first_time(call, _WAY_TO_GREEN):
        if not parts:
            return f"edits since these tests passed: {_WAY_TO_GREEN}"
        parts.append(f"edits since they passed: {_WAY_TO_GREEN}")
    earlier = call.steps[: call.steps.index(step)]
    whose = f" of {label_of(step)}" if any(each.argv and each.name not in _SET_UP for each in earlier) else ""
    return f"since the last run{whose}: {'; '.join(parts)}" if parts else ""


def _has_newly_failed(before: Outcome | None, now: Outcome) -> bool:
    if before is None or not before.failed:
        return now.failed
    return before.ran is not None and not all(map(before.fails, now.failing))


def _has_green(call: Call, step: Step, before: Outcome | None) -> bool:
    return bool(before and before.passed) if call.recorded else green.exists(call, step)


def _compared(before: Outcome, now: Outcome, results: list[Result], folder: str | None) -> list[str]:
    still = [test for test in now.failing if before.fails(test)]
    new = [test for test in now.failing if not before.fails(test)] if before.ran is not None else []
    fates = _fates(before, now, results, folder)
    if not (fates or new) and (now.ran is None or before.ran is None):
        return []
    all_is_well = not now.failing and list(fates) in (["fixed"], ["no longer failing"])
    parts = [_group(tests, fate, not all_is_well) for fate, tests in fates.items()]
    if new:
        are_all_failures = now.ran is not None and not still
        parts.append(f"{len(new)} newly failing" if are_all_failures else _group(new, "newly failing", True))
    return parts + [f"{len(still)} still failing"] * bool(still)


def _fates(before: Outcome, now: Outcome, results: list[Result], folder: str | None) -> dict[str, list[Test]]:
    """What became of the tests that failed before and do not now, apart from those that may not have been reached."""
    gone = [test for test in before.failing if not now.fails(test)]
    passes = {name for result in results for name in result.passes}
    skips = {name for result in results for name in result.skips}
    was_spelled = set(before.spelled[:_MOST_LOOKED_UP]).intersection(gone)
    is_spelled = set(_spelled(was_spelled, folder))
    doubt = _doubt(before, now)
    are_enough = (now.ran or 0) >= (before.ran or len(before.failing))
    all_ran = outcome.counts_tests(results) and not now.left_out and are_enough
    fates: dict[str, list[Test]] = {}
    for test in gone:
        names = {test[0], f"{test[1]}::{test[0]}", f"{test[1]} > {test[0]}"}
        if skips & names:
            fate = "now skipped or expected to fail" if "xfailed" in now.totals else "now skipped"
        elif passes & names:
            fate = "fixed"
        elif now.ran is None:
            continue
        elif test in was_spelled and test not in is_spelled:
            fate = "removed or renamed"
        else:
            fate = "fixed" if all_ran and test in is_spelled else f"no longer failing{doubt}"
        fates.setdefault(fate, []).append(test)
    return fates


def _doubt(before: Outcome, now: Outcome) -> str:
    """A sign in the totals that a test which does not fail any more did not run."""
    if not before.totals:
        return ""
    growth = {name: count - before.totals.get(name, 0) for name, count in now.left_out.items()}
    if more := [f"{count} more {name}" for name, count in growth.items() if count > 0]:
        return f", but {' and '.join(more)}"
    fewer = (before.ran or 0) - (now.ran or 0)
    return f", but {fewer} fewer ran" if now.ran and fewer > 0 else ""


def _spelled(tests: Iterable[Test], folder: str | None) -> list[Test]:
    """Those whose names stand in their files, outside comments. The name of one with parameters does not."""

    @cache
    def code_of(file: str) -> str:
        try:
            text = read_bytes(os.path.join(folder or "", file), _LARGEST_FILE).decode("utf-8", "replace")
        except (OSError, FileProblem):
            return ""
        return re.sub(r"(?m)^[ \t]*(?:#|//).*", "", text)

    def is_spelled(name: str, file: str) -> bool:
        own = outcome.own_name(name)
        own = own.rpartition(".")[2] if re.fullmatch(r"[\w.]+", own) else own
        return own in code_of(file) and bool(re.search(rf"(?<!\w){re.escape(own)}(?!\w)", code_of(file)))

    return [test for test in list(tests)[:_MOST_LOOKED_UP] if folder and test[1] and is_spelled(*test)]


def _group(tests: list[Test], title: str, must_name: bool) -> str:
    """`2 no longer failing (a, b), but 2 more skipped`"""
    names = joined(name for name, _ in tests)
    title, comma, doubt = title.partition(",")
    if not must_name and len(names) > _SHORT_NAMES:
        return f"{len(tests)} {title}{comma}{doubt}"
    return f"{len(tests)} {title} ({clipped(names, _MOST_NAMED)}){comma}{doubt}"

"""How a test run ended whose output no parser has read: a wrapper condensed it, it went to a file, or its runner
is unknown."""

from __future__ import annotations

import os
import re

from rtk.core.files import FileProblem, read_bytes
from rtk.core.shell.flow import Step
from rtk.hooks.call import Call
from rtk.hooks.turns.outcome import Outcome, outcome_of

_LARGEST_LOG = 2 << 20
_FIRST_STATUS_OF_SHELL = 124  # from here on it was not found, or was killed
_NOT_IN_LINE = frozenset({"pipe", "substitution", "background", "function", "loop", "branch"})


def outcome(call: Call, runner: Step) -> Outcome:
    told = _told_by_wrapper(call)
    status, totals = told or (_own_status(call, runner), {})
    log = _log_of(call, runner) or ("" if told else _unread_output(call, runner))
    if log and (logged := _parsed(call, runner, log, status)):
        return logged
    found = Outcome([], None, totals)
    found.passed = status == 0
    found.failed = status is not None and 0 < status < _FIRST_STATUS_OF_SHELL
    return found


def _told_by_wrapper(call: Call) -> tuple[int, dict[str, int]] | None:
    """The status and the totals, if exactly one wrapper of the call has condensed a test run."""
    words = call.opened.shell_words() if call.opened else []
    told = [found for word in words if (found := re.fullmatch(r"tests:(\d{1,3}):(.*)", word))]
    if len(told) != 1:
        return None
    totals: dict[str, int] = {}
    for spelled, number in re.findall(r"(\w+)=(\d{1,9})", told[0][2]):
        name = spelled.replace("_", " ")
        totals[name] = totals.get(name, 0) + int(number)
    return int(told[0][1]), totals


def _unread_output(call: Call, runner: Step) -> str:
    """Where the client cannot replace a result, no stage has parsed it."""
    is_unread = not call.replaceable and not runner.command.within & _NOT_IN_LINE
    return call.output if is_unread else ""


def _own_status(call: Call, runner: Step) -> int | None:
    """The call's status, where that tells the runner's."""
    if runner.command.within & _NOT_IN_LINE or runner.command.joiner == "||" or "! " in call.command:
        return None
    at = call.steps.index(runner)
    earlier, later = call.steps[:at], call.steps[at + 1 :]
    if call.status == 0:
        return 0 if all(step.command.joiner == "&&" for step in later) else None
    has_run = not runner.command.joiner or all(step.name == "cd" for step in earlier)
    return call.status if has_run and not later else None


def _log_of(call: Call, runner: Step) -> str:
    """The text of the file that this call has sent the runner's output to."""
    outputs = [each for each in runner.command.redirects if each.operator in (">", ">|", "&>") and not each.harmless]
    name = outputs[0].target.literal if outputs and outputs[0].target else None
    if not (name and runner.cwd):
        return ""
    path = os.path.join(runner.cwd, name)
    try:
        is_new = os.stat(path).st_mtime >= call.record.started > 0
        return read_bytes(path, _LARGEST_LOG).decode(errors="replace") if is_new else ""
    except (OSError, FileProblem):
        return ""


def _parsed(call: Call, runner: Step, log: str, status: int | None) -> Outcome | None:
    from rtk.hooks.turns.pipes.copies import Copy  # these import the filters
    from rtk.hooks.turns.pipes.reading import Reading

    reading = Reading(Copy(runner, log, status, partial=False), call)
    return outcome_of(runner, reading.tests, reading.diagnostics, maybe_cut=False) if reading.tests else None

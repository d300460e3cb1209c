"""`green`: the last time that the tests which last failed had passed."""

from __future__ import annotations

import contextlib
import sqlite3
from collections.abc import Mapping, Sequence

from rtk.safety import project
from rtk.safety.history.entry import Entry, runs_in
from rtk.safety.history.runs import TestRun
from rtk.safety.history.timeline import NoSuchPoint
from rtk.safety.save.checkpoint import projects
from rtk.safety.save.checkpoint.database import Database

_Runs = Sequence[tuple[Entry, TestRun]]


def last_green(entries: Sequence[Entry], session: str) -> tuple[Entry, TestRun]:
    """The failure is that of `session` if it has one. The pass may be anybody's."""
    runs = [(entry, run) for entry in entries if entry.row.tests for run in entry.tests][::-1]
    if not runs:
        raise NoSuchPoint("there is no green: no test run is in this project's history")
    passes = [(entry, run) for entry, run in runs if run.is_green]
    failures = [(entry, run) for entry, run in runs if not run.passed]
    failures = [(entry, run) for entry, run in failures if entry.row.session == session] or failures
    if passes and not failures:
        return _widest_pass(passes)
    failed = (failures or runs)[0][1]
    green = _last_pass(failed, passes)
    # After a suite has failed, agents run one of its tests until that passes. The suite has not passed by that.
    for entry, wider in failures[1:]:
        if green and entry.order < green[0].order and green[1].covers(wider):
            break
        if wider.covers(failed) and not failed.covers(wider):
            earlier = _last_pass(wider, passes)
            if earlier and earlier[0].order < entry.order:
                failed, green = wider, earlier
    if green is None:
        raise NoSuchPoint(f"there is no green: the history has no pass of `{failed.command}` to go back to")
    return green


def _last_pass(failed: TestRun, passes: _Runs) -> tuple[Entry, TestRun] | None:
    return next(((entry, run) for entry, run in passes if run.covers(failed)), None)


def _widest_pass(passes: _Runs) -> tuple[Entry, TestRun]:
    """The newest, unless an earlier one ran more."""
    found = passes[0]
    for entry, run in passes:
        if run.covers(found[1]) and not found[1].covers(run):
            found = entry, run
    return found


def has_passed(cwd: str, failed: TestRun, env: Mapping[str, str]) -> bool:
    """Whether `green` exists for this run. It reads one database and no records, so a hook may ask."""
    root = projects.root_of(cwd, cwd, env)
    try:
        name = projects.name_of(root, project.identity(root), env)
        with contextlib.closing(Database(name, env)) as database:
            rows = database.query("SELECT tests FROM entries WHERE tests IS NOT NULL ORDER BY seq DESC")
            return any(run.is_green and run.covers(failed) for (tests,) in rows for run in runs_in(tests))
    except (OSError, sqlite3.Error):
        return False

"""Handing a task's own output to the filter of the tool that printed it."""

from __future__ import annotations

from rtk.filters.channel import condense, decode, encode
from rtk.filters.contract import Filter, Run


def condensed_inside(run: Run, lines: list[str], chosen: Filter | None = None, limit: int | None = None) -> list[str]:
    """With no filter, by shape. The task's status is left unknown, since its runner reports that.

    `limit` gives the task a share of its own in place of what is left of the run's.
    """
    if not lines:
        return []
    inner = Run(run.cwd, run.keep, run.ignored)
    inner.partial, inner.tests, inner.diagnostics = run.partial or not run.ended, run.tests, run.diagnostics
    inner.limit, inner.spent = (run.limit, run.spent) if limit is None else (limit, 0)
    spent_before = inner.spent
    text = decode(condense(chosen or Filter(by_shape=True), inner, encode("\n".join(lines) + "\n"), None))
    run.spent += inner.spent - spent_before
    return text.split("\n")[:-1]

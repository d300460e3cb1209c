"""Condensing one stretch of output by itself, such as what a test printed."""

from __future__ import annotations

from rtk.filters.contract import Filter, Lines, Run
from rtk.filters.engine import Engine


def condensed(chosen: Filter, text: list[str], run: Run) -> list[str]:
    """The stretch gets a run of its own, so that what is found in it is neither recorded nor paid for twice."""
    inner = run.child(recorded=False)
    inner.ended = True
    engine = Engine(chosen, inner, Lines(text))
    engine.advance()
    engine.finish()
    return engine.drain()

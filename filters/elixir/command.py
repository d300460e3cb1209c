"""mix."""

from __future__ import annotations

from rtk.filters.contract import Condenser, Filter, Run
from rtk.filters.elixir.compiler import Compiler
from rtk.filters.elixir.exunit import ExUnit
from rtk.filters.table import Call

_UNTOUCHED = ("--listen-on-stdin", "--breakpoints", "-b", "--format", "--formatter", "--verbose", "--profile")


def select(call: Call) -> Filter | None:
    if call.has(*_UNTOUCHED):
        return None

    def condensers(run: Run) -> list[Condenser]:
        return [Compiler(run), ExUnit(run, certain=True)] if call.subcommand == "test" else [Compiler(run)]

    return Filter(condensers, by_shape=True)

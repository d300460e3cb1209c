"""`coverage report`, and `coverage run` of a script. With `-m` it is a launcher, and the tool has its own filter."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Filter, Lines
from rtk.filters.python.pytest_sections import take_coverage
from rtk.filters.table import Call


def select(call: Call) -> Filter | None:
    if call.subcommand == "run":
        return Filter(by_shape=True)
    return Filter(lambda run: [Report(run)]) if call.value("--format") in (None, "text") else None


class Report(Condenser):
    opens = r"Name +Stmts "

    def take(self, lines: Lines) -> Iterable[str] | None:
        return take_coverage(lines)

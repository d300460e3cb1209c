"""`golangci-lint run`, in its text format."""

from __future__ import annotations

from rtk.core.shell.options import first_operand
from rtk.core.shell.programs import global_options
from rtk.filters.contract import Filter
from rtk.filters.go.findings import Findings
from rtk.filters.table import Call

_FORMAT_OPTIONS = ("--out-format", "--output.", "--print-issued-lines", "--show-stats")


def select(call: Call) -> Filter | None:
    at = first_operand(call.args, global_options("golangci-lint"))
    if call.args[at : at + 1] != ["run"] or call.has("-h"):
        return None
    if any(word.startswith(_FORMAT_OPTIONS) for word in call.args):
        return None
    return Filter(lambda run: [Findings(run)])

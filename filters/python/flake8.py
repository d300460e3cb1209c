"""flake8. Its lines are those of ruff's concise format."""

from __future__ import annotations

from rtk.filters.contract import Filter
from rtk.filters.python.launcher import launcher_noise
from rtk.filters.python.ruff import Findings
from rtk.filters.table import Call

_UNTOUCHED = ("--format", "--show-source", "--bug-report", "-q", "--quiet", "-v", "--verbose", "-h")


def select(call: Call) -> Filter | None:
    return None if call.has(*_UNTOUCHED) else Filter(lambda run: [*launcher_noise(call, run), Findings(run)])

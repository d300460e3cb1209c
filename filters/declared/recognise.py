"""unittest can be told by its looks. ctest's recogniser is with the other native tools."""

from __future__ import annotations

from rtk.filters.contract import Condenser, Run
from rtk.filters.python.unittest import Unittest


def recognisers(run: Run) -> list[Condenser]:
    return [Unittest(run)]

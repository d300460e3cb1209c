"""Which calls of `go` are condensed, and by what."""

from __future__ import annotations

from rtk.filters.contract import Filter
from rtk.filters.go.findings import Findings
from rtk.filters.table import Call

# Machine formats, traces of the build, the compiler's own reports (-gcflags=-m), and fuzzing, which never ends.
_UNTOUCHED = ("json", "x", "n", "h", "help", "gcflags", "fuzz", "test.fuzz", "diff", "list", "test.list")


def select(call: Call) -> Filter | None:
    if call.has(*(dashes + name for name in _UNTOUCHED for dashes in ("-", "--"))):
        return None
    if call.subcommand != "test":
        return None if call.has("-c") else Filter(lambda run: [Findings(run)])
    from rtk.filters.go.gotest import GoTest  # a build does not pay for these
    from rtk.filters.go.stacks import Goroutines, Races

    return Filter(lambda run: [GoTest(run, certain=True), Goroutines(run), Races(run), Findings(run, headed=True)])

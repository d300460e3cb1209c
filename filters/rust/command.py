"""Which cargo calls are condensed, and by what."""

from __future__ import annotations

from collections.abc import Callable

from rtk.core.shell.options import Options
from rtk.filters.contract import Condenser, Filter, Run
from rtk.filters.rust.build import Build
from rtk.filters.rust.panic import Panics
from rtk.filters.table import Call

_UNTOUCHED = (
    "-h", "-v", "-vv", "--verbose", "--message-format", "--unit-graph", "--build-plan", "--explain",
    "--future-incompat-report", "--debugger", "--tracer",
)  # fmt: skip
_VALUED = (
    "-p -j -F -Z --package --exclude --jobs --features --test --bin --example --bench --target --target-dir --profile "
    "--manifest-path --color --config"
)
_UNTOUCHED_AFTER_DASHES = frozenset(
    {"-h", "--help", "help", "--version", "--format", "--error-format", "--emit", "--print-config"}
)


def select(call: Call) -> Filter | None:
    passed_on = call.args[call.args.index("--") + 1 :] if "--" in call.args else []
    if call.has(*_UNTOUCHED) or any(word.partition("=")[0] in _UNTOUCHED_AFTER_DASHES for word in passed_on):
        return None
    # The imports are inside the branches so that a build does not pay for the test runners.
    if call.subcommand in ("test", "t"):
        if "--list" in passed_on or call.has("--no-run"):
            return _build(verdict=False)
        from rtk.filters.rust.crash import CrashedBinary
        from rtk.filters.rust.libtest import Libtest

        selects = any(word[:1] != "-" for word in Options(call.rest, _VALUED).operands)  # by a part of their names
        return _build(lambda run: Libtest(run, certain=True), CrashedBinary, verdict=False, names_passes=selects)
    if call.subcommand == "nextest":
        if not {"run", "r"} & set(call.rest):
            return None
        if call.has("--status-level", "--final-status-level", "--success-output", "--no-run"):
            return _build(verdict=False)
        from rtk.filters.rust.nextest import Nextest

        return _build(lambda run: Nextest(run, certain=True), verdict=False)
    if call.subcommand == "fmt":
        from rtk.filters.rust.rustfmt import FormatDiffs

        return _build(FormatDiffs)
    if call.subcommand == "install":
        return None if call.has("--list") else _build(verdict=False)
    return _build()


def _build(*then: Callable[[Run], Condenser], verdict: bool = True, names_passes: bool = False) -> Filter:
    def condensers(run: Run) -> list[Condenser]:
        return [*(each(run) for each in then), Build(run, verdict), Panics(run)]

    return Filter(condensers, names_passes=names_passes)

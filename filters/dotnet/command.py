"""dotnet build, test, restore, format and their like."""

from __future__ import annotations

from rtk.filters.contract import Condenser, Filter, Pattern, Run
from rtk.filters.dotnet.msbuild import Build
from rtk.filters.table import Call

# A listing, a value that was asked for, a prompt, or a log that was wanted in full.
_UNTOUCHED = Pattern(
    r"(?i) (?:(?:--?|/)(?:h|\?|list-tests|interactive|get(?:Property|Item|TargetResult)|pp|preprocess|targets|ts)"
    r"|(?:--?|/)v(?:erbosity)?[ :=](?:d|detailed|diag|diagnostic))[ :=]"
)


def select(call: Call) -> Filter | None:
    if _UNTOUCHED.search(f" {' '.join(call.args)} ") or (call.subcommand == "test" and call.has("-t")):
        return None

    def condensers(run: Run) -> list[Condenser]:
        if call.subcommand != "test":
            return [Build(run)]
        from rtk.filters.dotnet.vstest import VSTest  # its patterns are large

        return [Build(run), VSTest(run, certain=True)]

    return Filter(condensers, by_shape=True)

"""A test run as the history keeps it, and which runs stand for which."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from rtk.core.paths import inside
from rtk.core.shell.flow import Step
from rtk.core.shell.launchers import launched
from rtk.core.shell.options import Options

_VALUED = (
    "--tb --reporter --maxfail --durations -r -count -k -m -n -j -t -run -p --numprocesses --jobs --timeout -timeout "
    "--cov-report --junitxml --deselect --ignore"
)
_SELECTS_NOTHING = frozenset(
    "-v -q -s -r -x -l -n -j --verbose --quiet --silent --tb --no-header --color --no-color --reporter --nocapture "
    "-count --disable-warnings --durations --maxfail --bail --exitfirst --showlocals --numprocesses --jobs --timeout "
    "-timeout -failfast --failfast --fail-fast --no-fail-fast --stop-on-failure --ff --failed-first --runInBand "
    "--cov --cov-report --coverage -cover --junitxml --no-summary".split()
)
_OPTION_VARIABLES = ("PYTEST_ADDOPTS", "GOFLAGS", "SPEC_OPTS", "TESTOPTS")
_NARROWS = frozenset(
    "-k -m -t -run -skip --lf --last-failed --sw --stepwise --deselect --ignore --testNamePattern --test-name-pattern "
    "--grep --filter --example --only-failures --onlyFailures --lib --doc --exact --tests -short".split()
)
_SUBCOMMANDS = frozenset("test t run run-script nextest discover".split())

Tested = Literal["start", "end", "neither"]


class TestRun(NamedTuple):
    """`options` and `operands` are those that may choose tests. `totals` are in the runner's own words.

    `tested` says whether it saw the files as they were at the start of its call, or at the end.
    """

    tool: str
    folder: str
    options: list[list[str]]
    operands: list[str]
    passed: bool
    totals: dict[str, int]
    tested: Tested = "end"

    @property
    def is_green(self) -> bool:
        """It passed, on files that can be brought back."""
        return self.passed and self.tested != "neither"

    @property
    def command(self) -> str:
        options = [f"{name} {value}".strip() for name, value in self.options]
        return " ".join([self.tool, *self.operands, *options])

    def covers(self, other: TestRun) -> bool:
        """Whether it ran all the tests that the other did, in the same way."""
        if (self.tool, self.folder) != (other.tool, other.folder):
            return False
        if any(option not in other.options for option in self.options):
            return False
        if any(option[0] not in _NARROWS for option in other.options if option not in self.options):
            return False
        return self._selects_all_of(other)

    def _selects_all_of(self, other: TestRun) -> bool:
        if self.operands == other.operands:
            return True
        if _script(self) != _script(other):
            return False
        own, theirs = _selection(self), _selection(other)
        if not own:  # go then takes one package, and other runners take all tests
            return self.tool != "go"
        return bool(theirs) and all(any(_is_within(name, wider) for wider in own) for name in theirs)


def run_of(step: Step, cwd: str, passed: bool, totals: Mapping[str, int]) -> TestRun:
    tool, args = launched(step.argv)
    for name in _OPTION_VARIABLES:
        args += (step.variables.get(name) or "").split()
    parsed = Options([word for word in args if word != "--"], _VALUED, bundles=tool != "go")
    options = sorted([name, value] for name, value in parsed.options if name not in _SELECTS_NOTHING)
    if tool == "pytest":  # there `-p` is for plug-ins, and elsewhere for a package
        options = [option for option in options if option[0] != "-p"]
    operands = [os.path.normpath(each.removeprefix(f"{cwd}/")) for each in parsed.operands]
    return TestRun(tool, cwd, options, operands, passed, dict(totals))


def _script(run: TestRun) -> list[str]:
    """The operands that say what to run, and not which tests: `test` for `go test`, `run e2e` for `npm run e2e`."""
    if run.tool in ("make", "just", "task", "rake"):
        return run.operands
    if run.tool in ("npm", "pnpm", "yarn", "bun") and run.operands[:1] in (["run"], ["run-script"]):
        return run.operands[:2]
    count = next((at for at, word in enumerate(run.operands) if word not in _SUBCOMMANDS), len(run.operands))
    return run.operands[:count]


def _selection(run: TestRun) -> list[str]:
    return run.operands[len(_script(run)) :]


def _is_within(name: str, wider: str) -> bool:
    """A test in its file, a file in its folder, or a package in go's `./...`."""
    if wider in (".", "..."):
        return wider == "..." or not name.endswith("...")
    return inside(name, wider.removesuffix("/...")) or bool(re.match(re.escape(wider) + r"(::|[:.\[])", name))

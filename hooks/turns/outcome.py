"""What is known of how a test run ended. The last outcome of each test command is a JSON object in `test-runs/v1`."""

from __future__ import annotations

import contextlib
import json
import os
import re

from rtk.core import spool
from rtk.core.files import FileProblem, digest, read_bytes, write_atomically
from rtk.core.paths import data_dir, private_dir
from rtk.core.shell.launchers import launched
from rtk.core.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from rtk.core.shell.flow import Step
    from rtk.filters.shapes.results import Diagnostic, Failure, Result
    from rtk.hooks.call import Call

    Test = tuple[str, str]  # its name, and its file if that is known

_FOLDER = "test-runs/v1"
_MOST_KEPT = 2000
_VERBOSITY = frozenset(
    "-v -q -s -r -x --verbose --quiet --silent --tb --no-header --color --no-color --reporter --nocapture -count "
    "--disable-warnings --durations --maxfail --bail --".split()
)
_FAIL_FAST = frozenset("-x --exitfirst --maxfail --bail -failfast --failfast --fail-fast --stop-on-failure".split())
_UNCOUNTED = ("go test",)  # it counts neither passes nor skips
_TOTALS_IN_PARTS = ("go test", "cargo test", "dotnet test", "gradle test", "mvn test")
_UNNAMED = r"\(.*\)"  # what a parser puts for a name that a pipe has cut off
_OF_TESTS_THAT_RAN = r"pass|fail|error|flaky|ran$|rerun|warning|assertion|deprecation|risky|subtests"
_recorded: dict[str, Outcome] = {}


class Outcome:
    """`ran` counts the tests, and is None unless the run went to its end and all of its failures are known."""

    def __init__(self, failing: list[Test], ran: int | None, totals: Mapping[str, int]) -> None:
        self.failing, self.ran, self.totals = failing, ran, dict(totals)
        self.passed = False  # it went to its end, and tests ran and none failed
        self.failed = bool(failing)  # or a file of tests did not load
        self.call = ""
        self.spelled: list[Test] = []  # the failing tests whose names stood in their files
        self._exact = set(failing)
        self._by_own_name: dict[str, list[Test]] = {}
        for test in failing:
            self._by_own_name.setdefault(own_name(test[0]), []).append(test)

    def fails(self, test: Test) -> bool:
        namesakes = self._by_own_name.get(own_name(test[0]), ())
        return test in self._exact or any(_is_same(test, other) for other in namesakes)

    @property
    def left_out(self) -> dict[str, int]:
        """The totals of tests that neither passed nor failed, such as `skipped` and `xfailed`."""
        return {name: count for name, count in self.totals.items() if not re.match(_OF_TESTS_THAT_RAN, name)}


def own_name(name: str) -> str:
    """Without the file, classes or groups, which a runner spells in several ways."""
    function, bracket, case = name.partition("[")
    return re.split(r"::| [>›] ", function)[-1] + bracket + case


def _test(failure: Failure) -> Test:
    """The file stands in the place or before the name, by how much the runner was asked to print."""
    file = re.match(r"[^\s:(]+\.\w+(?=::)", failure.name) or re.match(r"[^\s:(]+\.\w+", failure.place)
    return (failure.name.removeprefix(f"{file[0]}::"), file[0]) if file else (failure.name, "")


def _is_same(one: Test, other: Test) -> bool:
    has_same_name = one[0].endswith(other[0]) or other[0].endswith(one[0])
    return has_same_name and (one[1] == other[1] or not (one[1] and other[1]))


def outcome_of(step: Step, results: list[Result], diagnostics: list[Diagnostic], maybe_cut: bool) -> Outcome:
    """`maybe_cut`: the results are from what a pipe let through."""
    found = [each for result in results for each in result.failures]
    failures = [each for each in found if each.is_test and not re.fullmatch(_UNNAMED, each.name)]
    failing = list(dict.fromkeys(map(_test, failures)))
    totals: dict[str, int] = {}
    for result in results:
        totals |= {name: totals.get(name, 0) + count for name, count in (result.totals or {}).items()}
    has_totals = all(result.totals is not None and not result.stopped for result in results)
    if has_totals and len(failing) > _count(totals, "fail|error"):  # some test was read under two names
        failing, has_totals = [], False
    # A compiler's error, or a file that did not load, has kept some of the tests from running.
    is_blocked = len(failures) < len(found) or any(not each.minor for each in diagnostics)
    gave_up = failures and any(word.partition("=")[0] in _FAIL_FAST for word in step.argv)
    crashed = any(each.message.startswith("panic:") for each in failures)
    is_part = maybe_cut and any(result.runner in _TOTALS_IN_PARTS for result in results)
    ended_early = is_blocked or gave_up or crashed or is_part or _count(totals, "not run|interrupted|cancelled")
    is_whole = has_totals and not ended_early and _count(totals, "^fail") <= len(failures) <= _MOST_KEPT
    outcome = Outcome(failing[:_MOST_KEPT], _ran(totals) if is_whole else None, totals)
    outcome.failed = bool(found or _count(totals, "^fail|^error"))
    outcome.passed = is_whole and not outcome.failed and bool(outcome.ran or not counts_tests(results))
    return outcome


def counts_tests(results: list[Result]) -> bool:
    return not any(result.runner in _UNCOUNTED for result in results)


def _ran(totals: Mapping[str, int]) -> int:
    if "ran" in totals:
        return totals["ran"] - _count(totals, "^(?:skip|excluded|pending|invalid)")
    return _count(totals, "^(?:pass|fail|error|flaky)")


def _count(totals: Mapping[str, int], names: str) -> int:
    """Runners have their own words for the outcomes."""
    return sum(count for name, count in totals.items() if re.search(names, name))


def _key(call: Call, step: Step) -> str:
    tool, args = launched(step.argv)
    options = Options([word for word in args if word != "--"], "--tb --reporter --maxfail --durations -r -count")
    selection = [option for option in options.options if option[0] not in _VERBOSITY]
    return digest(repr((call.session, step.cwd, tool, selection, [each.rstrip("/") for each in options.operands])))


def last(call: Call, step: Step) -> Outcome | None:
    """Of the same tests in this conversation. The exit trap may have run in a sandbox, and then wrote to the spool."""
    key = _key(call, step)
    if call.recorded:
        return _recorded.get(key)
    paths = [f"{data_dir(call.env)}/{_FOLDER}/{key}", *(f"{each}/test-runs/{key}" for each in spool.existing(call.env))]
    try:
        row = json.loads(read_bytes(max(filter(os.path.isfile, paths), key=os.path.getmtime)))
        totals = {str(name): int(count) for name, count in row.get("totals", {}).items()}
        outcome = Outcome(_tests(row["failing"]), row["ran"] and int(row["ran"]), totals)
        outcome.passed, outcome.failed = bool(row.get("passed")), bool(row.get("failed"))
        outcome.call, outcome.spelled = str(row.get("call", "")), _tests(row.get("spelled", []))
    except (OSError, ValueError, KeyError, TypeError, AttributeError, FileProblem):
        return None
    return outcome


def _tests(rows: list[list[object]]) -> list[Test]:
    return [(str(name), str(file)) for name, file in rows]


def remember(call: Call, step: Step, outcome: Outcome) -> None:
    key, outcome.call = _key(call, step), call.id
    if call.recorded:
        _recorded[key] = outcome
        return
    data = json.dumps({name: value for name, value in vars(outcome).items() if not name.startswith("_")}).encode()
    for in_spool in (False, True):
        with contextlib.suppress(OSError):
            folder = f"{spool.writable(call.env)}/test-runs" if in_spool else private_dir(_FOLDER, call.env)
            os.makedirs(folder, exist_ok=True)
            write_atomically(f"{folder}/{key}", data, 0o600, durable=False)
            return

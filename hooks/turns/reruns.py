"""How a test run differs from the last one of the same tests. That one is a JSON object in `test-runs/v1`."""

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
from rtk.filters.shapes.names import joined
from rtk.filters.shapes.text import clipped
from rtk.hooks.turns.checks import runner_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from rtk.core.shell.flow import Step
    from rtk.filters.shapes.results import Diagnostic, Failure, Result
    from rtk.hooks.call import Call

    Test = tuple[str, str]  # its name, and its file if that is known

_FOLDER = "test-runs/v1"
_MOST_KEPT = 2000
_MOST_NAMED = 200  # characters for each group
_VERBOSITY = frozenset(
    "-v -q -s -r -x --verbose --quiet --silent --tb --no-header --color --no-color --reporter --nocapture -count "
    "--disable-warnings --durations --maxfail --bail --".split()
)
_FAIL_FAST = frozenset("-x --exitfirst --maxfail --bail -failfast --failfast --fail-fast --stop-on-failure".split())
_UNCOUNTED = ("go test",)  # it counts no passes
_recorded: dict[str, Summary] = {}


class Summary:
    """`ran` counts the tests, and is None unless the run went to its end and all of its failures are known."""

    def __init__(self, failing: list[Test], ran: int | None) -> None:
        self.failing, self.ran = failing, ran
        self._exact = set(failing)
        self._by_own_name: dict[str, list[Test]] = {}
        for test in failing:
            self._by_own_name.setdefault(own_name(test[0]), []).append(test)

    def has(self, test: Test) -> bool:
        return test in self._exact or any(
            _is_same(test, other) for other in self._by_own_name.get(own_name(test[0]), ())
        )


def own_name(name: str) -> str:
    """Without the file, classes or groups, which a runner spells in several ways."""
    function, bracket, case = name.partition("[")
    return re.split(r"::| [>›] ", function)[-1] + bracket + case


def _test(failure: Failure) -> Test:
    """The file stands in the place or before the name, by how much the runner was asked to print."""
    file = re.match(r"[^\s:(]+\.\w+(?=::)", failure.name) or re.match(r"[^\s:(]+\.\w+", failure.place)
    return (failure.name.removeprefix(f"{file[0]}::"), file[0]) if file else (failure.name, "")


def _is_same(one: Test, other: Test) -> bool:
    return (one[0].endswith(other[0]) or other[0].endswith(one[0])) and (
        one[1] == other[1] or not (one[1] and other[1])
    )


def _summary(step: Step, results: list[Result], errors: bool) -> Summary:
    failures = [each for result in results for each in result.failures]
    failing = list(dict.fromkeys(map(_test, failures)))
    is_whole = all(result.totals is not None and not result.stopped for result in results)
    if is_whole and len(failing) > _count(results, "fail|error"):  # some test was read under two names
        return Summary([], None)
    gave_up = failures and any(word.partition("=")[0] in _FAIL_FAST for word in step.argv)
    crashed = any(each.message.startswith("panic:") for each in failures)
    is_whole = is_whole and not (errors or gave_up or crashed or _count(results, "not run|interrupted|cancelled"))
    if not (is_whole and _count(results, "^fail") <= len(failures) <= _MOST_KEPT):
        return Summary(failing[:_MOST_KEPT], None)
    if _count(results, "^ran$"):
        return Summary(failing, _count(results, "^ran$") - _count(results, "^(?:skip|excluded|pending|invalid)"))
    return Summary(failing, _count(results, "^(?:pass|fail|error|flaky)"))


def _count(results: list[Result], names: str) -> int:
    """Runners have their own words for the outcomes."""
    return sum(n for result in results for name, n in (result.totals or {}).items() if re.search(names, name))


def after(call: Call) -> None:
    """Leads a test run with what changed since the last one. Behind a pipe, the pipes stage does so from its copy."""
    step = runner_of(call.steps) if call.tests and not call.record.copies_pipes else None
    line = changes(call, step, call.tests, call.diagnostics) if step else ""
    if not line:
        return
    fits = len(line) + len(call.shown) < len(call.output)
    if fits or call.status:  # the exit trap, which handles failures, has no notes
        call.shown = f"{line}\n{call.shown}"
    else:
        call.notes.append(line)


def changes(call: Call, step: Step, results: list[Result], diagnostics: list[Diagnostic]) -> str:
    """One line, or nothing. This run becomes the last one."""
    if not (results and call.session) or step.command.within & {"loop", "function"} or not step.literal:
        return ""
    # A compiler's error may have kept some of the tests from running.
    key, now = _key(call, step), _summary(step, results, errors=any(not each.minor for each in diagnostics))
    if call.recorded:
        before, _recorded[key] = _recorded.get(key), now
    else:
        before = _load(key, call.env)
        _store(key, now, call.env)
    return _described(before, now, results) if before else ""


def _described(before: Summary, now: Summary, results: list[Result]) -> str:
    passes = {name for result in results for name in result.passes}
    # A test that no longer fails may also have been skipped, deleted or never reached.
    is_uncounted = all(result.runner in _UNCOUNTED for result in results)
    all_ran = now.ran is not None and (is_uncounted or now.ran >= (before.ran or len(before.failing)))
    fixed = [
        test
        for test in before.failing
        if not now.has(test) and (all_ran or passes & {test[0], f"{test[1]}::{test[0]}"})
    ]
    still = [test for test in now.failing if before.has(test)]
    new = [test for test in now.failing if not before.has(test)] if before.ran is not None else []
    if not (fixed or new) and (now.ran is None or before.ran is None):
        return ""
    parts = [
        _group(fixed, "fixed", True),
        _group(new, "newly failing", bool(still)),
        _group(still, "still failing", False),
    ]
    return "since the last run: " + "; ".join(filter(None, parts)) if any(parts) else ""


def _group(tests: list[Test], title: str, named: bool) -> str:
    names = joined(name or file for name, file in tests)
    return "" if not tests else f"{len(tests)} {title}" + (f" ({clipped(names, _MOST_NAMED)})" if named else "")


def _key(call: Call, step: Step) -> str:
    tool, args = launched(step.argv)
    options = Options([word for word in args if word != "--"], "--tb --reporter --maxfail --durations -r -count")
    selection = [option for option in options.options if option[0] not in _VERBOSITY]
    return digest(repr((call.session, step.cwd, tool, selection, [each.rstrip("/") for each in options.operands])))


def _load(key: str, env: Mapping[str, str]) -> Summary | None:
    """The exit trap may have run in a sandbox, and then wrote to the spool."""
    paths = [f"{data_dir(env)}/{_FOLDER}/{key}", *(f"{folder}/test-runs/{key}" for folder in spool.existing(env))]
    try:
        row = json.loads(read_bytes(max(filter(os.path.isfile, paths), key=os.path.getmtime)))
        return Summary([(str(name), str(file)) for name, file in row["failing"]], row["ran"] and int(row["ran"]))
    except (OSError, ValueError, KeyError, TypeError, FileProblem):
        return None


def _store(key: str, summary: Summary, env: Mapping[str, str]) -> None:
    data = json.dumps({"failing": summary.failing, "ran": summary.ran}).encode()
    for in_spool in (False, True):
        with contextlib.suppress(OSError):
            folder = f"{spool.writable(env)}/test-runs" if in_spool else private_dir(_FOLDER, env)
            os.makedirs(folder, exist_ok=True)
            write_atomically(f"{folder}/{key}", data, 0o600, durable=False)
            return

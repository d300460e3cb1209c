"""How a test run differs from the last one of the same tests. That one is a JSON object in `test-runs/v1`."""

from __future__ import annotations

import contextlib
import json
import os

from rtk.core import spool
from rtk.core.files import FileProblem, expire, read_bytes, write_atomically
from rtk.core.paths import data_dir, private_dir
from rtk.core.shell.launchers import launched
from rtk.core.shell.options import Options
from rtk.filters.shapes.names import joined
from rtk.filters.shapes.text import clipped
from rtk.hooks.marks import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from rtk.core.shell.flow import Step
    from rtk.filters.shapes.results import Result
    from rtk.hooks.finished import Finished

    Test = tuple[str, str]  # its name, and its file if that is known

_FOLDER = "test-runs/v1"
_LIFETIME = 86400
_MOST_KEPT = 2000
_MOST_NAMED = 200  # characters for each group
_VERBOSITY = frozenset(
    "-v -q -s -r -x --verbose --quiet --silent --tb --no-header --color --no-color --reporter --nocapture -count "
    "--disable-warnings --durations --maxfail --bail --".split()
)
_NOT_RUN = ("skip", "ignor", "deselect", "filter", "todo", "pending", "warn", "not run", "cached")
_recorded: dict[str, Summary] = {}


class Summary:
    """`ran` counts the tests, and is None unless the run went to its end and all of its failures are known."""

    def __init__(self, failing: list[Test], ran: int | None) -> None:
        self.failing, self.ran = failing, ran

    def has(self, test: Test) -> bool:
        return test in self.failing or any(name == test[0] and not (file and test[1]) for name, file in self.failing)


def _summary(results: list[Result]) -> Summary:
    failing = [(each.name, each.place.partition(":")[0]) for result in results for each in result.failures]
    totals = [(name, n) for result in results for name, n in (result.totals or {}).items()]
    failed = sum(n for name, n in totals if name in ("failed", "failures", "failing", "fail"))
    whole = all(result.totals is not None and not result.stopped for result in results)
    ran = sum(n for name, n in totals if not name.startswith(_NOT_RUN))
    return Summary(
        list(dict.fromkeys(failing))[:_MOST_KEPT], ran if whole and failed <= len(failing) <= _MOST_KEPT else None
    )


def changes(call: Finished, step: Step, results: list[Result]) -> str:
    """One line, or nothing. This run becomes the last one."""
    if not (results and call.request.session) or step.command.within & {"loop", "function"} or not step.literal:
        return ""
    key, now = _key(call, step), _summary(results)
    if call.recorded:
        before, _recorded[key] = _recorded.get(key), now
    else:
        before = _load(key, call.env)
        _store(key, now, call.env)
    return _described(before, now, results) if before else ""


def _described(before: Summary, now: Summary, results: list[Result]) -> str:
    passes = {name for result in results for name in result.passes}
    all_named = passes and len(passes) >= sum((result.totals or {}).get("passed", 0) for result in results)
    # A test that no longer fails may also have been skipped, deleted or never reached.
    all_ran = now.ran is not None and now.ran >= (before.ran or len(before.failing)) and not all_named
    fixed = [test for test in before.failing if not now.has(test) and (all_ran or test[0] in passes)]
    still = [test for test in now.failing if before.has(test)]
    new = [test for test in now.failing if not before.has(test)] if before.ran is not None else []
    if still and not (fixed or new) and (now.ran is None or before.ran is None):
        return ""
    parts = [
        _group(fixed, "fixed", True),
        _group(new, "newly failing", bool(still)),
        _group(still, "still failing", False),
    ]
    return "since the last run: " + "; ".join(filter(None, parts)) if any(parts) else ""


def _group(tests: list[Test], title: str, named: bool) -> str:
    names = joined(name.removeprefix(f"{file}::") for name, file in tests)
    return "" if not tests else f"{len(tests)} {title}" + (f" ({clipped(names, _MOST_NAMED)})" if named else "")


def _key(call: Finished, step: Step) -> str:
    tool, args = launched(step.argv)
    options = Options([word for word in args if word != "--"], "--tb --reporter --maxfail --durations -r -count")
    selection = [option for option in options.options if option[0] not in _VERBOSITY]
    return digest(
        repr((call.request.session, step.cwd, tool, selection, [each.rstrip("/") for each in options.operands]))
    )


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
    for make_folder in (lambda: private_dir(_FOLDER, env), lambda: f"{spool.writable(env)}/test-runs"):
        with contextlib.suppress(OSError):
            os.makedirs(folder := make_folder(), exist_ok=True)
            write_atomically(f"{folder}/{key}", data, 0o600, durable=False)
            expire(folder, _LIFETIME)
            return

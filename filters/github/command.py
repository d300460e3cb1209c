"""The filter for each command of gh and glab. Those that change something may ask questions, and run untouched."""

from __future__ import annotations

from rtk.core.shell.options import Options, first_operand
from rtk.filters.contract import Filter
from rtk.filters.table import Call

_REPO = frozenset({"-R", "--repo"})
_FIELDS = "-f -F --field --raw-field"
_VALUED = f"-R -q -t -H -X -p -j -a -A -b -B -l -L -s -S -e -u -c -m --header --method --input {_FIELDS}"
_EXACT = "--json --jq -q --template -t --web -h"
_FILE_TYPES = ("raw", "octet-stream", "html")


def select(call: Call) -> Filter | None:
    if call.subcommand == "api":
        return _api(Options(call.rest, _VALUED))
    at = first_operand(call.rest, _REPO)
    action = call.rest[at] if at < len(call.rest) else ""
    options = Options(call.rest, "-R -q -t -j -a -F --output" if action == "view" else f"{_VALUED} --output")
    if options.has(_EXACT) or (options.has("-w") and action == "view"):
        return None
    if call.tool == "glab" and options.value("-F --output -O", "text") != "text":
        return None
    if action == "watch" or options.has("--watch"):
        return _watch() if call.finished else None
    if action == "view":
        return _run_view(options) if call.subcommand == "run" else _view()
    if action in ("list", "ls"):
        from rtk.filters.github.lists import Rows

        return Filter(lambda run: [Rows(run, times=call.subcommand == "run")], cap=1)
    if (call.subcommand, action) == ("pr", "checks"):
        from rtk.filters.github.lists import Checks

        return Filter(lambda run: [Checks(run)])
    if action == "diff" and not options.has("--patch --raw --name-only --color -w"):
        from rtk.filters.git.patch import Patch

        return Filter(lambda run: [Patch(run, context=False, wanted=(), overview=True)], data=True)
    return None


def _api(options: Options) -> Filter | None:
    path = options.operands[0].partition("?")[0] if options.operands else ""
    accepted = " ".join(header for header in options.values("-H --header") if header.lower().startswith("accept"))
    # Another media type is a file's own text, which may be JSON and must stay exact.
    if options.has(f"{_EXACT} --verbose") or path.endswith("/raw") or any(kind in accepted for kind in _FILE_TYPES):
        return None
    if "diff" in accepted or "patch" in accepted:
        return None
    if "/actions/jobs/" in path and path.endswith("/logs"):
        from rtk.filters.github.run_log import RunLog

        return Filter(lambda run: [RunLog(run, only_failed=False, one_job=True)])
    from rtk.filters.github.api import Api

    sent = {field.partition("=")[2].strip() for field in options.values(_FIELDS)}
    return Filter(lambda run: [Api(run, sent, selected=path.endswith("graphql"))], data=True)


def _watch() -> Filter:
    from rtk.filters.github.lists import Steps
    from rtk.filters.github.watch import CheckFrames, RunFrames

    return Filter(lambda run: [RunFrames(run), CheckFrames(run), Steps(run)])


def _view() -> Filter:
    from rtk.filters.github.view import View

    return Filter(lambda run: [View(run)], data=True, cap=1)


def _run_view(options: Options) -> Filter | None:
    if options.has("--log --log-failed"):
        from rtk.filters.github.run_log import RunLog

        return Filter(lambda run: [RunLog(run, only_failed=options.has("--log-failed"))])
    from rtk.filters.github.lists import Steps

    return None if options.has("-v --verbose -j --job") else Filter(lambda run: [Steps(run)])

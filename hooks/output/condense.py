"""What the model sees of a finished call. The bare output goes to the store behind `rtk recall`."""

from __future__ import annotations

from os.path import isdir

from rtk.core import ledger, recall, tokens
from rtk.core.exclusions import wants_raw
from rtk.core.paths import inside, repository_root
from rtk.filters.channel import encode
from rtk.filters.contract import Run
from rtk.filters.whole.sources import Settings, sources
from rtk.filters.whole.view import View, view
from rtk.hooks.output import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from rtk.hooks.call import Call

_ANY_KEY = "k3x9q"  # stands in a recorded call where the store would give one


def after(call: Call) -> None:
    if not call.output or call.running or wants_raw(call.env):
        return
    if call.recorded:
        call.shown = replayed(call).text
        return
    entry = recall.Entry(call.env, call.project_root)
    run = Run(call.cwd, entry.keep, lambda paths: _ignored(paths, call))
    seen = _view(call, run)
    changed = seen.text != call.output
    if changed:
        entry.add_bare(encode(call.output))
    entry.close(changed)
    call.shown = seen.text
    if seen.label:
        bare = _tokens(call, call.output)
        shown = _tokens(call, seen.text) if changed else bare
        figures = {"bare": bare, "shown": shown, "fallback": run.fell_back}
        ledger.add("run", seen.label, call.cwd, call.env, call.client, key=entry.key, **figures)


def _tokens(call: Call, text: str) -> int:
    return tokens.of_result(text, limits.for_call(call, len(text)).shows(call.status, len(text)))


def replayed(call: Call) -> View:
    """For a recorded call, of which nothing is stored."""
    return _view(call, Run(call.cwd, lambda lines: _ANY_KEY))


def _ignored(paths: Sequence[str], call: Call) -> set[str]:
    """By the rule files alone, since git itself could start the project's programs."""
    from rtk.core.ignore import IgnoreRules  # only a listing that must be cut asks

    root = repository_root(paths[0]) if paths else None
    if root is None:
        return set()
    rules, start = IgnoreRules(root, call.env), len(root.rstrip("/")) + 1
    return {path for path in paths if inside(path, root) and path != root and rules.ignores(path[start:], isdir(path))}


def _view(call: Call, run: Run) -> View:
    run.limit = run.success_limit = call.limit
    run.size = len(call.output)
    run.tests, run.diagnostics = call.tests, call.diagnostics
    found = sources(call.script, call.steps, Settings(call.cwd, call.env, call.config))
    return view(found, call.output, call.status, run, strict=call.env.get("RTK_DEBUG") == "1")

"""What the model sees of a finished call. The bare output goes to the store behind `rtk recall`."""

from __future__ import annotations

from rtk.core import ledger, recall, tokens
from rtk.core.clients import profile
from rtk.core.exclusions import wants_raw
from rtk.filters.channel import encode
from rtk.filters.contract import Run
from rtk.filters.whole.sources import Settings, sources
from rtk.filters.whole.view import View, view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from rtk.hooks.finished import Finished

_ANY_KEY = "k3x9q"  # stands in a recorded call where the store would give one


def after(call: Finished) -> None:
    if not call.output or call.running or wants_raw(call.env):
        return
    if call.recorded:
        call.shown = replayed(call).text
        return
    entry = recall.Entry(call.env)
    seen = _view(call, entry.keep)
    changed = seen.text != call.output
    if changed:
        entry.add_bare(encode(call.output))
    entry.close(changed)
    call.shown = seen.text
    if seen.label:
        request = call.request
        bare = _tokens(call, call.output)
        shown = _tokens(call, seen.text) if changed else bare
        ledger.add("run", seen.label, request.cwd, call.env, request.client, bare=bare, shown=shown, key=entry.key)


def _tokens(call: Finished, text: str) -> int:
    return tokens.of_result(text, profile(call.request.client).shows(call.status, len(text)))


def replayed(call: Finished) -> View:
    """For a recorded call, of which nothing is stored."""
    return _view(call, lambda lines: _ANY_KEY)


def _view(call: Finished, keep: Callable[[Sequence[str]], str | None]) -> View:
    run = Run(call.request.cwd, keep)
    run.limit = call.limit
    run.tests, run.diagnostics = call.tests, call.diagnostics
    found = sources(call.script, call.steps, Settings(call.request.cwd, call.env, call.config))
    return view(found, call.output, call.status, run, strict=call.env.get("RTK_DEBUG") == "1")

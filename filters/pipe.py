"""The options of `rtk pipe`."""

from __future__ import annotations

from rtk.core.shell.options import Options
from rtk.filters.choose import filter_for
from rtk.filters.contract import BY_SHAPE, Filter, UsageError
from rtk.filters.table import TOOLS, resolve

_USAGE = "usage: COMMAND | rtk pipe [-f|--filter TOOL] [--passthrough]"
_TYPICAL = {  # where the name alone is no command line with a filter
    "cargo": "cargo test",
    "grep": "grep -rn -f PATTERNS",
    "rg": "grep -rn -f PATTERNS",
    "find": "grep -rl -f PATTERNS",
    "fd": "grep -rl -f PATTERNS",
    "git-log": "git log HEAD",
    "prettier": "prettier --check .",
    "vitest": "vitest run",
}


def pipe_filter(args: list[str]) -> Filter | None:
    """None if the input is to be copied. TOOL is a name such as `pytest`, `cargo-test` or `git diff`."""
    words = Options(args, "-f --filter")
    if words.operands or words.unknown("-f --filter --passthrough"):
        raise UsageError(_USAGE)
    if words.has("--passthrough"):
        return None
    if not words.has("-f --filter"):
        return BY_SHAPE
    name = words.value("-f --filter")
    argv = _TYPICAL.get(name, name if name in TOOLS else name.replace("-", " ", 1)).split()
    call = resolve(argv) if argv else None
    if call is None or call.tool == "read":
        raise UsageError(f"no filter is called {name!r}; name a tool, as in pytest or git-log, or leave -f out")
    return filter_for(call) or BY_SHAPE

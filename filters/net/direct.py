"""`rtk json` and `rtk log`: the two shapes, applied to a file or to standard input."""

from __future__ import annotations

from rtk.core.shell.options import Options
from rtk.filters.contract import Filter, UsageError
from rtk.filters.table import Call

_USAGE = {"json": "usage: rtk json [--keys-only] [-d|--depth N] [FILE]", "log": "usage: rtk log [FILE]"}
_OPTIONS = {"json": "--keys-only --schema -d --depth", "log": ""}
_PURPOSES = {
    "json": "Prints JSON without its layout. Every value stays as written, and what is not JSON stays as it is.\n"
    "--keys-only prints types in place of values, and --depth only counts what lies deeper than N.",
    "log": "Prints a log with its repeats counted. Of a long one, the start, the errors and the end stay.",
}
_ANY_DEPTH = 200


def select(call: Call) -> Filter | None:
    usage, words = _USAGE[call.tool], Options(call.args, "-d --depth")
    if words.has("-h --help"):
        text = [usage, _PURPOSES[call.tool], "With - or no FILE, it reads standard input."]
        return Filter(command=["printf", r"%s\n", *text])
    if option := words.unknown(_OPTIONS[call.tool]):
        raise UsageError(f"unknown option {option}; {usage}")
    if len(words.operands) > 1:
        raise UsageError(f"one file at a time; {usage}")
    command = ["cat", "--", *words.operands]
    # Only the shape that is asked for is imported.
    if words.options:
        from rtk.filters.net.structure import Structure

        depth = words.value("-d --depth", str(_ANY_DEPTH))
        if not (depth.isascii() and depth.isdigit() and len(depth) < 10):
            raise UsageError(f"--depth needs a whole number, not {depth!r}")
        keys_only = words.has("--keys-only --schema")
        return Filter(lambda run: [Structure(run, int(depth), keys_only)], data=True, command=command)
    if call.tool == "json":
        from rtk.filters.shapes.json import Json

        return Filter(lambda run: [Json(run)], data=True, command=command)
    from rtk.filters.shapes.log import Log

    return Filter(lambda run: [Log(run)], command=command)

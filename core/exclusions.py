"""What the user has told rtk to leave alone. Both routes, before and after a call, ask here."""

from __future__ import annotations

import os

from rtk.core.paths import inside
from rtk.core.shell.launchers import layers
from rtk.core.shell.programs import basename, without_global_options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from rtk.core.config import Config

RAW_VARIABLES = ("RTK_RAW", "RTK_DISABLED")  # the second is upstream's
_LONGEST_MATCHED = 1000  # characters of a command that a regular expression sees


def wants_raw(env: Mapping[str, str], assigned: Mapping[str, str | None] | None = None) -> bool:
    """Whether the bare output is asked for. `assigned` is what the command line sets. Safety rules still apply."""
    return any((assigned or {}).get(name, env.get(name)) == "1" for name in RAW_VARIABLES)


def is_excluded(argv: list[str], config: Config) -> bool:
    """Whether `hooks.exclude_commands` or `hooks.only_commands` keeps rtk from condensing or correcting it."""
    excluded, only = config.words("hooks.exclude_commands"), config.words("hooks.only_commands")
    if not (argv and (excluded or only)):
        return False
    spellings = [
        spelling
        for layer in layers(argv, config.words("hooks.transparent_prefixes"))
        for spelling in (layer, [basename(layer[0]), *layer[1:]], without_global_options(layer))
    ]

    def named(entries: list[str]) -> bool:
        return any(_names(entry.strip(), spelling) for entry in entries for spelling in spellings)

    return named(excluded) or (bool(only) and not named(only))


def _names(entry: str, argv: list[str]) -> bool:
    if not entry.startswith("^"):
        return bool(entry) and argv[: len(entry.split())] == entry.split()
    import re  # a wrapper otherwise starts without it

    try:
        return re.match(entry, " ".join(argv)[:_LONGEST_MATCHED]) is not None
    except re.error:  # the config reports it
        return False


def is_off(config: Config, cwd: str) -> bool:
    """After `rtk off`, hooks and shell functions do nothing at all."""
    projects = config.words("hooks.disabled_projects")
    return not config.flag("hooks.enabled") or any(inside(os.path.realpath(cwd), project) for project in projects)

"""From a command line to its filter."""

from __future__ import annotations

import sys

from rtk.filters.table import TOOLS, Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from rtk.core.discovery import Found
    from rtk.filters.contract import Filter

_DECLARED = "rtk.filters.declared.command"


def filter_for(call: Call, by_user: bool = False, files: Sequence[Found] | None = None) -> Filter | None:
    """Imports only the one module that the table names. `by_user`: a YAML filter of the user's comes first.

    `files` are the YAML filters, where they are not those of this process's folder and environment.
    """
    row = TOOLS.get(call.tool)
    if not (row and row.own) and call.has("--help", "--version"):
        return None
    built_in = row is not None and (not row.subcommands or call.subcommand in row.subcommands)
    module = row.module if row and built_in and not by_user else _DECLARED
    if module == _DECLARED and files is not None:
        from rtk.filters.declared.catalog import in_charge
        from rtk.filters.declared.command import declared

        found = in_charge(call.tool, call.args, files)
        return found and declared(found[1], built_in=found[0].scope == "built-in")
    __import__(module)
    chosen: Filter | None = sys.modules[module].select(call)
    return chosen

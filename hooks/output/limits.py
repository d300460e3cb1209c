"""How much of a result a client shows, where the user has changed that in its settings."""

from __future__ import annotations

import os

from rtk.core.cache import parsed
from rtk.core.clients import CLIENTS, profile
from rtk.core.files import FileProblem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from rtk.core.clients import Profile
    from rtk.hooks.call import Call


def for_call(call: Call, size: int) -> Profile:
    """The call's client, with the user's limit. `size` is that of the output."""
    client = profile(call.client)
    flags: list[str] = []
    if client.settings_option and size > client.limit_range[0]:
        from rtk.hooks.clients.process import ClientProcess, option_values  # a short output is within any limit

        flags = option_values(ClientProcess(call.caller.pid).argv, client.settings_option)[:1]
    return as_set(client, call.env, call.project, flags)


def as_set(client: Profile, env: Mapping[str, str], project: str, flags: Sequence[str] = ()) -> Profile:
    """`flags` are the settings on the client's command line: paths, or JSON."""
    if not client.limit_key:
        return client
    files = [f"{client.folder(env)}/settings.json"]
    files += [f"{project}/{client.project}/{name}" for name in client.project_settings if project]
    for source in reversed([*files, *flags, *client.system_settings(env)]):
        limit = _limits_in(source, project).get(client.limit_key)
        if limit is not None:
            return client.with_limit(limit)
    variable = env.get(client.limit_variable, "")
    if variable.isdecimal() and len(variable) < 10 and 0 < int(variable) < client.limit:  # it cannot raise the limit
        return client.with_limit(int(variable), clamped=False)
    return client


def _limits_in(source: str, project: str) -> dict[str, int]:
    """The client reports a broken file itself, and goes on without it."""
    try:
        if source.lstrip().startswith("{"):
            return _parse_limits(source)
        path = os.path.join(project, source)
        return parsed(path, _parse_limits) if os.access(path, os.F_OK) else {}
    except (OSError, ValueError, FileProblem):
        return {}


def _parse_limits(text: str) -> dict[str, int]:
    """Only the limits are cached: the file may hold keys and tokens too."""
    from rtk.hooks.install import jsonc  # a cached file needs no parser

    settings = jsonc.load(text)
    limits = {}
    for key in filter(None, (client.limit_key for client in CLIENTS.values())):
        section, _, name = key.rpartition(".")
        table = settings.get(section) if section else settings
        value = table.get(name) if isinstance(table, dict) else None
        if type(value) is int:
            limits[key] = value
    return limits

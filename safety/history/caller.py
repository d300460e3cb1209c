"""Who has typed this rtk command: an agent, in one of its conversations, or a person."""

from __future__ import annotations

import os
import stat
from collections.abc import Mapping
from typing import NamedTuple

from rtk.core import calls, clients, current_call
from rtk.core.paths import inside, resolved
from rtk.safety import sealed


class Conversation(NamedTuple):
    """`session` is the client's own ID for it, which its subagents share."""

    client: str
    session: str


def is_agent(env: Mapping[str, str] = os.environ) -> bool:
    return bool(clients.running(env))


def own_conversation(env: Mapping[str, str] = os.environ) -> Conversation | None:
    """None for a person. `session` is empty for an agent whose conversation cannot be told."""
    client = clients.running(env)
    if not client:
        return None
    session = env.get(clients.profile(client).session_variable, "")
    if not session and (record := _open_call(client, env)):
        return Conversation(record.client, record.session)
    return Conversation(client, session)


def _open_call(client: str, env: Mapping[str, str]) -> calls.CallRecord | None:
    """The call that runs this process. From a script that is known only if one conversation has calls open here."""
    call = current_call.current()
    if call.record:
        return call.record
    here = resolved(".")
    records = [record for each in calls.listed(env) if (record := each.read()) and record.client == client]
    nearby = [record for record in records if inside(here, resolved(record.project))]
    return nearby[0] if len({record.session for record in nearby}) == 1 else None


def is_visiting(root: str) -> bool:
    """Whether an agent has left the project that its client was started in, for the one at `root`."""
    record = current_call.current().record
    if not (record and record.project):
        return False
    own = resolved(record.project)
    return not (inside(own, root) or inside(root, own))


class Denied:
    """The files that the caller may not read. A person may read them all."""

    def __init__(self, root: str, env: Mapping[str, str] = os.environ) -> None:
        self._root = root
        self._applies = is_agent(env)
        self._patterns = sealed.patterns(env) if self._applies else []

    def __contains__(self, path: str) -> bool:
        if not (self._applies and path):
            return False
        place = os.path.join(self._root, path)
        return sealed.matches_any(self._patterns, place) or _is_hidden_by_sandbox(place)


def _is_hidden_by_sandbox(place: str) -> bool:
    """A sandbox refuses to open a denied file, or mounts /dev/null over it."""
    try:
        facts = os.lstat(place)
        if stat.S_ISREG(facts.st_mode):
            os.close(os.open(place, os.O_RDONLY | os.O_NONBLOCK))
    except OSError as error:
        return isinstance(error, PermissionError)
    return stat.S_ISCHR(facts.st_mode)

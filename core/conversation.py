"""Whether an agent typed the command that this process runs, and in which conversation."""

from __future__ import annotations

import os
from typing import NamedTuple

from rtk.core import calls
from rtk.core.clients import CLIENTS
from rtk.core.current_call import current
from rtk.core.paths import inside, resolved, working_dir


class Conversation(NamedTuple):
    """`session` is as in the history, so a subagent has its parent's. It is "" where nothing tells it."""

    client: str
    session: str


def typed_in() -> Conversation | None:
    """None for a person. A client that another has started leaves both their variables, and the inner one is meant."""
    told = [
        Conversation(row.name, os.environ.get(row.session_variable, ""))
        for row in reversed(CLIENTS.values())
        if os.environ.get(row.marker)
    ]
    if not told:
        return None
    if len(told) == 1 and told[0].session:
        return told[0]
    record = current().record
    if record and _fits(record, told):
        return Conversation(record.client, record.session)
    return _from_open_calls(told) or told[0]


def _fits(record: calls.CallRecord, told: list[Conversation]) -> bool:
    return any(each.client == record.client and each.session in ("", record.session) for each in told)


def _from_open_calls(told: list[Conversation]) -> Conversation | None:
    """For a command in a script, whose shell no longer shows the call's text. The newest call is the innermost."""
    here = resolved(working_dir())
    records = [record for each in calls.listed(os.environ) if (record := each.read()) and _fits(record, told)]
    found = [Conversation(record.client, record.session) for record in records]
    if found and found[0] in told:
        return found[0]
    nearby = {each for each, record in zip(found, records, strict=True) if inside(here, resolved(record.project))}
    unnamed = nearby.difference(told)
    return unnamed.pop() if len(unnamed) == 1 else None

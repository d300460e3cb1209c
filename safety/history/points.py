"""A point is a moment of the history: an entry's ID, which means the moment before it, `prompt` or `green`."""

from __future__ import annotations

import math
from typing import NamedTuple

from rtk.core.conversation import Conversation
from rtk.safety.history.entry import Entry
from rtk.safety.history.green import last_green
from rtk.safety.history.timeline import NoSuchPoint, Timeline

NAMED = {"prompt": "the last prompt whose changes still stand", "green": "when the failing tests last passed"}
_LONGEST_QUOTE = 60


class Point(NamedTuple):
    """The entries with this `order` or a later one came after it. `entry` is the one that marks it."""

    order: float
    title: str
    conversation: Conversation | None
    entry: Entry


def resolve(timeline: Timeline, text: str, conversation: Conversation | None) -> Point:
    """`conversation` is the one that `prompt` and `green` are about. Raises NoSuchPoint."""
    session = conversation.session if conversation else ""
    if text.lower() == "green":
        own = timeline.own_conversation
        entry, run = last_green(timeline.entries, own.session if own else "")
        title = f"when `{run.command}` last passed ({entry.key})"
        order = entry.order if run.tested == "start" else math.nextafter(entry.order, math.inf)
        return Point(order, title, conversation, entry)
    entry = _last_prompt(timeline, session) if text.lower() == "prompt" else timeline.entry(text)
    return Point(entry.order, f"before {_named(entry)} ({entry.key})", entry.conversation, entry)


def _last_prompt(timeline: Timeline, session: str) -> Entry:
    own = [entry for entry in reversed(timeline.entries) if entry.row.session == session] if session else []
    latest = next(filter(timeline.stands, own), None)
    if latest is None:
        whose = "this conversation" if timeline.own_conversation else "an agent"
        raise NoSuchPoint(f"no change by {whose} still stands in this project; `rtk history` shows what was done")
    if latest.prompt is None:
        raise NoSuchPoint(f"no prompt was recorded before {latest.key}; name an ID from `rtk history` instead")
    return latest.prompt


def _named(entry: Entry) -> str:
    text = " ".join(entry.row.text.split())
    if len(text) > _LONGEST_QUOTE:
        text = text[: _LONGEST_QUOTE - 3] + "..."
    if entry.kind == "prompt":
        return f'the prompt "{text}"'
    if entry.kind == "outside":
        return "a change from outside"
    if entry.kind == "edit" and entry.changes:
        return f"the {text} of {entry.changes[0].path}"
    return f"`{text}`"

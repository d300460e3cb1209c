"""rtk's own words to the model: which of them a conversation has had, and what they cost."""

from __future__ import annotations

from rtk.core import ledger, tokens
from rtk.hooks.upkeep import marks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.hooks.call import Call

_told_in_recordings: set[str] = set()


def is_first_time(call: Call, text: str) -> bool:
    """False if this conversation has had the text. A subagent has a context of its own."""
    if not call.session:
        return True
    key = f"{call.session}\0{call.agent}\0{text}"
    if not call.recorded:
        return marks.set_once(call.env, key)
    is_new = key not in _told_in_recordings
    _told_in_recordings.add(key)
    return is_new


def count_notes(call: Call) -> None:
    count(call, tokens.of_result("".join(f"rtk: {note}\n" for note in call.notes)))


def count(call: Call, added: int) -> None:
    """Enter tokens that rtk added to a result in the ledger, where they are taken off the savings."""
    if added and not call.recorded:
        ledger.add("note", "notes", call.cwd, call.env, call.client, shown=added)

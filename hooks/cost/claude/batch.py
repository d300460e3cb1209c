"""`batch`: an edit or a check in a turn of its own, right after an edit, rereads the whole context for nothing."""

from __future__ import annotations

import os
from functools import lru_cache

from rtk.core.shell.flow import follow
from rtk.core.shell.syntax import parse
from rtk.hooks.cost.bill import Bill
from rtk.hooks.cost.claude.piece import Advice, Edit, Piece
from rtk.hooks.cost.claude.settings import CLIENT
from rtk.hooks.cost.meter import Charge
from rtk.hooks.cost.usage import Kind, ToolCall
from rtk.hooks.turns.checks import is_check

_LARGE_SHARE = 0.03
_INSTRUCTION = (
    "When you already know several edits, send them all in one message, followed in the same message by the command "
    "that checks them. The calls run in order. If an edit fails, the later calls still run, so read every result.\n"
)


def instruction_file() -> str:
    """The client reads each file in this folder, so the user's CLAUDE.md stays as it is."""
    return os.path.abspath(f"{CLIENT.folder()}/rules/batch-edits.md")


@lru_cache(maxsize=256)
def _runs_a_check(command: str) -> bool:
    return any(is_check(step.argv) for step in follow(parse(command), None, {}))


def _is_edit_or_check(call: ToolCall) -> bool:
    return call.kind is Kind.EDITS or (call.kind is Kind.SHELL and _runs_a_check(call.command))


def _could_join_the_previous(charge: Charge) -> bool:
    request, previous = charge.request, charge.previous
    if not previous or charge.restarts or request.arrived.prompted or not (previous.calls and request.calls):
        return False
    only_edited = all(call.kind is Kind.EDITS and not call.failed for call in previous.calls)
    return only_edited and all(map(_is_edit_or_check, request.calls))


class Batch(Piece):
    name, least_version = "batch", (2, 0, 64)  # for the `rules` folder

    def prepare(self) -> None:
        self._separate = 0.0  # the cost of such turns
        self._edits = 0.0  # what it would be with one for each edit

    def add(self, charge: Charge) -> None:
        if not charge.counts:
            return
        reread = charge.request.tokens.context * charge.price.cache_read
        separate = reread * _could_join_the_previous(charge)
        edits = reread * sum(call.kind is Kind.EDITS for call in charge.request.calls)
        self._separate += separate
        self._edits += edits
        if self.is_after_change(charge):
            self.effect += edits * self.basis - separate

    def advice(self, bill: Bill) -> Advice | None:
        saves = bill.share(self._separate)
        if saves < _LARGE_SHARE or os.path.lexists(instruction_file()):
            return None
        action = "tell the agent to send edits and their check in one message"
        caveat = "a ceiling: nobody has measured whether models comply; a check can run after an edit that failed"
        edit = Edit(instruction=_INSTRUCTION, basis=self._separate / (self._edits or self._separate))
        return Advice(self.name, saves, action, caveat, edit, is_ceiling=True)

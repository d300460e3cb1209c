"""What rtk would make of recorded calls: the wrap stage says which it reaches, and the filters run on their output."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from dataclasses import dataclass

from rtk.core import tokens
from rtk.core.shell.flow import Step, follow
from rtk.core.shell.launchers import inside_rtk
from rtk.core.shell.syntax import parse
from rtk.filters.channel import condense, encode
from rtk.filters.choose import filter_for
from rtk.filters.contract import Filter, Run
from rtk.filters.table import TOOLS, launched, resolve
from rtk.filters.table import Call as ToolCall
from rtk.hooks.draft import Draft
from rtk.hooks.history.transcripts import Call
from rtk.hooks.request import Caller, Request
from rtk.hooks.stages import wrap

_SILENT = frozenset("cd export set source . true mkdir touch sleep".split())
_CHAINS = "(chains, not measured)"


@dataclass
class Sum:
    calls: int = 0
    tokens: int = 0
    saved: int = 0

    def add(self, size: int, saved: int = 0) -> None:
        self.calls += 1
        self.tokens += size
        self.saved += saved


class Replay:
    """`held_back` is output of a tool that has a filter, which the hook leaves alone, as in a pipeline."""

    def __init__(self) -> None:
        self.reached: dict[str, Sum] = defaultdict(Sum)
        self.unfiltered: dict[str, Sum] = defaultdict(Sum)
        self.held_back = Sum()
        self.already = Sum()
        self.total = Sum()
        self._seen: set[int] = set()

    @property
    def tokens_reached(self) -> int:
        return sum(part.tokens for part in self.reached.values()) + self.already.tokens

    def by_saving(self) -> list[tuple[str, Sum]]:
        return sorted(self.reached.items(), key=lambda item: -item[1].saved)

    def by_cost(self) -> list[tuple[str, Sum]]:
        return sorted(self.unfiltered.items(), key=lambda item: -item[1].tokens)

    def add(self, call: Call) -> None:
        identity = hash((call.id, call.command))  # a resumed session repeats the calls of the one before
        if call.status is None or identity in self._seen:
            return
        self._seen.add(identity)
        output = encode(call.output.removesuffix("\n") + "\n") if call.output else b""
        size = tokens.estimate(output)
        account, filtered = self._account(call)
        saved = size - tokens.estimate(_condensed(filtered, output, call.status)) if filtered else 0
        account.add(size, saved)
        self.total.add(size, saved)

    def _account(self, call: Call) -> tuple[Sum, Step | None]:
        """Where the call counts, and the command whose filter would get all of its output."""
        if _was_condensed(call):
            return self.already, None
        draft = Draft(Request(call.command, Caller(os.environ, call.cwd, 0), "", call.cwd, call.cwd))
        wrap.apply(draft)
        speaking = [step for step in draft.steps if step.argv and step.name not in _SILENT]
        if not speaking:
            return self.unfiltered["(shell only)"], None
        first = speaking[0]
        if draft.claimed:
            return (self.reached[_label(first)], first) if len(speaking) == 1 else (self.reached[_CHAINS], None)
        if inside_rtk(first.argv) is None and wrap.has_filter(draft, first):
            return self.held_back, None
        return self.unfiltered[_label(first)], None


def _was_condensed(call: Call) -> bool:
    if "rtk" not in call.executed:
        return False
    steps = follow(parse(call.executed), None, {})
    return any(step.name == "rtk" and step.argv[1:2] not in (["run"], ["raw"], ["gdb"]) for step in steps)


def _label(step: Step) -> str:
    """No argument of the user's, since it may be a secret."""
    tool, args = launched(step.argv)
    word = ToolCall(step.argv, tool, args).subcommand if tool in TOOLS else ""
    return f"{tool[:30]} {word}" if re.fullmatch(r"[a-z][a-z-]{0,15}", word) else tool[:30]


def _condensed(step: Step, output: bytes, status: int) -> bytes:
    try:
        call = resolve(step.argv)
        chosen: Filter | None = filter_for(call or ToolCall(step.argv, *launched(step.argv)), call is None)
    except Exception:  # as in a wrapper, a filter that fails saves nothing
        return output
    return condense(chosen, Run(step.cwd or "", lambda lines: "abcde"), output, status) if chosen else output

"""`prefix`: the definition of a tool and each instruction file are paid for in every request."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from rtk.core.paths import upward
from rtk.hooks.cost.bill import Bill
from rtk.hooks.cost.claude.piece import Advice, Edit, Piece
from rtk.hooks.cost.claude.settings import CLIENT
from rtk.hooks.cost.meter import Charge
from rtk.hooks.cost.usage import Thread

_CHARACTERS = 4  # in a token
_SMALL_FILE = 2500  # tokens, or about 200 lines
_LEAST_SHARE = 0.0005
_FILES = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
# The client or ordinary work needs these sooner or later, even if no request so far has.
_ESSENTIAL = frozenset(
    "Bash Read Edit MultiEdit Write Grep Glob Agent Task TaskOutput TaskStop BashOutput KillShell Skill ToolSearch "
    "AskUserQuestion EnterPlanMode ExitPlanMode StructuredOutput".split()
)


def _rule(tool: str) -> str:
    """The entry of `permissions.deny` that takes the tool away: for an MCP tool, its whole server."""
    return "__".join(tool.split("__")[:2]) if tool.startswith("mcp__") else tool


@cache
def _size(path: str) -> int | None:
    try:
        return os.path.getsize(path)
    except (OSError, ValueError):
        return None


@cache
def _files_for(folder: str) -> dict[str, int]:
    """The instruction files as they are today, for a transcript that does not hold them."""
    folders = upward(folder) if folder.startswith("/") else ()
    paths = [f"{CLIENT.folder()}/{_FILES[0]}", *(os.path.join(each, name) for each in folders for name in _FILES)]
    return {path: size for path in paths if (size := _size(path))}


@dataclass(slots=True)
class _Sums:
    """Of one thread. `token_cost` is what each token of its prefix has cost."""

    folder: str
    prefix: float
    start: float
    token_cost: float = 0
    token_cost_after_change: float = 0


@dataclass(slots=True)
class _Latest:
    """What was in the prefix of a project's newest conversation. The rest has been removed since."""

    start: float = -1
    names: set[str] = field(default_factory=set)

    def note(self, start: float, names: Iterable[str]) -> None:
        if start >= self.start:
            self.start, self.names = start, set(names)


class Prefix(Piece):
    name = "prefix"

    def prepare(self) -> None:
        self._threads: dict[Thread, _Sums] = {}
        self._latest_tools: dict[str, _Latest] = defaultdict(_Latest)
        self._latest_files: dict[str, _Latest] = defaultdict(_Latest)
        self._called: set[str] = set()
        self._tool_costs: dict[str, float] = defaultdict(float)
        self._tool_tokens: dict[str, float] = {}
        self._file_costs: dict[str, float] = defaultdict(float)
        self._file_gains: dict[str, float] = defaultdict(float)

    def add(self, charge: Charge) -> None:
        request = charge.request
        self._called.update(_rule(call.name) for call in request.calls)
        if charge.thread not in self._threads:
            self._threads[charge.thread] = _Sums(request.folder, charge.prefix, request.time)
        sums = self._threads[charge.thread]
        sums.token_cost += charge.old_price * charge.counts
        sums.token_cost_after_change += charge.old_price * self.is_after_change(charge)

    def close(self, thread: Thread) -> None:
        if not (sums := self._threads.pop(thread, None)):
            return
        tools: dict[str, float] = defaultdict(float)
        for tool, size in thread.tool_sizes.items():
            tools[_rule(tool)] += size / _CHARACTERS
        sizes = thread.file_sizes
        if sizes is None:
            sizes = {} if thread.tool_sizes else _files_for(sums.folder)
        # A file that the user has shortened since counts as it is today.
        files = {path: min(size, _size(path) or size) / _CHARACTERS for path, size in sizes.items()}

        # Together they cannot be more than the prefix that was paid for.
        cost = sums.token_cost * min(1, sums.prefix / (sum(tools.values()) + sum(files.values()) or 1))
        for rule, tokens in tools.items():
            self._tool_costs[rule] += tokens * cost
        for path, tokens in files.items():
            if tokens > _SMALL_FILE:
                self._file_costs[path] += tokens * cost
                self._file_gains[path] += (tokens - _SMALL_FILE) * cost
        self._tool_tokens |= tools

        if thread.is_subagent:  # which tools it would have had is not known
            return
        self._latest_files[sums.folder].note(sums.start, files)
        if tools:  # otherwise the transcript does not say
            self._latest_tools[sums.folder].note(sums.start, tools)
        gone = [tokens for rule, tokens in (self.basis or {}).items() if rule not in tools]
        self.effect += sum(gone) * sums.token_cost_after_change

    def advice(self, bill: Bill) -> Advice | None:
        newest = [*self._latest_tools.values(), *self._latest_files.values()]
        present = {name for latest in newest for name in latest.names}
        needed = self._called | _ESSENTIAL
        denied = self.settings.denied_tools()
        unused = [rule for rule in self._tool_costs if rule in present and rule not in needed and rule not in denied]
        tools = {rule: bill.share(self._tool_costs[rule]) for rule in unused if _is_plain(rule)}
        tools = {rule: share for rule, share in tools.items() if share >= _LEAST_SHARE}
        files = {path: bill.share(cost) for path, cost in self._file_costs.items() if path in present}
        files = {path: share for path, share in files.items() if share >= _LEAST_SHARE}
        saves = sum(tools.values()) + bill.share(sum(self._file_gains[path] for path in files))

        actions, caveats = [], []
        if tools:
            actions.append("deny the tools that you never call")
            caveats.append("assumes that you will not need them; the agent can no longer call them")
        if files:
            actions.append("shorten these instruction files yourself")
            caveats.append(f"assumes {_SMALL_FILE:,} tokens a file; the agent no longer knows what you cut")
        edit = Edit(deny=sorted(tools), basis={rule: round(self._tool_tokens[rule]) for rule in tools})
        items = dict(sorted((tools | files).items(), key=lambda item: -item[1]))
        action, caveat = ", and ".join(actions), "; ".join(caveats)
        return Advice(self.name, saves, action, caveat, edit if tools else None, items=items)


def _is_plain(rule: str) -> bool:
    """A name from a transcript must not become a pattern among the user's rules."""
    return rule.isascii() and rule.replace("_", "").replace("-", "").isalnum()

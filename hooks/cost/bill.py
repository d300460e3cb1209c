"""The sums over all requests. Each counts once, however many transcripts repeat it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from rtk.hooks.cost.meter import HOUR, Charge, Meter
from rtk.hooks.cost.prices import UNKNOWN, Price
from rtk.hooks.cost.usage import Kind, Request, Thread, Tokens

_LEAST_MISS = 2000  # tokens; providers cache in blocks, so a few are always written again


class Follower(Protocol):
    """Is told every request of one client, also those that do not count."""

    def add(self, charge: Charge) -> None: ...

    def close(self, thread: Thread) -> None: ...


@dataclass(slots=True)
class Part:
    requests: int = 0
    cost: float = 0

    def add(self, cost: float) -> None:
        self.requests += 1
        self.cost += cost


@dataclass(slots=True)
class Conversation(Part):
    """With its subagents."""

    client: str = ""
    time: float = 0  # of its latest request


@dataclass(slots=True)
class ClientPart(Part):
    shell_tokens: float = 0
    shell_cost: float = 0
    first: float = float("inf")  # the time of its first request
    last: float = 0


@dataclass
class Bill:
    """`is_wanted` says whether a request lies within the report's days and project."""

    prices: Mapping[str, Price]
    is_wanted: Callable[[Request], bool] = lambda request: True
    followers: Mapping[str, Follower] = field(default_factory=dict)  # by client

    def __post_init__(self) -> None:
        self.requests = self.damaged_rows = 0
        self.tokens = Tokens()
        self.total = self.condensable = 0.0
        self.by_kind = [0.0] * len(Kind)
        self.unpriced: Counter[str] = Counter()  # requests, by model
        self.misses: dict[str, Part] = defaultdict(Part)  # what they cost beyond a read from the cache
        self.clients: dict[str, ClientPart] = defaultdict(ClientPart)
        self.conversations: dict[str, Conversation] = defaultdict(Conversation)
        self.titles: dict[str, str] = {}
        self._outputs: dict[int, int] = {}  # of the counted requests, by key
        self._meters: dict[Thread, Meter] = {}

    def share(self, cost: float) -> float:
        return cost / self.total if self.total else 0

    def add(self, thread: Thread, request: Request) -> None:
        counts = self.is_wanted(request) and self._is_new(request)
        if request.is_echo:
            return
        if thread not in self._meters:
            self._meters[thread] = Meter(thread)
        charge = self._meters[thread].charge(request, self.prices[request.model], counts)
        if counts:
            self._count(charge)
        if follower := self.followers.get(thread.client):
            follower.add(charge)

    def close(self, thread: Thread) -> None:
        self._meters.pop(thread, None)
        if follower := self.followers.get(thread.client):
            follower.close(thread)

    def _is_new(self, request: Request) -> bool:
        """A repeat can have more output than the copy that was counted, if that was cut short."""
        key, output = request.key, request.tokens.output
        counted = self._outputs.get(key)
        if counted is None:
            self._outputs[key] = output
        elif output > counted:
            self._outputs[key] = output
            self.tokens.output += output - counted
        return counted is None

    def _count(self, charge: Charge) -> None:
        request, thread = charge.request, charge.thread
        self.requests += 1
        self.tokens.add(request.tokens)
        if charge.price is UNKNOWN:
            self.unpriced[request.model[:100]] += 1
        self.total += charge.total
        self.condensable += charge.condensable
        self.by_kind = [before + cost for before, cost in zip(self.by_kind, charge.by_kind, strict=True)]
        if charge.missed > _LEAST_MISS and charge.price is not UNKNOWN:
            self.misses[_cause(charge)].add(charge.missed * (charge.uncached_price - charge.price.cache_read))

        client = self.clients[thread.client]
        client.add(charge.total)
        client.shell_tokens += charge.new_shell
        client.shell_cost += charge.by_kind[Kind.SHELL]
        client.first = min(client.first, request.time)
        client.last = max(client.last, request.time)

        conversation = self.conversations[thread.session]
        conversation.add(charge.total)
        conversation.client, conversation.time = thread.client, max(conversation.time, request.time)


def _cause(charge: Charge) -> str:
    previous = charge.previous
    assert previous, "a first request misses nothing"
    if previous.model != charge.request.model:
        return "model"
    if charge.pause <= charge.lifetime:
        return "changed"
    if previous.calls and not charge.request.arrived.prompted:
        return "tool"
    return "long_pause" if charge.pause > HOUR else "pause"


CAUSES = {
    "pause": "you paused for 5 to 60 minutes",
    "long_pause": "you paused for over an hour",
    "tool": "a tool, a subagent or an approval took too long",
    "model": "the model was changed",
    "changed": "no pause: earlier text changed, or the provider dropped it",
}

"""Prices the requests of one thread, and charges each token of a context to whatever brought it there.

The growth of the context between two requests is known exactly. It is divided by length among what arrived between
them. The new tokens pay for being written, and the rest of the request's input is spread over the older ones.
"""

from __future__ import annotations

from dataclasses import dataclass

from rtk.hooks.cost.prices import Price
from rtk.hooks.cost.usage import Kind, Request, Thread

FIVE_MINUTES, HOUR = 300, 3600

# Characters in a token, and the tokens that frame a call and its result.
_PROSE, _PROMPT, _ARGUMENTS, _RESULT = 3.8, 3.5, 3.2, 3.0
_CALL_FRAME, _RESULT_FRAME = 45, 25
_MOST_STRETCH = 1.35  # what grows beyond this much of an estimate is not in the transcript
_LEAST_SHRINK = 0.6
_RESTART = 0.7  # a context that falls below this part of the last one was compacted or cleared

PREFIX, READS, SHELL, EDITS, THINKING, REST = map(int, Kind)
_CONDENSABLE = len(Kind)  # one more slot in the lists by kind: the part of SHELL that rtk would have cut


@dataclass(slots=True)
class Charge:
    """A priced request. Costs are in the unit of `rules/prices.toml`."""

    thread: Thread
    request: Request
    previous: Request | None
    price: Price
    counts: bool  # False for a repeated request, and for one outside the report's days or project
    restarts: bool  # its context does not continue the previous one
    lifetime: int  # of the cache that it could read, in seconds
    total: float
    by_kind: list[float]
    condensable: float  # the cost of the shell output that rtk would have cut
    new_shell: float  # tokens
    prefix: float  # tokens
    missed: float  # old tokens that the cache no longer had
    old_price: float  # what each old token cost, on average
    uncached_price: float

    @property
    def pause(self) -> float:
        return self.request.time - self.previous.time if self.previous and self.previous.time else 0

    @property
    def write_price(self) -> float:
        return self.price.hour_write if self.lifetime == HOUR else self.price.cache_write


class Meter:
    def __init__(self, thread: Thread) -> None:
        self._thread = thread
        self._previous: Request | None = None
        self._held = _nothing()  # the tokens of the latest context
        self._said = _nothing()  # those of the latest answer
        self._prefix = 0.0
        self._lifetime = FIVE_MINUTES

    def charge(self, request: Request, price: Price, counts: bool) -> Charge:
        tokens, previous = request.tokens, self._previous
        context = tokens.context
        restarts = previous is None or _restarts(previous, request)
        new = self._restart(request) if previous is None or restarts else self._growth(previous, request)
        added = sum(new[:_CONDENSABLE])
        old = context - added
        self._shrink_to(old)

        if tokens.cache_write:
            self._lifetime = HOUR if tokens.hour_write else FIVE_MINUTES
        uncached = tokens.input + tokens.cache_write
        uncached_cost = tokens.input * price.input + tokens.cache_write * price.cache_write
        uncached_cost += tokens.hour_write * (price.hour_write - price.cache_write)
        uncached_price = uncached_cost / uncached if uncached else 0
        input_cost = uncached_cost + tokens.cache_read * price.cache_read
        written = min(added, uncached)
        new_cost = written * uncached_price + (added - written) * price.cache_read
        new_price = new_cost / added if added else 0
        old_price = (input_cost - new_cost) / old if old >= 1 else 0

        said = _answer(request)
        costs = [
            held * old_price + fresh * new_price + output * price.output
            for held, fresh, output in zip(self._held, new, said, strict=True)
        ]
        self._held = [held + fresh for held, fresh in zip(self._held, new, strict=True)]
        self._previous, self._said = request, said
        condensable = costs.pop()
        return Charge(
            thread=self._thread,
            request=request,
            previous=previous,
            price=price,
            counts=counts,
            restarts=restarts,
            lifetime=self._lifetime,
            total=sum(costs),
            by_kind=costs,
            condensable=condensable,
            new_shell=new[SHELL],
            prefix=self._held[PREFIX],
            missed=0 if restarts else uncached - written,
            old_price=old_price,
            uncached_price=uncached_price,
        )

    def _restart(self, request: Request) -> list[float]:
        """The prefix is the first context without its prompt. Whatever else a later start has is a summary."""
        context = request.tokens.context
        if not self._prefix and not self._thread.is_aside:
            self._prefix = max(0, context - request.arrived.text / _PROMPT)
        self._held, new = _nothing(), _nothing()
        self._held[PREFIX] = min(self._prefix, context)
        new[REST] = context - self._held[PREFIX]
        return new

    def _growth(self, previous: Request, request: Request) -> list[float]:
        arrived = _nothing()
        arrived[REST] = request.arrived.text / _PROMPT
        for call in previous.calls:
            arrived[call.kind] += call.result_size / _RESULT + _RESULT_FRAME
        said, came = sum(self._said), sum(arrived)
        grown: float = request.tokens.context - previous.tokens.context
        if grown <= 0:  # the client has dropped old thinking or old results
            grown = min(said + came, request.tokens.context / 2)
        kept = min(1, grown / (said + _LEAST_SHRINK * came or 1))
        scale = min(_MOST_STRETCH, (grown - said * kept) / (came or 1))
        new = [output * kept + size * scale for output, size in zip(self._said, arrived, strict=True)]
        new[REST] += max(0, grown - sum(new))
        if request.arrived.condensable:
            shell_output = max(request.arrived.shell_output, arrived[SHELL] * _RESULT)
            new[_CONDENSABLE] = new[SHELL] * request.arrived.condensable / shell_output
        return new

    def _shrink_to(self, old: float) -> None:
        """What the client drops comes out of every kind but the prefix."""
        held = sum(self._held[:_CONDENSABLE])
        if held - old < 0.5:
            return
        prefix = min(self._held[PREFIX], old)
        scale = (old - prefix) / (held - self._held[PREFIX] or 1)
        self._held = [tokens * scale for tokens in self._held]
        self._held[PREFIX] = prefix


def _nothing() -> list[float]:
    return [0.0] * (_CONDENSABLE + 1)


def _restarts(previous: Request, request: Request) -> bool:
    least = 1 if request.arrived.compacted else _RESTART
    return request.tokens.context < least * previous.tokens.context or not previous.tokens.context


def _answer(request: Request) -> list[float]:
    """The output tokens by kind. Those that the transcript does not show are thinking."""
    said = _nothing()
    said[REST], said[THINKING] = request.text / _PROSE, request.thinking / _PROSE
    for call in request.calls:
        said[EDITS if call.kind is Kind.EDITS else REST] += call.size / _ARGUMENTS + _CALL_FRAME
    estimate, output = sum(said), request.tokens.output
    if not request.final and output < _LEAST_SHRINK * estimate:
        return said
    scale = min(_MOST_STRETCH, output / estimate) if estimate else 0
    said = [tokens * scale for tokens in said]
    said[THINKING] += output - estimate * scale
    return said

"""The requests of a transcript, which a client's reader puts together from its rows. Only sizes are kept of text."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum

_MOST_WAITING = 200
_SHORT_ID = 16  # characters; some gateways number the requests of each conversation from 1


class Kind(IntEnum):
    """What a token is paid for."""

    PREFIX = 0  # the system prompt, tool definitions and instruction files
    READS = 1
    SHELL = 2
    EDITS = 3
    THINKING = 4
    REST = 5


@dataclass(slots=True)
class ToolCall:
    """`kind` is that of its result. Sizes are in characters."""

    id: str
    name: str
    kind: Kind
    size: int
    command: str = ""
    result_size: int = 0
    failed: bool = False


@dataclass(slots=True)
class Tokens:
    """`input` is what was neither read from the cache nor written to it."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    hour_write: int = 0  # the part of `cache_write` that is kept for an hour

    @property
    def context(self) -> int:
        return self.input + self.cache_read + self.cache_write

    def add(self, other: Tokens) -> None:
        self.input += other.input
        self.cache_read += other.cache_read
        self.cache_write += other.cache_write
        self.output += other.output
        self.hour_write += other.hour_write

    def raise_to(self, other: Tokens) -> None:
        """Each row of a streamed answer has the counts so far."""
        self.input = max(self.input, other.input)
        self.cache_read = max(self.cache_read, other.cache_read)
        self.cache_write = max(self.cache_write, other.cache_write)
        self.output = max(self.output, other.output)
        self.hour_write = max(self.hour_write, other.hour_write)


@dataclass(slots=True)
class Arrived:
    """What came between two requests, besides the results of tools. Sizes are in characters."""

    text: int = 0
    prompted: bool = False  # by the user
    compacted: bool = False
    shell_output: int = 0
    condensable: float = 0  # the part of `shell_output` that rtk would have cut


@dataclass(slots=True)
class Request:
    """One request to a model, with its answer. `time` is 0 where the transcript has none."""

    id: str
    time: float
    arrived: Arrived
    model: str = ""
    folder: str = ""
    tokens: Tokens = field(default_factory=Tokens)
    final: bool = True  # False if the output was counted before the answer ended
    is_echo: bool = False  # the same file has had it before
    text: int = 0
    thinking: int = 0
    calls: list[ToolCall] = field(default_factory=list)

    @property
    def key(self) -> int:
        """The same in each transcript that repeats the request."""
        return hash(self.id if len(self.id) > _SHORT_ID else (self.id, self.tokens.context))


class Thread:
    """The requests that share one growing context: a conversation, or one of its subagents.

    A request is passed to `deliver` once the next one begins, since more rows may belong to it until then.
    """

    is_subagent = False
    is_aside = False  # a single request beside the conversation, as for a summary
    version = ""  # the client's
    has_api_key = False  # as opposed to a subscription, or to not known

    def __init__(self, client: str, session: str, deliver: Callable[[Thread, Request], None]) -> None:
        self.client, self.session = client, session
        self.current: Request | None = None
        self.arrived = Arrived()
        self.tool_sizes: dict[str, int] = {}  # the definitions in its prefix, where the transcript has them
        self.file_sizes: dict[str, int] | None = None  # likewise, the instruction files
        self._waiting: list[ToolCall] = []
        self._deliver = deliver

    def request(self, identity: str, time: float) -> Request:
        """The current request if it has this ID, or else a new one."""
        if self.current and self.current.id == identity:
            return self.current
        self.flush()
        self.current = Request(identity, time, self.arrived)
        self.arrived = Arrived()
        return self.current

    def flush(self) -> None:
        request, self.current = self.current, None
        if request and (request.tokens.context or request.tokens.output):
            self._deliver(self, request)

    def prompt(self, size: int, by_user: bool = True) -> None:
        self.arrived.text += size
        self.arrived.prompted |= by_user

    def call(self, request: Request, call: ToolCall) -> None:
        request.calls.append(call)
        self._waiting.append(call)
        del self._waiting[:-_MOST_WAITING]

    def result(self, identity: object, size: int, failed: bool = False) -> None:
        for at, call in enumerate(self._waiting):
            if call.id == identity:
                call.result_size, call.failed = size, failed
                del self._waiting[at]
                return

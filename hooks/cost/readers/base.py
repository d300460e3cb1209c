"""What a reader of token usage provides. Each client's is the `READER` of the module here that has its name."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, Protocol

from rtk.hooks.cost.usage import Kind, Request, Thread, Tokens, ToolCall

Row = dict[str, Any]

_MOST_TOKENS = 10**10
_IMAGE_SIZE = 4500  # characters that cost as much as a usual image


class Sink(Protocol):
    titles: dict[str, str]  # by session

    def add(self, thread: Thread, request: Request) -> None: ...

    def close(self, thread: Thread) -> None: ...


class Reader:
    """Reads one file. A row that makes `read` raise counts as damaged, so it checks the counts before it uses them."""

    query = ""  # where the transcripts are in SQLite: each row's number and JSON
    kinds: ClassVar[Mapping[str, Kind]] = {}  # by tool

    def __init__(self, client: str, path: Path, folder: str, sink: Sink) -> None:
        self.client, self.sink = client, sink
        self.session, self.folder, self.model = path.stem, folder, ""
        self.threads: dict[str, Thread] = {}
        self.active: Thread | None = None  # the thread of the latest row
        self._delivered: set[int] = set()

    def unwrap(self, row: Row) -> Row:
        """The row that this one carries inside, if any."""
        return row

    def read(self, row: Row) -> None:
        raise NotImplementedError

    def thread(self, subagent: object = None) -> Thread:
        name = str(subagent or "")
        if name not in self.threads:
            self.threads[name] = Thread(self.client, self.session, self._deliver)
            self.threads[name].is_subagent = bool(name)
        self.active = self.threads[name]
        self.active.session = self.session
        return self.active

    def request(self, thread: Thread, identity: str, time: object, tokens: Tokens) -> Request:
        is_new = not thread.current or thread.current.id != identity
        request = thread.request(identity, seconds(time) if is_new else 0)
        request.model, request.folder = self.model, self.folder
        request.tokens.raise_to(tokens)
        return request

    def aside(self, identity: str, time: object, tokens: Tokens) -> None:
        thread = Thread(self.client, self.session, self._deliver)
        thread.is_aside = True
        self.request(thread, identity, time, tokens)
        thread.flush()
        self.sink.close(thread)

    def call(self, thread: Thread, request: Request, identity: object, name: object, arguments: object) -> None:
        command = arguments.get("command") if isinstance(arguments, dict) else None
        kind = self.kinds.get(text(name), Kind.REST)
        thread.call(request, ToolCall(text(identity), text(name), kind, json_size(arguments), text(command)))

    def name_session(self, title: object) -> None:
        if text(title):
            self.sink.titles[self.session] = text(title)[:200]

    def finish(self) -> None:
        for thread in self.threads.values():
            thread.flush()
            self.sink.close(thread)
        self.threads.clear()
        self._delivered.clear()

    def _deliver(self, thread: Thread, request: Request) -> None:
        request.is_echo = request.key in self._delivered
        self._delivered.add(request.key)
        self.sink.add(thread, request)


def reader_of(client: str) -> type[Reader] | None:
    module = f"{__package__}.{client}"
    return import_module(module).READER if find_spec(module) else None


def count(value: object) -> int:
    """A count of tokens, or ValueError."""
    if value is None:
        return 0
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < _MOST_TOKENS:
        raise ValueError("no count of tokens")
    return int(value)


def with_cache_inside(whole_input: object, read: object, written: object, output: int) -> Tokens:
    """For a client whose count of input includes the cached tokens."""
    cached = count(read) + count(written)
    return Tokens(max(0, count(whole_input) - cached), count(read), count(written), output)


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def seconds(stamp: object) -> float:
    """Of an ISO date or a count of milliseconds; 0 for anything else."""
    try:
        return stamp / 1000 if isinstance(stamp, int) else datetime.fromisoformat(text(stamp)).timestamp()
    except (ValueError, OverflowError):
        return 0


def content_size(content: object) -> int:
    """Of a string, or of a list of parts with text and images."""
    if not isinstance(content, list):
        return len(text(content))
    parts = [part for part in content if isinstance(part, dict)]
    images = sum(part.get("type") in ("image", "document", "input_image") for part in parts)
    return sum(len(text(part.get("text"))) for part in parts) + images * _IMAGE_SIZE


def json_size(value: object) -> int:
    """About its length as JSON, which would take long to write out."""
    if isinstance(value, str):
        return len(value) + value.count("\n") + 2
    if isinstance(value, dict):
        return sum(len(key) + 6 + json_size(each) for key, each in value.items())
    return sum(map(json_size, value)) if isinstance(value, list) else 4

"""Claude Code writes a row for each block of an answer, and each has the usage of the whole request.

A subagent's rows are in a file of their own, or among its parent's, or inside its parent's `progress` rows as well.
"""

from __future__ import annotations

from types import MappingProxyType

from rtk.hooks.cost.readers.base import Reader, Row, content_size, count, json_size, text
from rtk.hooks.cost.usage import Kind, Thread, Tokens

_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}  # the best first
_MADE_BY_THE_CLIENT = "<synthetic>"


def _usable(identity: object) -> str:
    """Tools that scrub secrets from transcripts take IDs for secrets too."""
    return "" if "REDACTED" in text(identity) else text(identity)


def _tokens(usage: Row) -> Tokens:
    written = count(usage.get("cache_creation_input_tokens"))
    for_an_hour = count((usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens"))
    read = count(usage.get("cache_read_input_tokens"))
    fresh, output = count(usage.get("input_tokens")), count(usage.get("output_tokens"))
    return Tokens(fresh, read, written, output, min(written, for_an_hour))


class Claude(Reader):
    kinds = MappingProxyType({"Read": Kind.READS, "Bash": Kind.SHELL} | dict.fromkeys(_EDITORS, Kind.EDITS))
    _title: object = None
    _title_rank = len(_TITLES)

    def unwrap(self, row: Row) -> Row:
        data = row.get("data") if row.get("type") == "progress" else None
        if not isinstance(data, dict) or not isinstance(data.get("message"), dict):
            return row
        subagent = data.get("agentId") or row.get("parentToolUseID")
        return {**row, **data["message"], "isSidechain": True, "agentId": subagent}

    def read(self, row: Row) -> None:
        kind = row.get("type")
        self.session = _usable(row.get("sessionId") or row.get("session_id")) or self.session
        self.folder = text(row.get("cwd")) or self.folder
        if kind == "assistant":
            self._answer(row, row["message"])
        elif kind == "user":
            self._results(row, row["message"]["content"])
        elif kind == "system" and row.get("subtype") == "compact_boundary":
            self._thread_of(row).arrived.compacted = True
        elif kind == "attachment" and row["attachment"].get("type") == "instructions":
            files = row["attachment"]["files"]
            self._thread_of(row).file_sizes = {text(file["path"]): len(text(file.get("content"))) for file in files}
        elif kind == "api-request-shape":
            loaded = [tool for tool in row["shape"].get("tools") or () if not tool.get("defer_loading")]
            sizes = {text(tool.get("name")): json_size(tool) for tool in loaded}
            thread = self._thread_of(row)
            thread.tool_sizes = sizes or thread.tool_sizes  # a request for a title has no tools
        elif kind == "api-request-route":
            self._thread_of(row).has_api_key = row.get("credential") == "key"
        elif kind in _TITLES and (rank := list(_TITLES).index(kind)) <= self._title_rank:
            self._title_rank, self._title = rank, row.get(_TITLES[kind])

    def finish(self) -> None:
        if self._title_rank < len(_TITLES):
            self.name_session(self._title)
        super().finish()

    def _thread_of(self, row: Row) -> Thread:
        subagent = row.get("parent_tool_use_id") or row.get("agentId") or row.get("isSidechain")
        thread = self.thread(subagent)
        thread.version = text(row.get("version")) or thread.version
        return thread

    def _answer(self, row: Row, message: Row) -> None:
        tokens = _tokens(message.get("usage") or {})
        if message.get("model") == _MADE_BY_THE_CLIENT:
            return
        self.model = text(message.get("model"))
        thread = self._thread_of(row)
        identity = _usable(message.get("id")) or _usable(row.get("requestId")) or _made_up_id(row, tokens, thread)
        is_new = not thread.current or thread.current.id != identity
        request = self.request(thread, identity, row.get("timestamp"), tokens)
        request.final = bool(message.get("stop_reason")) or (request.final and not is_new)
        content = message.get("content")
        request.text += content_size(content)
        for part in content if isinstance(content, list) else ():
            if not isinstance(part, dict):
                continue
            request.thinking += len(text(part.get("thinking")))
            known = _usable(part.get("id")) and any(call.id == part["id"] for call in request.calls)
            if part.get("type") == "tool_use" and not known:
                self.call(thread, request, part.get("id"), part.get("name"), part.get("input"))

    def _results(self, row: Row, content: object) -> None:
        thread = self._thread_of(row)
        thread.arrived.compacted |= bool(row.get("isCompactSummary"))
        if size := content_size(content):
            thread.prompt(size, by_user=not (row.get("isMeta") or row.get("isCompactSummary")))
        for part in content if isinstance(content, list) else ():
            if isinstance(part, dict) and part.get("type") == "tool_result":
                thread.result(part.get("tool_use_id"), content_size(part.get("content")), bool(part.get("is_error")))


def _made_up_id(row: Row, tokens: Tokens, thread: Thread) -> str:
    """Without an ID, neighbouring rows with the same input are one request."""
    counts = f"{tokens.input} {tokens.cache_read} {tokens.cache_write} at "
    if thread.current and thread.current.id.startswith(counts):
        return thread.current.id
    return counts + (text(row.get("timestamp")) or thread.session)


READER = Claude

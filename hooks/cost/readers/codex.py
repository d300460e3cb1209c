"""Codex writes the items of an answer and its usage as separate rows, in an order that depends on its version."""

from __future__ import annotations

from types import MappingProxyType

from rtk.hooks.cost.readers.base import Reader, Row, content_size, count, seconds, text, with_cache_inside
from rtk.hooks.cost.usage import Kind, Request, Tokens

_SHELLS = ("shell", "shell_command", "exec_command", "write_stdin", "container.exec", "exec")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")


def _tokens(usage: Row) -> Tokens:
    read, written = usage.get("cached_input_tokens"), usage.get("cache_write_input_tokens")
    return with_cache_inside(usage.get("input_tokens"), read, written, count(usage.get("output_tokens")))


class Codex(Reader):
    kinds = MappingProxyType(
        {"apply_patch": Kind.EDITS, "read_file": Kind.READS, "view_image": Kind.READS}
        | dict.fromkeys(_SHELLS, Kind.SHELL)
    )
    _origin = ""  # the turn, or else the conversation. A fork copies it with the rows, but not their times
    _totals: object = None
    _is_recorded = False  # a `token_usage_record` has told what the next `token_count` repeats
    _takes_items = False  # the current request gets the items that follow
    _has_usage = False
    _is_subagent = False

    def read(self, row: Row) -> None:
        payload = row.get("payload")
        if not isinstance(payload, dict):
            return
        kind, time = row.get("type"), row.get("timestamp")
        if kind in ("session_meta", "turn_context"):
            self._context(payload, is_session=kind == "session_meta")
        elif kind == "compacted":
            self.thread(self._is_subagent).arrived.compacted = True
        elif kind == "token_usage_record":
            self.model = text(payload.get("model")) or self.model
            self._usage(_tokens(payload["usage"]), payload.get("thread_token_usage") or payload["usage"], time)
            self._is_recorded = True
        elif payload.get("type") == "token_count" and payload.get("info"):
            self._count(payload["info"], time)
        elif kind == "response_item":
            self._item(payload, time)

    def _context(self, payload: Row, is_session: bool) -> None:
        if is_session and not self._origin:  # a fork has its parent's row too
            self.session = text(payload.get("session_id") or payload.get("id")) or self.session
            self._is_subagent = isinstance(payload.get("source"), dict) and "subagent" in payload["source"]
        self._origin = text(payload.get("id" if is_session else "turn_id")) or self._origin
        self.folder = text(payload.get("cwd")) or self.folder
        self.model = text(payload.get("model")) or self.model

    def _count(self, info: Row, time: object) -> None:
        """The row is written again whenever the rate limits change."""
        tokens = _tokens(info.get("last_token_usage") or {})
        totals = info.get("total_token_usage") or info.get("last_token_usage") or {}
        if totals == self._totals:
            return
        if tokens.context and not self._is_recorded:
            self._usage(tokens, totals, time)
        self._totals, self._is_recorded = totals, False

    def _usage(self, tokens: Tokens, totals: Row, time: object) -> None:
        so_far = f"{totals.get('input_tokens')} {totals.get('output_tokens')}"
        identity = f"{self._origin or self.session} {tokens.context} {so_far}"
        thread = self.thread(self._is_subagent)
        items_came_first = thread.current is not None and not self._has_usage
        if thread.current and items_came_first:
            thread.current.id = identity
        self.request(thread, identity, time, tokens)
        self._has_usage, self._takes_items = True, not items_came_first

    def _answer(self, time: object) -> Request:
        thread = self.thread(self._is_subagent)
        if thread.current and self._takes_items:
            return thread.current
        thread.flush()
        self._has_usage, self._takes_items = False, True
        return thread.request("", seconds(time))

    def _item(self, item: Row, time: object) -> None:
        kind, thread = item.get("type"), self.thread(self._is_subagent)
        if kind in _CALLS:
            arguments = item.get("arguments") or item.get("input") or item.get("action")
            self.call(thread, self._answer(time), item.get("call_id"), item.get("name") or "shell", arguments)
        elif kind in _RESULTS:
            output = item.get("output")
            content = output.get("content") if isinstance(output, dict) else output
            thread.result(item.get("call_id"), content_size(content))
        elif kind == "reasoning":
            self._answer(time).thinking += content_size(item.get("summary"))
        elif kind == "message" and item.get("role") == "assistant":
            self._answer(time).text += content_size(item.get("content"))
        elif kind == "message" and item.get("role") == "user":
            content = item.get("content")
            is_instructions = text(content[0].get("text") if content else "").startswith(("# AGENTS.md", "<"))
            thread.prompt(0 if is_instructions and not thread.current else content_size(content))
            self._takes_items = not self._has_usage


READER = Codex

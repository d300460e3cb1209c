"""Copilot CLI writes a request's usage, and then its answer. The totals at the end of a session only repeat those."""

from __future__ import annotations

from types import MappingProxyType

from rtk.hooks.cost.readers.base import Reader, Row, content_size, count, text, with_cache_inside
from rtk.hooks.cost.usage import Kind

_CONVERSATION = ("conversation-agent", "conversation-subagent", "conversation-user", None)


class Copilot(Reader):
    kinds = MappingProxyType(
        {"view": Kind.READS}
        | dict.fromkeys(("bash", "read_bash", "write_bash"), Kind.SHELL)
        | dict.fromkeys(("edit", "create", "apply_patch"), Kind.EDITS)
    )

    def read(self, row: Row) -> None:
        kind, data = row.get("type"), row.get("data") or {}
        thread = self.thread(row.get("agentId") or data.get("parentToolCallId"))
        if kind == "session.start":
            self.session = text(data.get("sessionId")) or self.session
        elif kind == "session.title_changed":
            self.name_session(data.get("title"))
        elif kind == "session.compaction_complete":
            thread.arrived.compacted = True
        elif kind == "session.usage_record":
            self._usage(row, data["usage"])
        elif kind == "user.message":
            thread.prompt(content_size(data.get("content")))
        elif kind == "tool.execution_complete":
            size = content_size((data.get("result") or {}).get("content"))
            thread.result(data.get("toolCallId"), size, not data.get("success"))
        elif kind == "assistant.message" and thread.current:
            thread.current.text += content_size(data.get("content"))
            for call in data.get("toolRequests") or ():
                self.call(thread, thread.current, call.get("toolCallId"), call.get("name"), call.get("arguments"))

    def _usage(self, row: Row, usage: Row) -> None:
        read, written = usage.get("cacheReadTokens"), usage.get("cacheWriteTokens")
        tokens = with_cache_inside(usage.get("inputTokens"), read, written, count(usage.get("outputTokens")))
        receipt = usage.get("accounting")  # it names the session that made the request, also in a fork
        identity = str(receipt or row.get("id") or row.get("timestamp"))
        self.model = text(usage.get("model"))
        if usage.get("interactionType") in _CONVERSATION:
            thread = self.thread(row.get("agentId") or usage.get("parentToolCallId"))
            self.request(thread, identity, row.get("timestamp"), tokens)
        else:
            self.aside(identity, row.get("timestamp"), tokens)


READER = Copilot

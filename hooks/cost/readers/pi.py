"""pi writes one row for each message. A fork copies the rows into its own file."""

from __future__ import annotations

from types import MappingProxyType

from rtk.hooks.cost.readers.base import Reader, Row, content_size, count, text
from rtk.hooks.cost.usage import Kind, Tokens


def _tokens(usage: Row) -> Tokens:
    return Tokens(*(count(usage.get(name)) for name in ("input", "cacheRead", "cacheWrite", "output", "cacheWrite1h")))


class Pi(Reader):
    kinds = MappingProxyType({"bash": Kind.SHELL, "read": Kind.READS, "edit": Kind.EDITS, "write": Kind.EDITS})

    def read(self, row: Row) -> None:
        kind = row.get("type")
        if kind == "session":
            self.session = text(row.get("id")) or self.session
        elif kind == "session_info":
            self.name_session(row.get("name"))
        elif kind in ("message", "message_end"):
            self._message(row, row["message"])
        elif kind in ("usage", "compaction", "branch_summary"):
            self.model = text(row.get("model")) or self.model
            self.aside(f"{row.get('id')} {row.get('timestamp')}", row.get("timestamp"), _tokens(row.get("usage") or {}))
            self.thread().arrived.compacted |= kind == "compaction"

    def _message(self, row: Row, message: Row) -> None:
        thread, role, content = self.thread(), message.get("role"), message.get("content")
        if role == "user":
            thread.prompt(content_size(content))
        elif role == "toolResult":
            thread.result(message.get("toolCallId"), content_size(content), bool(message.get("isError")))
        elif role == "assistant":
            tokens = _tokens(message.get("usage") or {})
            time = message.get("timestamp") or row.get("timestamp")
            self.model = text(message.get("model"))
            request = self.request(thread, f"{row.get('id')} {time} {tokens}", time, tokens)
            request.text = content_size(content)
            for part in content if isinstance(content, list) else ():
                request.thinking += len(text(part.get("thinking")))
                if part.get("type") == "toolCall":
                    self.call(thread, request, part.get("id"), part.get("name"), part.get("arguments"))


READER = Pi

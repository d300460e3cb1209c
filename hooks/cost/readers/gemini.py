"""Gemini CLI writes a message again, whole and under the same ID, each time that it progresses."""

from __future__ import annotations

from types import MappingProxyType

from rtk.hooks.cost.readers.base import Reader, Row, content_size, count, json_size, text, with_cache_inside
from rtk.hooks.cost.usage import Kind


class Gemini(Reader):
    kinds = MappingProxyType(
        {"run_shell_command": Kind.SHELL}
        | dict.fromkeys(("read_file", "read_many_files"), Kind.READS)
        | dict.fromkeys(("replace", "write_file"), Kind.EDITS)
    )
    _is_subagent = False

    def read(self, row: Row) -> None:
        if "sessionId" in row:
            self.session = text(row["sessionId"]) or self.session
            self._is_subagent = row.get("kind") == "subagent"
        changed = row.get("$set", row)
        self.name_session(changed.get("summary"))
        for message in changed.get("messages") or [row]:
            if message.get("type") == "gemini":
                self._answer(message)
            elif message.get("type") == "user" and (size := content_size(message.get("content"))):
                self.thread(self._is_subagent).prompt(size)

    def _answer(self, message: Row) -> None:
        usage = message.get("tokens") or {}
        output = count(usage.get("output")) + count(usage.get("thoughts"))
        tokens = with_cache_inside(usage.get("input"), usage.get("cached"), 0, output)
        tokens.input += count(usage.get("tool"))
        self.model = text(message.get("model")) or self.model
        thread = self.thread(self._is_subagent)
        identity = text(message.get("id")) or f"{self.session} {message.get('timestamp')}"
        request = self.request(thread, identity, message.get("timestamp"), tokens)
        request.text = content_size(message.get("content"))
        for entry in message.get("toolCalls") or ():
            if not any(call.id == entry.get("id") for call in request.calls):
                self.call(thread, request, entry.get("id"), entry.get("name"), entry.get("args"))
            if entry.get("result"):
                thread.result(entry.get("id"), json_size(entry["result"]), entry.get("status") == "error")


READER = Gemini

"""OpenCode keeps every conversation in one database. Each row here is a part of a message, with that message."""

from __future__ import annotations

from types import MappingProxyType

from rtk.hooks.cost.readers.base import Reader, Row, content_size, count, text
from rtk.hooks.cost.usage import Kind, Request, Thread, Tokens


def _tokens(usage: Row) -> Tokens:
    cache = usage.get("cache") or {}
    tokens = Tokens(count(usage.get("input")), count(cache.get("read")), count(cache.get("write")))
    tokens.output = count(usage.get("output"))
    if usage.get("total") != tokens.context + tokens.output:  # some versions count reasoning as output too
        tokens.output += count(usage.get("reasoning"))
    return tokens


class OpenCode(Reader):
    kinds = MappingProxyType(
        {"bash": Kind.SHELL, "read": Kind.READS}
        | dict.fromkeys(("edit", "multiedit", "write", "patch", "apply_patch"), Kind.EDITS)
    )
    # SQLite's json() would stop at the first damaged row, so the JSON is pasted together.
    query = """
        SELECT message.rowid, '{"session":' || json_quote(session.id)
            || ',"parent":' || json_quote(session.parent_id)
            || ',"title":' || json_quote(session.title) || ',"cwd":' || json_quote(session.directory)
            || ',"uuid":' || json_quote(part.id) || ',"part":' || coalesce(part.data, '{}')
            || ',"message":' || message.data || '}'
        FROM message JOIN session ON session.id = message.session_id LEFT JOIN part ON part.message_id = message.id
        WHERE message.rowid >= ? ORDER BY message.session_id, message.time_created, message.id, part.id"""
    _latest: object = None

    def read(self, row: Row) -> None:
        message, part = row["message"], row["part"]
        if row["session"] != self._latest:
            self.finish()
            self._latest, self.folder = row["session"], text(row["cwd"])
            self.session = text(row["parent"] or row["session"])
            self.name_session(None if row["parent"] else row["title"])
        thread = self.thread(row["parent"])
        if message["role"] != "assistant":
            thread.prompt(content_size(part.get("text")))
            thread.arrived.compacted |= part.get("type") == "compaction"
            return
        tokens, time = _tokens(message.get("tokens") or {}), (message.get("time") or {}).get("created")
        self.model = text(message.get("modelID"))
        request = self.request(thread, f"{time} {tokens}", time, tokens)  # a fork gives the copies new IDs
        self._part(part, thread, request)

    def _part(self, part: Row, thread: Thread, request: Request) -> None:
        if part.get("type") == "text":
            request.text += content_size(part.get("text"))
        elif part.get("type") == "reasoning":
            request.thinking += content_size(part.get("text"))
        elif part.get("type") == "tool":
            state = part["state"]
            self.call(thread, request, part.get("callID"), part.get("tool"), state.get("input"))
            size = content_size(state.get("output") or state.get("error"))
            thread.result(part.get("callID"), size, state.get("status") == "error")


READER = OpenCode

"""Constructed conversations of Claude Code. With Haiku 4.5 a token costs 0.1 to read, 1.25 or 2 to write, 5 as output."""

import itertools
import json
import time
from datetime import UTC, datetime
from pathlib import Path

from click.testing import CliRunner

from rtk.bin.manage import cost

_serial = itertools.count()


def rtk_cost(*args, status=0):
    result = CliRunner().invoke(cost.command, args, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def report(*args):
    return json.loads(rtk_cost("--format", "json", *args))


def advice():
    return {each["name"]: each for each in report()["advice"]}


def settings(text=None, **values):
    path = Path.home() / ".claude/settings.json"
    if text is not None or values:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes((json.dumps(values) if text is None else text).encode())
    return path


class Talk:
    def __init__(self, start=None, hour=False, model="claude-haiku-4-5-20251001", **fields):
        self.now = time.time() - 86400 if start is None else start
        self.hour, self.model, self.context, self.rows = hour, model, 0, []
        self.fields = {"sessionId": f"session-{next(_serial)}", "cwd": str(Path.cwd()), "version": "2.1.358"} | fields

    def row(self, kind, **fields):
        stamp = datetime.fromtimestamp(self.now, UTC).isoformat()
        self.rows.append({"type": kind, "timestamp": stamp, **self.fields, **fields})
        return self

    def prompt(self, text="go"):
        return self.row("user", message={"content": text})

    def tools(self, **tokens):
        """The row with the definitions. Each has 4 characters for each of its tokens."""
        tools = [{"name": name, "description": "x" * (4 * size - 31 - len(name))} for name, size in tokens.items()]
        return self.row("api-request-shape", shape={"tools": tools})

    def ask(self, context, tool=None, result="", pause=10, output=0, failed=False, cached=None, **arguments):
        """A request of this size. Unless `cached` is given, the cache has the last one if the pause was short."""
        self.now += pause
        if cached is None:
            cached = self.context if pause <= (3600 if self.hour else 300) and context >= self.context else 0
        self.context, key, written = context, f"{next(_serial):020}", context - cached
        usage = {"cache_read_input_tokens": cached, "cache_creation_input_tokens": written}
        usage |= {"output_tokens": output, "cache_creation": {"ephemeral_1h_input_tokens": written * self.hour}}
        content = [{"type": "tool_use", "id": key, "name": tool, "input": arguments}] if tool else []
        message = {"id": f"msg_{key}", "model": self.model, "usage": usage, "content": content, "stop_reason": "end"}
        self.row("assistant", message=message)
        part = {"type": "tool_result", "tool_use_id": key, "content": result, "is_error": failed}
        return self.row("user", message={"content": [part]}) if tool else self

    def steady(self, requests, context=10_000, **options):
        for _ in range(requests):
            self.ask(context, **options)
        return self

    def save(self, name=None):
        path = Path.home() / f".claude/projects/p/{name or self.fields['sessionId']}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(row) + "\n" for row in self.rows))
        return path

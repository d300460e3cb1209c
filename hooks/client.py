"""What an adapter for a client provides. `core/clients.py` has the plain facts about each."""

from __future__ import annotations

import os
import sys

from rtk.core.clients import CLIENTS
from rtk.core.files import digest
from rtk.hooks.finished import Finished
from rtk.hooks.permissions.verdict import Judge, Verdict
from rtk.hooks.request import Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from pathlib import Path
    from typing import Any, Literal

    from rtk.core.shell.flow import Step
    from rtk.core.shell.model import Script
    from rtk.hooks.draft import Draft
    from rtk.hooks.history.calls import Call, CallLog
    from rtk.hooks.install.targets import Plan, Target
    from rtk.hooks.permissions.verdict import Decision
    from rtk.hooks.request import Caller, Outcome, Route

    Json = dict[str, Any]
    Event = Literal["start", "before", "after", "exit"]


SHIM_LINES = {"default": "rtk-rewrite.sh default", "rewrite": "rtk-rewrite.sh paired", "suggest": "rtk-suggest.sh"}
"""What a client runs on each route. Without an argument, the shim rewrites and expects no hook after the call."""


class NoJudge(Judge):
    """For a client whose permissions rtk does not mirror. The text never changes there, and nothing is granted."""

    can_ask = False  # a prompt of rtk's could take the place of a refusal of the client's

    def verdict(self, text: str, script: Script, steps: list[Step]) -> Verdict:
        return Verdict.PROMPT

    def restriction(self, text: str, script: Script, steps: list[Step]) -> None:
        return None

    def carry(self, verdict: Verdict, rewritten: str, protected: bool) -> Decision:
        return ""


class Client:
    """The defaults fit a payload in Claude Code's layout, which most clients follow."""

    name = ""
    event = ""  # its hook event before a tool runs
    after_events: tuple[str, ...] = ()
    notes_wait = False  # only the hook after the call reaches the model
    routes: tuple[Route, ...] = ("default",)
    row_marks: tuple[bytes, ...] = ()  # a transcript's row without one of these is not parsed
    database_query = ""  # where the transcripts are in SQLite: each row's number and JSON, from a number on
    reading_tools: frozenset[str] = frozenset()  # in a transcript, any other tool may have edited files

    def __init__(self) -> None:
        self.profile = CLIENTS[self.name]
        self.tool = self.profile.shell_tool

    def event_of(self, payload: Json) -> Event | None:
        """None for a payload that is not about this client's shell tool."""
        if payload.get("tool_name", self.tool) != self.tool:
            return None
        event = payload.get("hook_event_name", self.event)
        return "before" if event == self.event else "after" if event in self.after_events else None

    def command(self, payload: Json) -> str:
        return text_field(payload["tool_input"], "command")

    def request(self, payload: Json, command: str, caller: Caller) -> Request:
        cwd = os.path.normpath(os.path.join(caller.cwd, text_field(payload, "cwd")))
        request = Request(command, caller, self.name, cwd, cwd)
        request.session = text_field(payload, "session_id")
        request.call_id = text_field(payload, "tool_use_id") or digest(command)
        request.transcript = text_field(payload, "transcript_path")
        return request

    def judge(self, request: Request) -> Judge:
        return NoJudge()

    def prepare_shell(self, draft: Draft) -> bool:
        """Bring the shell's prelude up to date. True if its functions will apply the safety rules to this call."""
        return False

    def reply(self, payload: Json, request: Request, outcome: Outcome) -> Json:
        raise NotImplementedError

    def finished(self, payload: Json, request: Request, handoff: Json) -> Finished:
        raise NotImplementedError

    def result(self, request: Request, status: int | None, output: str) -> Finished:
        return Finished(request, status, output, self.profile.limit_for(status))

    def reply_after(self, payload: Json, call: Finished) -> Json:
        raise NotImplementedError

    def start(self, payload: Json, caller: Caller) -> None:
        """A session begins."""

    def exit(self, report: str, caller: Caller) -> None:
        """The shell's exit trap has called."""

    def plan(self, target: Target, route: Route) -> Plan:
        raise NotImplementedError

    def sample_payload(self, command: str, cwd: str) -> Json:
        """The least that the hook before a call answers."""
        return {"cwd": cwd, "tool_input": {"command": command}}

    def incompatibilities(self, env: Mapping[str, str]) -> list[str]:
        """For `rtk doctor`: where the client at hand does not behave as rtk expects."""
        return []

    def after_install(self) -> None:
        """What must be there even if no hook ever runs."""

    def calls_in(self, row: Any, log: CallLog) -> Iterator[Call]:
        """The calls that this row of a transcript completes."""
        raise NotImplementedError

    def project_of(self, transcript: Path) -> str:
        """Where the rows of a transcript do not say."""
        return ""


def client_named(name: str) -> Client:
    module = CLIENTS[name].adapter
    __import__(module)
    client: Client = sys.modules[module].CLIENT
    return client


def text_field(payload: Json, key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) and "\0" not in value else ""


def prefixed(lines: list[str]) -> str:
    return "\n".join(f"rtk: {line}" for line in dict.fromkeys(lines))


def with_notes(text: str, notes: list[str]) -> str:
    return f"{text.rstrip()}\n{prefixed(notes)}".lstrip("\n") if notes else text


def hook_reply(event: str, specific: Json, notes: list[str], warnings: list[str]) -> Json:
    """A reply in Claude Code's layout."""
    specific = specific | ({"additionalContext": prefixed(notes)} if notes else {})
    reply: Json = {"hookSpecificOutput": {"hookEventName": event, **specific}} if specific else {}
    return reply | ({"systemMessage": prefixed(warnings)} if warnings else {})

"""What an adapter for a client provides. `core/clients.py` has the plain facts about each."""

from __future__ import annotations

import contextlib
import os
import sys
from types import MappingProxyType

from rtk.core.clients import CLIENTS
from rtk.core.files import FileProblem, digest, read_bytes
from rtk.hooks.call import Call
from rtk.hooks.clients.no_judge import NoJudge
from rtk.hooks.history import patches
from rtk.hooks.output import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from pathlib import Path
    from typing import Any, Literal

    from rtk.hooks.call import Caller
    from rtk.hooks.install.targets import InstallPlan, Target
    from rtk.hooks.permissions.verdict import Judge
    from rtk.hooks.plan import Plan
    from rtk.hooks.route import RouteName
    from rtk.hooks.turns.learning.calls import CallLog, PastCall

    Json = dict[str, Any]
    Event = Literal["start", "prompt", "before", "after", "before_edit", "after_edit"]


SHIM_LINES = {"default": "rtk-rewrite.sh default", "rewrite": "rtk-rewrite.sh paired", "suggest": "rtk-suggest.sh"}
"""What a client runs on each route. Without an argument, the shim rewrites and expects no hook after the call."""

PATCH_TOOL = "apply_patch"

MOST_OUTPUT = 32 << 20
"""Bytes. A larger output is not even read."""
_LEAST_PART = 80  # characters; a command can print what looks like the client's notice


class BadPayload(Exception):
    """It is not laid out as the client's are. That is no bug of rtk's."""


@contextlib.contextmanager
def reading_payload() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise BadPayload from error


class Edit:
    """A use of one of the client's own file tools. `paths` are absolute, and may name files that it leaves alone."""

    def __init__(self, tool: str, paths: list[str]) -> None:
        self.tool, self.paths = tool, paths
        # By path, the text that the tool found, where the client tells. The user may have saved it during the approval.
        self.found: dict[str, str] = {}


class Client:
    """The defaults fit a payload in Claude Code's layout, which most clients follow."""

    name = ""
    oldest = ""  # the first version of the client with which rtk is known to work
    event = ""  # its hook event before a tool runs
    after_events: tuple[str, ...] = ()  # the first follows a success
    start_event, prompt_event = "SessionStart", "UserPromptSubmit"
    file_tools: Mapping[str, str] = MappingProxyType({})  # each with its argument for the file, or the patch
    replacement_key = ""  # in a reply that gives the model other output
    notes_wait = False  # only the hook after the call reaches the model
    functions_condense = False  # no hook can replace its output, so the shell functions call the wrappers
    evals_command = False  # its shell gets a script that ends in `eval 'COMMAND'`, and not the command itself
    tells_folder = True  # its payload says where the command runs
    routes: tuple[RouteName, ...] = ("default",)
    row_marks: tuple[bytes, ...] = ()  # a transcript's row without one of these is not parsed
    database_query = ""  # where the transcripts are in SQLite: each row's number and JSON, from a number on
    reading_tools: frozenset[str] = frozenset()  # in a transcript, any other tool may have edited files

    def __init__(self) -> None:
        self.profile = CLIENTS[self.name]
        self.tool = self.profile.shell_tool
        self.tools = (self.tool, *self.file_tools)  # those that rtk's hooks are registered for

    def event_of(self, payload: Json) -> Event | None:
        """None for a payload that is nothing to rtk."""
        event = payload.get("hook_event_name", self.event)
        if event == self.start_event:
            return "start"
        if event == self.prompt_event:
            return "prompt"
        tool = payload.get("tool_name", self.tool)
        if event == self.event:
            return self.tool_event(tool, has_ended=False, has_failed=False)
        if event in self.after_events:
            return self.tool_event(tool, has_ended=True, has_failed=self.has_failed(payload))
        return None

    def tool_event(self, tool: str, has_ended: bool, has_failed: bool) -> Event | None:
        """An edit that fails has no end: what changed meanwhile is someone else's, and often the reason."""
        if tool == self.tool:
            return "after" if has_ended else "before"
        if tool not in self.file_tools or has_failed:
            return None
        return "after_edit" if has_ended else "before_edit"

    def has_failed(self, payload: Json) -> bool:
        """Whether the client reports the tool's result as an error."""
        return bool(payload["hook_event_name"] != self.after_events[0])

    def tool_use(self, payload: Json) -> tuple[str, Json]:
        """The tool's name and its arguments."""
        return payload.get("tool_name", self.tool), payload["tool_input"]

    def command(self, payload: Json) -> str:
        return text_field(self.tool_use(payload)[1], "command")

    def edit_of(self, payload: Json, call: Call) -> Edit:
        tool, arguments = self.tool_use(payload)
        text = text_field(arguments, self.file_tools[tool])
        names = patches.files_in(text) if tool == PATCH_TOOL else [text]
        paths = [path for name in map(well_formed, names) if name for path in self.files_meant(name, payload, call)]
        return Edit(tool, list(dict.fromkeys(map(os.path.normpath, paths))))

    def files_meant(self, name: str, payload: Json, call: Call) -> list[str]:
        """The files that a file tool may take this name for."""
        return [os.path.join(call.cwd, name)]

    def has_hook_after(self, tool: str, call: Call) -> bool:
        """Whether the client starts a hook of the user's side by side with rtk's, once this tool has run."""
        return False

    def call_of(self, payload: Json, command: str, caller: Caller) -> Call:
        cwd = os.path.normpath(os.path.join(caller.cwd, text_field(payload, "cwd")))
        call = Call(command, caller, self.name, cwd, cwd)
        call.session = well_formed(text_field(payload, "session_id"))
        call.agent = text_field(payload, "agent_id")
        call.client_id = text_field(payload, "tool_use_id") or digest(command)
        call.mode = text_field(payload, "permission_mode")
        call.transcript = text_field(payload, "transcript_path")
        return call

    def judge(self, call: Call) -> Judge:
        return NoJudge([])

    def aliases(self, call: Call) -> dict[str, str]:
        """The names that the user's rc file redefines in the agent's shell."""
        return {}

    def prepare_shell(self, plan: Plan, functions: str) -> bool:
        """Bring the prelude up to date. False if this call's shell is known not to read it."""
        return False

    def exit_text(self) -> str:
        """What the prelude's exit trap runs last, with the status in `$1`."""
        return ""

    def reply(self, payload: Json, plan: Plan) -> Json:
        raise NotImplementedError

    def finish(self, payload: Json, call: Call) -> None:
        """Fill in how the call has ended."""
        raise NotImplementedError

    def end(self, call: Call, status: int | None, output: str) -> None:
        call.end(status, output, limits.for_call(call, len(output)).limit_for(status))

    def reply_after(self, payload: Json, call: Call) -> Json:
        raise NotImplementedError

    def start(self, call: Call) -> None:
        """A session begins."""

    def exit(self, report: str, caller: Caller) -> None:
        """The shell's exit trap has called."""

    def install_plan(self, target: Target, route: RouteName) -> InstallPlan:
        raise NotImplementedError

    def with_hooks(self, plan: InstallPlan, route: RouteName) -> InstallPlan:
        """Around the shell and the file tools, and for the start and the prompts of a conversation."""
        plan.hook(SHIM_LINES[route], self.event, *self.after_events[:1], tools=self.tools)
        if self.after_events[1:]:
            plan.hook(SHIM_LINES[route], *self.after_events[1:], tools=[self.tool])
        return plan.hook(SHIM_LINES[route], self.start_event, self.prompt_event)

    def sample_payload(self, command: str, cwd: str, session: str) -> Json:
        """For `rtk doctor`: the least that the hook before a call answers."""
        return {"session_id": session, "cwd": cwd, "tool_input": {"command": command}}

    def sample_end(self, output: str, home: str) -> Json:
        """What makes that the payload after a call that has succeeded."""
        raise NotImplementedError

    def steps_left(self, plan: InstallPlan) -> list[str]:
        """For `rtk doctor`: what the user is known not to have done yet, after `rtk init`."""
        return []

    def incompatibilities(self, env: Mapping[str, str]) -> list[str]:
        """For `rtk doctor`: where the client at hand does not behave as rtk expects."""
        return []

    def after_install(self) -> None:
        """What must be there even if no hook ever runs."""

    def calls_in(self, row: Any, log: CallLog) -> Iterator[PastCall]:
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


def well_formed(text: str) -> str:
    """JSON can carry half a surrogate pair. The clients write U+FFFD for it, in a file's name too."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def prefixed(lines: list[str]) -> str:
    return "\n".join(f"rtk: {line}" for line in dict.fromkeys(lines))


def with_notes(text: str, notes: list[str]) -> str:
    return f"{text.rstrip()}\n{prefixed(notes)}".lstrip("\n") if notes else text


def hook_reply(event: str, specific: Json, notes: list[str], warnings: list[str]) -> Json:
    """A reply in Claude Code's layout."""
    specific = specific | ({"additionalContext": prefixed(notes)} if notes else {})
    reply: Json = {"hookSpecificOutput": {"hookEventName": event, **specific}} if specific else {}
    return reply | ({"systemMessage": prefixed(warnings)} if warnings else {})


def whole_output(path: str, part: str) -> str | None:
    """From the file in which the client kept what it cut. Only a file that holds the shown `part` is believed."""
    if len(part.strip()) < _LEAST_PART or os.path.islink(path):
        return None
    try:
        text = read_bytes(path, MOST_OUTPUT).decode("utf-8", "replace")
    except (OSError, FileProblem):
        return None
    return text if part.strip()[:200] in text else None

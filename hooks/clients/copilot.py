"""Copilot CLI: a hook before the call, and one after it that replaces the result. No hook can load shell functions."""

from __future__ import annotations

import json
import re
from types import MappingProxyType

from rtk.hooks.clients.base import PATCH_TOOL, SHIM_LINES, Client, prefixed, text_field, whole_output, with_notes
from rtk.hooks.upkeep import marks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path
    from typing import Any

    from rtk.hooks.call import Call, Caller
    from rtk.hooks.clients.base import Event, Json
    from rtk.hooks.install.targets import InstallPlan, Target
    from rtk.hooks.plan import Plan
    from rtk.hooks.route import RouteName
    from rtk.hooks.turns.learning.calls import CallLog, PastCall

_COMPLETED = r"\n?<shellId: \S+ completed with exit code (\d{1,3})>\Z"
_SAVED = r"(?s)Output too large[^\n]*Saved to: ([^\n]+copilot-tool-output[\w.-]*)\n.*?Preview[^\n]*\n(.{0,200})"


def _parts(result_text: str) -> tuple[str, str, int | None]:
    """The output, the line with the status, and the status: None while the call still runs."""
    completed = re.search(_COMPLETED, result_text[-100:])
    ending = completed[0] if completed else ""
    return result_text.removesuffix(ending), ending, int(completed[1]) if completed else None


class Copilot(Client):
    name = "copilot"
    oldest = "1.0.80"
    replacement_key = "modifiedResult"
    file_tools = MappingProxyType({"edit": "path", "create": "path", "str_replace_editor": "path", PATCH_TOOL: "input"})
    row_marks = (b'"tool.execution_',)
    reading_tools = frozenset("view grep rg glob web_fetch report_intent read_bash list_bash update_todo".split())

    def event_of(self, payload: Json) -> Event | None:
        """Its payloads do not name their event."""
        if "toolName" in payload:
            has_failed = "toolResult" in payload and payload["toolResult"].get("resultType", "success") != "success"
            return self.tool_event(payload["toolName"], "toolResult" in payload, has_failed)
        if "prompt" in payload:
            return "prompt"
        return "start" if "source" in payload else None

    def tool_use(self, payload: Json) -> tuple[str, Json]:
        tool, arguments = payload["toolName"], payload["toolArgs"]
        if not isinstance(arguments, str):
            return tool, arguments
        return tool, json.loads(arguments) if arguments.startswith("{") else {"input": arguments}

    def sample_payload(self, command: str, cwd: str, session: str) -> Json:
        return {"sessionId": session, "cwd": cwd, "toolName": self.tool, "toolArgs": {"command": command}}

    def sample_end(self, output: str, home: str) -> Json:
        return {"toolResult": {"textResultForLlm": f"{output}<shellId: 0 completed with exit code 0>"}}

    def call_of(self, payload: Json, command: str, caller: Caller) -> Call:
        """A subagent has a session of its own there, and here that of the conversation."""
        call = super().call_of(payload, command, caller)
        call.session = text_field(payload, "sessionId")
        if parent := text_field(payload, "parentAgentId"):
            call.agent = call.session
            call.session = marks.noted(call.env, f"conversation of {parent}") or parent
            marks.note(call.env, f"conversation of {call.agent}", call.session)
        return call

    def reply(self, payload: Json, plan: Plan) -> Json:
        """Never `allow` or `ask`, which could beat the user's deny rules. Only the model can be given a warning."""
        if plan.decision == "deny":
            return {"permissionDecision": "deny", "permissionDecisionReason": plan.reason}
        notes = plan.notes + plan.warnings
        return {"additionalContext": prefixed(notes)} if notes else {}

    def finish(self, payload: Json, call: Call) -> None:
        output, _, status = _parts(payload["toolResult"]["textResultForLlm"])
        saved = re.match(_SAVED, output)
        whole = whole_output(saved[1], saved[2]) if saved else output
        self.end(call, status, output if whole is None else _parts(whole)[0])
        call.running, call.replaceable = status is None, whole is not None

    def reply_after(self, payload: Json, call: Call) -> Json:
        notes = call.notes + call.warnings
        if call.shown == call.output:
            return {"additionalContext": prefixed(notes)} if notes else {}
        text = with_notes(call.shown.removesuffix("\n"), notes) + _parts(payload["toolResult"]["textResultForLlm"])[1]
        return {"modifiedResult": {"resultType": "success", "textResultForLlm": text}}

    def install_plan(self, target: Target, route: RouteName) -> InstallPlan:
        plan = target.new_plan("", "$COPILOT_PROJECT_DIR")
        plan.suffix = " 2>/dev/null || true"  # a hook that is missing would block every command
        entry = {"type": "command", "bash": plan.command(SHIM_LINES["default"]), "timeoutSec": plan.time_limit}
        hooks = {event: [entry | {"matcher": "|".join(self.tools)}] for event in ("preToolUse", "postToolUse")}
        hooks |= {event: [entry] for event in ("sessionStart", "userPromptSubmitted")}
        plan.upstream_files.append(f"{target.folder}/hooks/rtk-rewrite.json")
        plan.steps += ["trust the folder when Copilot asks, or it runs no hook from it"] if target.project else []
        return plan.add("hooks/rtk.json", json.dumps({"version": 1, "hooks": hooks}, indent=2).encode() + b"\n")

    def project_of(self, transcript: Path) -> str:
        from rtk.hooks.turns.learning.transcripts import first_row

        return str(first_row(transcript)["data"]["context"]["cwd"])

    def calls_in(self, row: Any, log: CallLog) -> Iterator[PastCall]:
        data = row["data"]
        if row["type"] == "tool.execution_start":
            command = data["arguments"]["command"] if data["toolName"] == self.tool else None
            yield from log.begin(data["toolCallId"], data["toolName"], command, log.project, row)
        elif row["type"] == "tool.execution_complete":
            output, _, status = _parts(log.text((data.get("result") or {}).get("content")))
            yield from log.end(data["toolCallId"], (data.get("shellExecution") or {}).get("exitCode", status), output)


CLIENT = Copilot()

"""Claude Code: a hook before the call, one after it, and a prelude with the exit trap for failures."""

from __future__ import annotations

import json
import os
import re

from rtk.core.config import project_folders
from rtk.core.discovery import Discovery
from rtk.core.files import digest
from rtk.core.paths import home, project_root
from rtk.hooks import exit_trap, marks
from rtk.hooks.after import whole_output
from rtk.hooks.client import SHIM_LINES, Client, hook_reply, text_field
from rtk.hooks.other_hooks import may_replace_output
from rtk.safety import sealed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

    from rtk.hooks.client import Event, Json
    from rtk.hooks.draft import Draft
    from rtk.hooks.finished import Finished
    from rtk.hooks.history.calls import Call, CallLog
    from rtk.hooks.install.targets import Plan, Target
    from rtk.hooks.permissions.verdict import Judge
    from rtk.hooks.request import Caller, Outcome, Request, Route

_FAILED = r"Exit code (\d{1,3})\n?"


class Claude(Client):
    name, event, after_events = "claude", "PreToolUse", ("PostToolUse", "PostToolUseFailure")
    routes = ("default", "rewrite", "guard", "suggest")
    row_marks = (b'"tool_use"', b'"tool_result"', b'"hook_success"')
    reading_tools = frozenset(
        "Read Grep Glob LS WebFetch WebSearch TodoWrite TaskCreate TaskUpdate TaskList ToolSearch BashOutput".split()
    )

    def event_of(self, payload: Json) -> Event | None:
        """Copilot CLI and Codex can run these hooks too, and would obey a reply that gets round their own rules."""
        if "turn_id" in payload or ("timestamp" in payload and "tool_use_id" not in payload):
            return None
        return "start" if payload.get("hook_event_name") == "SessionStart" else super().event_of(payload)

    def request(self, payload: Json, command: str, caller: Caller) -> Request:
        request = super().request(payload, command, caller)
        marked = (each for each in project_folders(request.cwd, caller.env) if os.access(f"{each}/.claude", os.F_OK))
        request.project = caller.env.get("CLAUDE_PROJECT_DIR") or next(marked, None) or project_root(request.cwd)
        request.mode, request.agent = text_field(payload, "permission_mode"), text_field(payload, "agent_id")
        request.model = text_field(payload, "model")
        return request

    def judge(self, request: Request) -> Judge:
        from rtk.hooks.permissions.claude import ClaudeJudge

        return ClaudeJudge(request)

    def start(self, payload: Json, caller: Caller) -> None:
        from rtk.core.isolation import isolate_scripts
        from rtk.hooks.prelude import script

        isolate_scripts()  # an upgrade has written them anew
        request = self.request(payload, "", caller)
        path, config = script.path_for(digest(request.session), caller.env), request.config
        discovery = Discovery(request.cwd, caller.env, config)
        with open(caller.env["CLAUDE_ENV_FILE"], "a+") as file:
            script.write(path, script.text(config, discovery, exit_trap.shell_text(False)), caller.env)
            file.seek(0)
            if script.source_line(path) not in file.read():  # a resumed session keeps its file
                file.write(f"\n{script.source_line(path)}\n")

    def prepare_shell(self, draft: Draft) -> bool:
        from rtk.hooks.prelude import guards, script

        path = script.path_for(digest(draft.request.session), draft.env)
        shared = draft.outcome.handoff["shared"] = may_replace_output(draft.request)
        if not os.path.exists(path):  # the session began before `rtk init`
            return False
        script.write(path, script.text(draft.config, draft.discovery, exit_trap.shell_text(shared)), draft.env)
        return not guards.would_notice(draft.text)

    def reply(self, payload: Json, request: Request, outcome: Outcome) -> Json:
        specific: Json = {}
        if outcome.decision:
            specific |= {"permissionDecision": outcome.decision, "permissionDecisionReason": outcome.reason}
        if outcome.command is not None:  # the input is replaced, not merged
            specific["updatedInput"] = {**payload["tool_input"], "command": outcome.command}
        return hook_reply(self.event, specific, outcome.notes, outcome.warnings)

    def exit(self, report: str, caller: Caller) -> None:
        exit_trap.condense(report, caller, lambda payload, command: self.request(payload, command, caller))

    def finished(self, payload: Json, request: Request, handoff: Json) -> Finished:
        if payload["hook_event_name"] == "PostToolUseFailure":
            error = text_field(payload, "error")
            failed = re.match(_FAILED, error)
            call = self.result(request, int(failed[1]) if failed else None, error[failed.end() if failed else 0 :])
            call.replaceable, call.timed_out = False, call.status == 143 and "Command timed out" in error
            return call
        response = payload["tool_response"]
        status = int("exitMeaning" in response or "returnCodeInterpretation" in response)
        persisted = text_field(response, "persistedOutputPath")
        whole = whole_output(persisted, response["stdout"]) if persisted else response["stdout"]
        call = self.result(request, 0, response["stdout"] if whole is None else whole)
        call.status = status
        call.running, call.timed_out = "backgroundTaskId" in response, "timedOutAfterMs" in response
        if call.running:
            exit_trap.leave_alone(text_field(response, "backgroundOutputPath"), request.env)
        call.shared = handoff["shared"] if "shared" in handoff else may_replace_output(request)
        # After status 1, or next to another hook, the trap has been at work already.
        untouchable = status or call.shared or response.get("isImage") or response.get("interrupted")
        call.replaceable = whole is not None and not untouchable
        return call

    def reply_after(self, payload: Json, call: Finished) -> Json:
        specific: Json = {}
        if call.shown != call.output:
            kept = {key: value for key, value in payload["tool_response"].items() if "persistedOutput" not in key}
            specific["updatedToolOutput"] = kept | {"stdout": call.shown.removesuffix("\n")}
        return hook_reply(payload["hook_event_name"], specific, call.notes, call.warnings)

    def incompatibilities(self, env: Mapping[str, str]) -> list[str]:
        return [exit_trap.UNKNOWN_LAYOUT] if marks.is_set(env, exit_trap.UNKNOWN_LAYOUT) else []

    def plan(self, target: Target, route: Route) -> Plan:
        plan = target.new_plan("settings.json", "$CLAUDE_PROJECT_DIR")
        if route in ("default", "rewrite"):  # the routes that keep checkpoints
            plan.unreadable = re.sub(f"^{re.escape(home())}/", "~/", sealed.folder())
        if route == "guard":
            return plan.hook("rtk-guard.sh", self.event).hook("rtk-functions.sh", "SessionStart", matcher=False)
        plan.hook(SHIM_LINES[route], self.event, *(() if route == "suggest" else self.after_events))
        return plan.hook(SHIM_LINES[route], "SessionStart", matcher=False) if route == "default" else plan

    def calls_in(self, row: Any, log: CallLog) -> Iterator[Call]:
        if row.get("type") == "attachment":
            reply = json.loads(row["attachment"]["stdout"])["hookSpecificOutput"]
            call = log.waiting[row["attachment"]["toolUseID"]]
            call.condensed |= "updatedToolOutput" in reply
            call.executed = log.text(reply["updatedInput"]["command"])
            return
        for part in row["message"]["content"]:
            if part.get("type") == "tool_result":
                output = log.text(part.get("content"))
                failed = re.match(_FAILED, output) if part.get("is_error") else None
                status = int(failed[1]) if failed else None if part.get("is_error") else 0
                yield from log.end(part["tool_use_id"], status, output[failed.end() if failed else 0 :])
            elif part.get("type") == "tool_use":
                shell = part["name"] == self.tool and not part["input"].get("run_in_background")
                command = part["input"]["command"] if shell else None
                yield from log.begin(part["id"], part["name"], command, row.get("cwd"), row)


CLIENT = Claude()

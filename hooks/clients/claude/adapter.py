"""Claude Code: a hook before the call, one after it, and a prelude with the exit trap for failures."""

from __future__ import annotations

import contextlib
import json
import os
import re
from types import MappingProxyType

from rtk.core import calls
from rtk.core.config import project_folders
from rtk.core.files import checksum
from rtk.core.paths import home, project_root
from rtk.hooks.clients.base import SHIM_LINES, Client, hook_reply, text_field, whole_output
from rtk.hooks.clients.claude import exit_trap, version
from rtk.hooks.clients.claude.other_hooks import may_replace_output, runs_after
from rtk.hooks.upkeep import marks
from rtk.safety import sealed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

    from rtk.hooks.call import Call, Caller
    from rtk.hooks.clients.base import Edit, Event, Json
    from rtk.hooks.install.targets import InstallPlan, Target
    from rtk.hooks.permissions.verdict import Judge
    from rtk.hooks.plan import Plan
    from rtk.hooks.route import RouteName
    from rtk.hooks.turns.learning.calls import CallLog, PastCall

_FAILED = r"Exit code (\d{1,3})\n?"


def _condenses_in_trap(call: Call) -> bool:
    """Where the hook after the call cannot replace a success, or must not, the exit trap condenses that too."""
    return may_replace_output(call) or version.ignores_replacements(call)


class Claude(Client):
    name, event, after_events = "claude", "PreToolUse", ("PostToolUse", "PostToolUseFailure")
    routes = ("default", "rewrite", "guard", "suggest")
    file_tools = MappingProxyType(
        {"Edit": "file_path", "MultiEdit": "file_path", "Write": "file_path", "NotebookEdit": "notebook_path"}
    )
    oldest = ".".join(map(str, version.OLDEST))
    replacement_key = "updatedToolOutput"
    evals_command = True
    row_marks = (b'"tool_use"', b'"tool_result"', b'"hook_success"')
    reading_tools = frozenset(
        "Read Grep Glob LS WebFetch WebSearch TodoWrite TaskCreate TaskUpdate TaskList ToolSearch BashOutput".split()
    )

    def event_of(self, payload: Json) -> Event | None:
        """Copilot CLI and Codex can run these hooks too, and would obey a reply that gets round their own rules."""
        if "turn_id" in payload or ("timestamp" in payload and "tool_use_id" not in payload):
            return None
        return super().event_of(payload)

    def call_of(self, payload: Json, command: str, caller: Caller) -> Call:
        call = super().call_of(payload, command, caller)
        marked = (each for each in project_folders(call.cwd, caller.env) if os.access(f"{each}/.claude", os.F_OK))
        call.project = caller.env.get("CLAUDE_PROJECT_DIR") or next(marked, None) or project_root(call.cwd)
        call.model = text_field(payload, "model")
        return call

    def edit_of(self, payload: Json, call: Call) -> Edit:
        edit = super().edit_of(payload, call)
        response = payload.get("tool_response") or {}
        original = text_field(response, "originalFile") or text_field(response, "original_file")
        edit.found = dict.fromkeys(edit.paths, original) if original else {}
        return edit

    def has_hook_after(self, tool: str, call: Call) -> bool:
        return runs_after(tool, call)

    def judge(self, call: Call) -> Judge:
        from rtk.hooks.clients.claude.judge import ClaudeJudge

        return ClaudeJudge(call)

    def aliases(self, call: Call) -> dict[str, str]:
        from rtk.hooks.clients.claude import shell

        return shell.definitions(call)

    def start(self, call: Call) -> None:
        from rtk.core.isolation import isolate_scripts
        from rtk.hooks.prelude import build

        isolate_scripts()  # an upgrade has written them anew
        if "CLAUDE_ENV_FILE" not in call.env or not call.route.has_prelude:
            return
        path = build.path_for(checksum(call.session), call.env)
        with contextlib.suppress(OSError), open(call.env["CLAUDE_ENV_FILE"], "a+") as file:
            functions = build.write_functions(self, call.config, call.discovery, call.env)
            build.write_start(self, path, calls.name_part(call.session), functions, call.env)
            file.seek(0)
            if build.source_line(path) not in file.read():  # a resumed session keeps its file
                file.write(f"\n{build.source_line(path)}\n")

    def prepare_shell(self, plan: Plan, functions: str) -> bool:
        from rtk.hooks.prelude import build

        call = plan.call
        path = build.path_for(checksum(call.session), call.env)
        if not os.path.exists(path):  # the session began before `rtk init`
            return False
        build.write_start(self, path, calls.name_part(call.session), functions, call.env)
        call.record.shares_output = _condenses_in_trap(call)
        if call.record.shares_output:
            plan.shell_text.append("_rtk_shared=1")
        return True

    def exit_text(self) -> str:
        return exit_trap.shell_text()

    def reply(self, payload: Json, plan: Plan) -> Json:
        specific: Json = {}
        if plan.decision:
            specific |= {"permissionDecision": plan.decision, "permissionDecisionReason": plan.reason}
        if plan.new_command is not None:  # the input is replaced, not merged
            specific["updatedInput"] = {**payload["tool_input"], "command": plan.new_command}
        return hook_reply(self.event, specific, plan.notes, plan.warnings)

    def exit(self, report: str, caller: Caller) -> None:
        exit_trap.condense(report, caller, lambda payload, command: self.call_of(payload, command, caller))

    def finish(self, payload: Json, call: Call) -> None:
        if payload["hook_event_name"] == "PostToolUseFailure":
            error = text_field(payload, "error")
            failed = re.match(_FAILED, error)
            self.end(call, int(failed[1]) if failed else None, error[failed.end() if failed else 0 :])
            call.replaceable, call.timed_out = False, call.status == 143 and "Command timed out" in error
            return
        response = payload["tool_response"]
        status = int("exitMeaning" in response or "returnCodeInterpretation" in response)
        persisted = text_field(response, "persistedOutputPath")
        whole = whole_output(persisted, response["stdout"]) if persisted else response["stdout"]
        self.end(call, 0, response["stdout"] if whole is None else whole)
        call.status = status
        call.running, call.timed_out = "backgroundTaskId" in response, "timedOutAfterMs" in response
        if call.running:
            exit_trap.leave_alone(text_field(response, "backgroundOutputPath"), call.env)
        call.shared = call.record.shares_output if call.record.has_prelude else _condenses_in_trap(call)
        # After status 1, or next to another hook, the trap has been at work already.
        untouchable = status or call.shared or response.get("isImage") or response.get("interrupted")
        call.replaceable = whole is not None and not untouchable

    def reply_after(self, payload: Json, call: Call) -> Json:
        specific: Json = {}
        if call.shown != call.output:
            kept = {key: value for key, value in payload["tool_response"].items() if "persistedOutput" not in key}
            specific["updatedToolOutput"] = kept | {"stdout": call.shown.removesuffix("\n")}
        return hook_reply(payload["hook_event_name"], specific, call.notes, call.warnings)

    def sample_end(self, output: str, home: str) -> Json:
        return {"hook_event_name": "PostToolUse", "tool_response": {"stdout": output}}

    def incompatibilities(self, env: Mapping[str, str]) -> list[str]:
        return [exit_trap.UNKNOWN_LAYOUT] if marks.is_set(env, exit_trap.UNKNOWN_LAYOUT) else []

    def install_plan(self, target: Target, route: RouteName) -> InstallPlan:
        plan = target.new_plan("settings.json", "$CLAUDE_PROJECT_DIR")
        if route == "guard":
            return plan.hook("rtk-guard.sh", self.event, tools=[self.tool]).hook("rtk-functions.sh", self.start_event)
        if route == "suggest":
            return plan.hook(SHIM_LINES[route], self.event, tools=[self.tool])
        plan.unreadable = re.sub(f"^{re.escape(home())}/", "~/", sealed.folder())
        return self.with_hooks(plan, route)

    def calls_in(self, row: Any, log: CallLog) -> Iterator[PastCall]:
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

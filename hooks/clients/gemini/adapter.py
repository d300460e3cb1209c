"""Gemini CLI. Its AfterTool hook cannot replace a result, but can have the client read a file in its place."""

from __future__ import annotations

import os
import re
from types import MappingProxyType

from rtk.core.files import expire, read_text, write_atomically
from rtk.core.shell.words import quote
from rtk.hooks.clients.base import SHIM_LINES, Client, hook_reply, prefixed, text_field
from rtk.hooks.clients.gemini import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path
    from typing import Any

    from rtk.hooks.call import Call, Caller
    from rtk.hooks.clients.base import Edit, Json
    from rtk.hooks.install.targets import InstallPlan, Target
    from rtk.hooks.permissions.verdict import Judge
    from rtk.hooks.plan import Plan
    from rtk.hooks.route import RouteName
    from rtk.hooks.turns.learning.calls import CallLog, PastCall

_START = r"(?:<untrusted_context>\n)?(?:Output: )?"
_END = r"(?:\n(?:Error|Exit Code|Signal|Background PIDs|Process Group PGID): [^\n]*)*(?:\n</untrusted_context>)?\s*\Z"
_MOST_LINES, _LONGEST_LINE = 1900, 1900  # `read_file` cuts what is past 2,000


def _framed(result_text: str) -> tuple[str, str, str, int]:
    """What stands before the output, the output, what follows it, and the status."""
    start = len(re.findall(rf"\A{_START}", result_text)[0])
    found = re.compile(_END).search(result_text, max(start, len(result_text) - 500))
    end = found.start() if found else len(result_text)
    codes = re.findall(r"\nExit Code: (\d{1,3})", result_text[end:])
    signals = re.findall(r"\nSignal: (\d{1,2})\b", result_text[end:])
    return (
        result_text[:start],
        result_text[start:end],
        result_text[end:],
        int(codes[-1]) if codes else 128 + int(signals[0]) if signals else 0,
    )


class Gemini(Client):
    name, event, after_events = "gemini", "BeforeTool", ("AfterTool",)
    notes_wait, routes = True, ("default", "rewrite", "suggest")
    oldest = "0.45.2"
    replacement_key = "tailToolCallRequest"
    prompt_event = "BeforeAgent"
    file_tools = MappingProxyType({"replace": "file_path", "write_file": "file_path"})
    row_marks = (b'"toolCalls"',)
    reading_tools = frozenset(
        "read_file read_many_files glob grep_search search_file_content list_directory web_fetch google_web_search "
        "write_todos update_topic".split()
    )

    def call_of(self, payload: Json, command: str, caller: Caller) -> Call:
        call = super().call_of(payload, command, caller)
        folder = text_field(payload.get("tool_input", {}), "dir_path")
        call.cwd = os.path.normpath(os.path.join(call.project, folder))
        return call

    def has_failed(self, payload: Json) -> bool:
        return bool((payload.get("tool_response") or {}).get("error"))

    def edit_of(self, payload: Json, call: Call) -> Edit:
        edit = super().edit_of(payload, call)
        display = (payload.get("tool_response") or {}).get("returnDisplay")
        if isinstance(display, dict) and (original := text_field(display, "originalContent")):
            edit.found = {text_field(display, "filePath"): original}
        return edit

    def files_meant(self, name: str, payload: Json, call: Call) -> list[str]:
        return files.candidates(name, call.project, searches=bool(payload["tool_input"].get("old_string")))

    def has_hook_after(self, tool: str, call: Call) -> bool:
        from rtk.hooks.clients.gemini.reading import runs_after

        return runs_after(tool, call)

    def judge(self, call: Call) -> Judge:
        from rtk.hooks.clients.gemini.judge import GeminiJudge

        return GeminiJudge(call)

    def reply(self, payload: Json, plan: Plan) -> Json:
        specific: Json = {}
        if plan.new_command is not None or plan.new_cwd:  # the input is replaced, not merged
            specific["tool_input"] = {**payload["tool_input"], "command": plan.new_command or plan.call.command}
            specific["tool_input"] |= {"dir_path": plan.new_cwd} if plan.new_cwd else {}
        shown = [*plan.warnings, plan.reason] if plan.decision == "ask" else plan.warnings
        verdict = {"decision": plan.decision, "reason": plan.reason} if plan.decision in ("ask", "deny") else {}
        return verdict | hook_reply(self.event, specific, plan.notes, shown)

    def finish(self, payload: Json, call: Call) -> None:
        from rtk.hooks.clients.gemini.reading import may_read_freely

        result_text = text_field(payload.get("tool_response") or {}, "llmContent")
        before, output, _, status = _framed(result_text)
        self.end(call, status, output)
        call.running, call.timed_out = (
            bool(payload["tool_input"].get("is_background")),
            "exceeded the timeout" in result_text[:200],
        )
        usual = before.endswith("Output: ") and not payload["tool_response"].get("error") if result_text else False
        call.replaceable = call.route.has_after and usual and "/chats/" in call.transcript and may_read_freely(call)

    def reply_after(self, payload: Json, call: Call) -> Json:
        lines = call.shown.split("\n")
        fits = len(lines) < _MOST_LINES and max(map(len, lines)) < _LONGEST_LINE
        if call.shown == call.output or not fits or re.search(r"[\0-\x08\x0e-\x1a\x1c-\x1f]", call.shown):
            return hook_reply("AfterTool", {}, call.notes, call.warnings)
        before, _, after, _ = _framed(payload["tool_response"]["llmContent"])
        folder = call.transcript.rpartition("/chats/")[0] + "/rtk"  # in the project's temporary folder
        os.makedirs(folder, 0o700, exist_ok=True)
        expire(folder, 600)  # the client reads each at once
        path = f"{folder}/{os.urandom(6).hex()}.txt"
        notes = f"\n{prefixed(call.notes)}" if call.notes else ""
        write_atomically(
            path, (before + call.shown.removesuffix("\n") + after + notes).encode(errors="replace"), 0o600, False
        )
        tail_call = {"name": self.profile.read_tool, "args": {"file_path": path}}
        return hook_reply("AfterTool", {"tailToolCallRequest": tail_call}, [], call.warnings)

    def sample_end(self, output: str, home: str) -> Json:
        response = {"llmContent": f"Output: {output}"}
        return {"hook_event_name": "AfterTool", "tool_response": response, "transcript_path": f"{home}/chats/one"}

    def install_plan(self, target: Target, route: RouteName) -> InstallPlan:
        from rtk.hooks.clients.gemini.rules import OWN_POLICY
        from rtk.hooks.install.targets import shipped

        plan = target.new_plan("settings.json", "${GEMINI_PROJECT_DIR}")  # braces leave it to bash
        plan.comments, plan.time_limit = True, plan.time_limit * 1000
        plan.suffix = " 2>/dev/null || true"  # a missing hook that prints anything blocks the command
        if route == "rewrite" and not target.project:  # 0.72 reads no policy from a project
            plan.add(f"policies/{OWN_POLICY}", shipped("gemini-policy.toml"))
        if route == "suggest":  # its notes wait for the hook after the call
            return plan.hook(SHIM_LINES[route], self.event, *self.after_events, tools=[self.tool])
        return self.with_hooks(plan, route)

    def project_of(self, transcript: Path) -> str:
        return read_text(str(transcript).rpartition("/chats/")[0] + "/.project_root").strip()

    def calls_in(self, row: Any, log: CallLog) -> Iterator[PastCall]:
        """A message is written again as it progresses: first with the command as typed, last with the result."""
        for entry in row["toolCalls"]:
            key, done = log.text(entry["id"]), entry.get("status") in ("success", "error", "cancelled")
            shell = entry["name"] == self.tool and not entry["args"].get("is_background")
            if key in log.finished or not (shell or done):
                continue
            command = log.text(entry["args"]["command"]) if shell else None
            cwd = os.path.normpath(os.path.join(log.project, log.text(entry["args"].get("dir_path"))))
            yield from log.begin(key, entry["name"], command, cwd, row)
            if done:
                log.finished.add(key)
            if done and command and (call := log.waiting.get(key)):
                call.executed = command if cwd == call.cwd else f"cd {quote(cwd)} && {command}"
                ran = entry["status"] == "success"
                _, output, _, status = _framed(
                    log.text(ran and entry["result"][0]["functionResponse"]["response"]["output"])
                )
                yield from log.end(key, status if ran else None, log.text(entry.get("resultDisplay")) or output)


CLIENT = Gemini()

"""pi: an extension tells the hook of each prompt, shell call and edit, and loads the shell functions."""

from __future__ import annotations

import os
import re
from types import MappingProxyType

from rtk.core.paths import home
from rtk.hooks.clients.base import whole_output
from rtk.hooks.clients.env_loaded import Plugin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path
    from typing import Any

    from rtk.hooks.call import Call
    from rtk.hooks.clients.base import Json
    from rtk.hooks.install.targets import InstallPlan, Target
    from rtk.hooks.route import RouteName
    from rtk.hooks.turns.learning.calls import CallLog, PastCall

_EXTENSION = """
export default function (pi) {
  Object.assign(process.env, shellEnv(process.env));
  const send = async (name, context, fields) => {
    const session_id = context.sessionManager.getSessionId();
    process.env.RTK_SESSION = session_id;
    const reply = await ask({ hook_event_name: name, session_id, cwd: context.cwd, ...fields });
    if (reply.warning && context.hasUI) context.ui.notify(reply.warning, "warning");
    return reply;
  };
  const tell = async (name, event, context, result) => {
    const call = { tool_name: event.toolName, tool_use_id: event.toolCallId, tool_input: event.input, result };
    return tools.includes(event.toolName) ? send(name, context, call) : {};
  };
  pi.on("session_start", async (event, context) => {
    await send("start", context, {});
  });
  // `input` would come too early for a prompt that waits until the agent has finished.
  pi.on("message_start", async ({ message: { role, content } }, context) => {
    if (role !== "user") return;
    const prompt = typeof content === "string" ? content : content.find((part) => part.type === "text")?.text;
    await send("prompt", context, { prompt });
  });
  pi.on("tool_call", async (event, context) => {
    const { refusal } = await tell("before", event, context);
    if (refusal) return { block: true, reason: refusal };
  });
  pi.on("tool_result", async (event, context) => {
    if (event.content.length !== 1) return;
    const { text } = await tell("after", event, context, { text: event.content[0].text, failed: event.isError });
    if (text !== undefined) return { content: [{ type: "text", text }] };
  });
}
"""
_OTHER_SPACES = "[\u00a0\u2000-\u200a\u202f\u205f\u3000]"
_EXITED = r"\n*Command exited with code (\d{1,3})\Z"
_CUT = r"\n*\[Showing [^\n]* Full output: ([^\n]+/pi-bash-[\w.]+)\]\Z"


def _parts(result_text: str, failed: bool) -> tuple[str, str, int | None]:
    """The output, the line with the status, and the status: None where the call was refused or cut short."""
    exited = re.search(_EXITED, result_text[-60:]) if failed else None
    ending = exited[0] if exited else ""
    return result_text.removesuffix(ending), ending, int(exited[1]) if exited else None if failed else 0


class Pi(Plugin):
    name = "pi"
    oldest = "0.74.0"
    file_tools = MappingProxyType({"edit": "path", "write": "path"})
    row_marks = (b'"toolCall"', b'"toolResult"')
    reading_tools = frozenset({"read", "grep", "find", "ls"})

    def files_meant(self, name: str, payload: Json, call: Call) -> list[str]:
        """As its `resolveToCwd` reads a name."""
        name = re.sub(_OTHER_SPACES, " ", name).removeprefix("@")
        if name.startswith("~/"):
            name = home(call.env) + name[1:]
        elif name.startswith("file://"):
            from urllib.parse import unquote, urlsplit

            name = unquote(urlsplit(name).path)
        return [os.path.join(call.cwd, name)]

    def finish(self, payload: Json, call: Call) -> None:
        output, _, status = _parts(payload["result"]["text"], payload["result"]["failed"])
        cut = re.search(_CUT, output[-1000:])
        whole = whole_output(cut[1], output.removesuffix(cut[0])[-200:]) if cut else output
        self.end(call, status, output if whole is None else whole)
        call.timed_out = status is None and "Command timed out" in output[-60:]
        call.replaceable = whole is not None and status is not None

    def reply_after(self, payload: Json, call: Call) -> Json:
        result_text = payload["result"]["text"]
        return self.replaced(call, result_text, _parts(result_text, payload["result"]["failed"])[1])

    def sample_end(self, output: str, home: str) -> Json:
        return {"hook_event_name": "after", "result": {"text": output, "failed": False}}

    def install_plan(self, target: Target, route: RouteName) -> InstallPlan:
        plan = self.plugin_plan(target, "extensions/rtk-hook.ts", _EXTENSION)
        plan.steps += ["approve the project when pi asks, or it loads no extension from it"] if target.project else []
        return plan

    def project_of(self, transcript: Path) -> str:
        from rtk.hooks.turns.learning.transcripts import first_row

        return str(first_row(transcript)["cwd"])

    def calls_in(self, row: Any, log: CallLog) -> Iterator[PastCall]:
        message = row["message"]
        if message["role"] == "toolResult":
            output, _, status = _parts(log.text(message["content"]), bool(message.get("isError")))
            yield from log.end(message["toolCallId"], status, output)
        for part in message["content"]:
            if part.get("type") == "toolCall":
                command = part["arguments"]["command"] if part["name"] == self.tool else None
                yield from log.begin(part["id"], part["name"], command, log.project, row)


CLIENT = Pi()

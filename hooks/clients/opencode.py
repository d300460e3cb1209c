"""OpenCode: a plugin tells the hook of each prompt, shell call and edit, and loads the shell functions."""

from __future__ import annotations

import os
import re
from types import MappingProxyType

from rtk.core.paths import repository_root, resolved
from rtk.hooks.clients.base import PATCH_TOOL, text_field, whole_output
from rtk.hooks.clients.denials import denied_by_last_match
from rtk.hooks.clients.env_loaded import Plugin
from rtk.hooks.clients.no_judge import NoJudge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from rtk.hooks.call import Call, Caller
    from rtk.hooks.clients.base import Json
    from rtk.hooks.install.targets import InstallPlan, Target
    from rtk.hooks.permissions.verdict import Judge
    from rtk.hooks.route import RouteName
    from rtk.hooks.turns.learning.calls import CallLog, PastCall

_PLUGIN = """
export const Rtk = async ({ directory, client }) => {
  // A subagent has a session of its own, and belongs to the conversation at the top.
  const tops = new Map();
  let read_rules;
  const conversation = async (id) => {
    if (!tops.has(id)) {
      const found = await client.session.get({ path: { id } }).catch(() => ({}));
      tops.set(id, found.data?.parentID ? await conversation(found.data.parentID) : id);
    }
    return tops.get(id);
  };
  const send = async (event, id, fields) => {
    const session_id = await conversation(id);
    const agent_id = id === session_id ? "" : id;
    const reply = await ask({ hook_event_name: event, session_id, agent_id, cwd: directory, read_rules, ...fields });
    if (reply.warning) client.tui.showToast({ body: { message: reply.warning, variant: "warning" } }).catch(() => {});
    return reply;
  };
  const tell = async (event, input, args, result) => {
    const call = { tool_name: input.tool, tool_use_id: input.callID, tool_input: args, result };
    return tools.includes(input.tool) ? send(event, input.sessionID, call) : {};
  };
  return {
    config: async (config) => {
      read_rules = config.permission?.read;
    },
    event: async ({ event }) => {
      if (event.type === "session.created") await send("start", event.properties.info.id, {});
    },
    "chat.message": async (input, output) => {
      const typed = output.parts.filter((part) => !part.synthetic);
      const prompt = typed.find((part) => part.type === "text")?.text ?? "";
      if (typed.length) await send("prompt", input.sessionID, { prompt });
    },
    "shell.env": async (input, output) => {
      if (!input.callID) return;
      const RTK_SESSION = input.sessionID ? await conversation(input.sessionID) : "";
      Object.assign(output.env, shellEnv({ ...process.env, ...output.env }), { RTK_SESSION });
    },
    "tool.execute.before": async (input, output) => {
      const { refusal } = await tell("before", input, output.args);
      if (refusal) throw new Error(refusal);
    },
    "tool.execute.after": async (input, output) => {
      const { text } = await tell("after", input, input.args, output);
      if (text !== undefined) output.output = text;
    },
  };
};
"""
_METADATA = "\n\n<shell_metadata>"  # how a call ended, where that was not by itself
_DEFAULT_RULES = (("*.env", "ask"), ("*.env.*", "ask"), ("*.env.example", "allow"))  # for its `read` tool


def _regex(pattern: str, root: str) -> str:
    """Its patterns are matched with the path from the root, and `*` also takes slashes."""
    body = re.escape(pattern).replace(r"\*", ".*").replace(r"\?", ".")
    return f"{re.escape(root.rstrip('/'))}/{body}"


class OpenCode(Plugin):
    name = "opencode"
    oldest = "1.15.0"
    file_tools = MappingProxyType(
        {"edit": "filePath", "multiedit": "filePath", "write": "filePath", PATCH_TOOL: "patchText"}
    )
    row_marks = (b'"part":',)
    reading_tools = frozenset("read grep glob list webfetch websearch codesearch todowrite todoread skill".split())
    database_query = """
        SELECT part.rowid, json_object('part', json(part.data), 'uuid', part.id, 'cwd', session.directory)
        FROM part JOIN session ON session.id = part.session_id
        WHERE part.rowid >= ? AND json_valid(part.data) AND json_extract(part.data, '$.type') = 'tool' ORDER BY 1"""

    def call_of(self, payload: Json, command: str, caller: Caller) -> Call:
        call = super().call_of(payload, command, caller)
        folder = text_field(payload.get("tool_input", {}), "workdir")
        call.cwd = os.path.normpath(os.path.join(call.project, folder))
        configured = payload.get("read_rules") or {}
        call.read_rules = [("*", configured)] if isinstance(configured, str) else list(configured.items())
        return call

    def judge(self, call: Call) -> Judge:
        """A file that it asks about counts as denied, unless it asks about all."""
        root = resolved(repository_root(call.project) or call.project)
        rules = [(pattern, action) for pattern, action in call.read_rules if (pattern, action) != ("*", "ask")]
        expressions = [(_regex(pattern, root), action != "allow") for pattern, action in [*_DEFAULT_RULES, *rules]]
        return NoJudge(denied_by_last_match(expressions))

    def finish(self, payload: Json, call: Call) -> None:
        result_text, metadata = payload["result"]["output"], payload["result"].get("metadata") or {}
        cut = text_field(metadata, "outputPath")
        whole = whole_output(cut, result_text[-200:]) if cut else result_text
        self.end(call, metadata.get("exit"), result_text if whole is None else whole)
        call.timed_out = _METADATA in result_text and "timeout" in result_text.rpartition(_METADATA)[2]
        call.replaceable = whole is not None and _METADATA not in result_text

    def reply_after(self, payload: Json, call: Call) -> Json:
        return self.replaced(call, payload["result"]["output"])

    def sample_end(self, output: str, home: str) -> Json:
        return {"hook_event_name": "after", "result": {"output": output, "metadata": {"exit": 0}}}

    def install_plan(self, target: Target, route: RouteName) -> InstallPlan:
        return self.plugin_plan(target, "plugins/rtk-hook.js", _PLUGIN)

    def calls_in(self, row: Any, log: CallLog) -> Iterator[PastCall]:
        part, state = row["part"], row["part"]["state"]
        command = state["input"]["command"] if part["tool"] == self.tool else None
        cwd = os.path.join(row["cwd"], log.text(state["input"].get("workdir")))
        yield from log.begin(part["callID"], part["tool"], command, cwd, row)
        if state["status"] in ("completed", "error"):
            status = (state.get("metadata") or {}).get("exit") if state["status"] == "completed" else None
            yield from log.end(part["callID"], status, log.text(state.get("output")))


CLIENT = OpenCode()

"""OpenCode: a plugin asks the hook before and after each call, and loads the shell functions."""

from __future__ import annotations

import os

from rtk.hooks.clients.base import text_field, whole_output
from rtk.hooks.clients.env_loaded import Plugin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from rtk.hooks.call import Call, Caller
    from rtk.hooks.clients.base import Json
    from rtk.hooks.install.targets import InstallPlan, Target
    from rtk.hooks.route import RouteName
    from rtk.hooks.turns.learning.calls import CallLog, PastCall

_PLUGIN = """
export const Rtk = async ({ directory, client }) => {
  const tell = async (event, input, args, result) => {
    const call = { session_id: input.sessionID, tool_use_id: input.callID, cwd: directory, tool_input: args };
    const reply = input.tool === "bash" ? await ask({ hook_event_name: event, ...call, result }) : {};
    if (reply.warning) client.tui.showToast({ body: { message: reply.warning, variant: "warning" } }).catch(() => {});
    return reply;
  };
  return {
    "shell.env": async (input, output) => {
      if (!input.callID) return;
      Object.assign(output.env, shellEnv({ ...process.env, ...output.env }), { RTK_SESSION: input.sessionID ?? "" });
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


class OpenCode(Plugin):
    name = "opencode"
    row_marks = (b'"part":',)
    reading_tools = frozenset("read grep glob list webfetch websearch codesearch todowrite todoread skill".split())
    database_query = """
        SELECT part.rowid, json_object('part', json(part.data), 'uuid', part.id, 'cwd', session.directory)
        FROM part JOIN session ON session.id = part.session_id
        WHERE part.rowid >= ? AND json_valid(part.data) AND json_extract(part.data, '$.type') = 'tool' ORDER BY 1"""

    def call_of(self, payload: Json, command: str, caller: Caller) -> Call:
        call = super().call_of(payload, command, caller)
        call.cwd = os.path.normpath(os.path.join(call.project, text_field(payload["tool_input"], "workdir")))
        return call

    def finish(self, payload: Json, call: Call) -> None:
        result_text, metadata = payload["result"]["output"], payload["result"].get("metadata") or {}
        cut = text_field(metadata, "outputPath")
        whole = whole_output(cut, result_text[-200:]) if cut else result_text
        self.end(call, metadata.get("exit"), result_text if whole is None else whole)
        call.timed_out = _METADATA in result_text and "timeout" in result_text.rpartition(_METADATA)[2]
        call.replaceable = whole is not None and _METADATA not in result_text

    def reply_after(self, payload: Json, call: Call) -> Json:
        return self.replaced(call, payload["result"]["output"])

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

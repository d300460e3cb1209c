"""OpenCode: a plugin asks the hook before and after each call, and loads the shell functions."""

from __future__ import annotations

import os

from rtk.hooks.after import whole_output
from rtk.hooks.client import text_field
from rtk.hooks.env_loaded import Plugin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from rtk.hooks.client import Json
    from rtk.hooks.finished import Finished
    from rtk.hooks.history.calls import Call, CallLog
    from rtk.hooks.install.targets import Plan, Target
    from rtk.hooks.request import Caller, Request, Route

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
      if (input.callID) Object.assign(output.env, shellEnv({ ...process.env, ...output.env }));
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

    def request(self, payload: Json, command: str, caller: Caller) -> Request:
        request = super().request(payload, command, caller)
        request.cwd = os.path.normpath(os.path.join(request.project, text_field(payload["tool_input"], "workdir")))
        return request

    def finished(self, payload: Json, request: Request, handoff: Json) -> Finished:
        result_text, metadata = payload["result"]["output"], payload["result"].get("metadata") or {}
        cut = text_field(metadata, "outputPath")
        whole = whole_output(cut, result_text[-200:]) if cut else result_text
        call = self.result(request, metadata.get("exit"), result_text if whole is None else whole)
        call.timed_out = _METADATA in result_text and "timeout" in result_text.rpartition(_METADATA)[2]
        call.replaceable = whole is not None and _METADATA not in result_text
        return call

    def reply_after(self, payload: Json, call: Finished) -> Json:
        return self.replaced(call, payload["result"]["output"])

    def plan(self, target: Target, route: Route) -> Plan:
        return self.plugin_plan(target, "plugins/rtk-hook.js", _PLUGIN)

    def calls_in(self, row: Any, log: CallLog) -> Iterator[Call]:
        part, state = row["part"], row["part"]["state"]
        command = state["input"]["command"] if part["tool"] == self.tool else None
        cwd = os.path.join(row["cwd"], log.text(state["input"].get("workdir")))
        yield from log.begin(part["callID"], part["tool"], command, cwd, row)
        if state["status"] in ("completed", "error"):
            status = (state.get("metadata") or {}).get("exit") if state["status"] == "completed" else None
            yield from log.end(part["callID"], status, log.text(state.get("output")))


CLIENT = OpenCode()

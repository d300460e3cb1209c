"""Codex. No hook can replace its output, so shell functions condense; the hooks keep checkpoints, rules and notes."""

from __future__ import annotations

import os
import re
from types import MappingProxyType

from rtk.core.files import FileProblem, read_text
from rtk.core.paths import inside, project_root, which
from rtk.hooks.clients.base import PATCH_TOOL, hook_reply, text_field
from rtk.hooks.clients.env_loaded import EnvLoaded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from rtk.hooks.call import Call, Caller
    from rtk.hooks.clients.base import Event, Json
    from rtk.hooks.install.targets import InstallPlan, Target
    from rtk.hooks.plan import Plan
    from rtk.hooks.route import RouteName
    from rtk.hooks.turns.learning.calls import CallLog, PastCall

_TABLE = "shell_environment_policy"
_MARKER = "RTK_SHELL_PID"
_OWN = {"BASH_ENV": "/rtk-env.sh", "ZDOTDIR": "/rtk-zsh"}  # how rtk's value of each variable ends
_TRUST_STEP = "trust rtk's hooks with /hooks in Codex; until then there is no history"
_PATCH_COMMAND = r"(?s)\s*(?:cd [\w./-]+ && )?apply_patch << ?(['\"])(\w+)\1\n(?!.*\n\2\n\s*\S).*\n\2\s*"


class Codex(EnvLoaded):
    name, event, after_events = "codex", "PreToolUse", ("PostToolUse",)
    oldest = "0.150.0"
    functions_condense, tells_folder = True, False
    file_tools = MappingProxyType({PATCH_TOOL: "command"})
    row_marks = (b'"CommandExecution"', b'"FileChange"', b'"exec_command_end"')

    def event_of(self, payload: Json) -> Event | None:
        """Codex hands a command that is one `apply_patch` to that tool. No shell starts, and no end is reported."""
        event = super().event_of(payload)
        if event == "before" and _is_patch(self.command(payload)) and _reports_patches(payload):
            return None
        return None if payload.get("tool_target_is_remote") else event

    def call_of(self, payload: Json, command: str, caller: Caller) -> Call:
        call = super().call_of(payload, command, caller)
        if inside(call.cwd, caller.cwd):  # its hooks run in the session's folder
            call.project = caller.cwd
        return call

    def has_hook_after(self, tool: str, call: Call) -> bool:
        """Its matchers also know `apply_patch` by Claude Code's names."""
        from rtk.hooks.install.settings import any_waited_for

        folders = (self.profile.folder(call.env), f"{project_root(call.project)}/{self.profile.project}")
        paths = [f"{folder}/hooks.json" for folder in folders]
        return any(any_waited_for(paths, "PostToolUse", name) for name in (tool, "Edit", "Write"))

    def reply(self, payload: Json, plan: Plan) -> Json:
        refusal = {"permissionDecision": "deny", "permissionDecisionReason": plan.reason}
        return hook_reply(self.event, refusal if plan.decision == "deny" else {}, plan.notes, plan.warnings)

    def finish(self, payload: Json, call: Call) -> None:
        self.end(call, None, text_field(payload, "tool_response"))
        call.replaceable = False

    def reply_after(self, payload: Json, call: Call) -> Json:
        return hook_reply(payload["hook_event_name"], {}, call.notes, call.warnings)

    def sample_end(self, output: str, home: str) -> Json:
        return {"hook_event_name": "PostToolUse", "tool_response": output}

    def steps_left(self, plan: InstallPlan) -> list[str]:
        """Codex notes each trusted hook in the user's config.toml, as "PATH:pre_tool_use:GROUP:INDEX"."""
        path = f"{self.profile.folder()}/config.toml"
        config = read_text(path) if os.path.exists(path) else ""
        events = [re.sub(r"\B([A-Z])", r"_\1", event).lower() for event in plan.groups]
        return [] if all(f"hooks.json:{event}:" in config for event in events) else [_TRUST_STEP]

    def install_plan(self, target: Target, route: RouteName) -> InstallPlan:
        plan = self.new_plan(target, "hooks.json", "$(git rev-parse --show-toplevel 2>/dev/null || pwd)")
        # bash expands BASH_ENV. Without an inherited SHLVL, it skips that file in the sandbox.
        loader = f"{target.folder}/hooks/rtk-env.sh"
        variables = {"BASH_ENV": loader.replace(os.path.expanduser("~/"), "$HOME/", 1), "SHLVL": "2"}
        if which(
            "zsh", f"{os.environ.get('PATH', '')}:/bin:/usr/bin"
        ):  # Codex or the model may pick it, whatever SHELL is
            variables["ZDOTDIR"] = f"{target.folder}/hooks/rtk-zsh"
        plan.edits[f"{target.folder}/config.toml"] = lambda text, wanted: _configured(text, variables if wanted else {})
        plan.steps.append(_TRUST_STEP)
        plan.steps += ["trust the project in Codex"] if target.project else []
        return self.with_hooks(plan, route)

    def calls_in(self, row: Any, log: CallLog) -> Iterator[PastCall]:
        from urllib.parse import unquote

        payload = row["payload"]
        if payload["type"] == "exec_command_end":  # as 0.118 writes it
            item = payload | {"type": "CommandExecution", "id": payload["call_id"]}
        else:
            item = payload["item"]
        command = item["command"][-1] if item["type"] == "CommandExecution" else None
        cwd = unquote(log.text(item.get("cwd")).removeprefix("file://"))
        if row["type"] == "event_msg" and row["payload"]["type"] != "item_started":
            yield from log.begin(item["id"], item["type"], command, cwd, row)
            yield from log.end(item["id"], item.get("exit_code"), log.text(item.get("aggregated_output")))


def _is_patch(command: str) -> bool:
    return PATCH_TOOL in command[:300] and bool(re.fullmatch(_PATCH_COMMAND, command))


def _reports_patches(payload: Json) -> bool:
    """Up to 0.165 at least, no hook of the tool runs for such a command, so it needs a shell call's checkpoint."""
    try:
        with open(text_field(payload, "transcript_path"), "rb") as transcript:
            version = re.search(rb'"cli_version":"(\d+)\.(\d+)', transcript.read(4096))
    except OSError:
        return True
    return not version or (int(version[1]), int(version[2])) >= (0, 177)


def _configured(text: str, variables: dict[str, str]) -> str:
    """config.toml with these variables of rtk's set for commands, or with none."""
    import tomlkit
    from tomlkit.exceptions import ParseError

    try:
        document: Any = tomlkit.parse(text)
    except ParseError as error:
        raise FileProblem(str(error), error.line) from None
    chosen = document.get(_TABLE, {}).get("set", {})
    ours = [name for name, ending in _OWN.items() if str(chosen.get(name, "")).endswith(ending)]
    if not variables and not ours:
        return text
    if not variables:
        _keep_through_filter(document[_TABLE], [])
        for name in [*ours, *(["SHLVL"] if chosen.get("SHLVL") == "2" else [])]:
            del chosen[name]
        for name in _OWN:
            if f"RTK_OUTER_{name}" in chosen:
                chosen[name] = chosen.pop(f"RTK_OUTER_{name}")
        if not chosen:
            del document[_TABLE]["set"]
        if not document[_TABLE]:
            del document[_TABLE]
        return tomlkit.dumps(document)
    chosen = document.setdefault(_TABLE, tomlkit.table(is_super_table=True)).setdefault("set", {})
    for name, value in variables.items():
        if name in chosen and name in _OWN and name not in ours:
            chosen[f"RTK_OUTER_{name}"] = str(chosen[name])  # rtk's file reads the user's own first
        if chosen.get(name) != value and (name in _OWN or name not in chosen):
            chosen[name] = value
    own = [name for name in chosen if name in variables or name.startswith("RTK_OUTER_")]
    _keep_through_filter(document[_TABLE], own)
    return tomlkit.dumps(document)


def _keep_through_filter(policy: Any, names: list[str]) -> None:
    """`include_only` would drop rtk's variables again. Its entries follow a marker, so that they can be taken out."""
    kept = policy.get("include_only")
    if not kept:
        return
    wanted = [_MARKER, *names] if names else []
    start = kept.index(_MARKER) if _MARKER in kept else len(kept)
    own = [at for at in range(start, len(kept)) if kept[at] in (_MARKER, "SHLVL") or kept[at].endswith(tuple(_OWN))]
    if [kept[at] for at in own] != wanted:
        for at in reversed(own):
            del kept[at]
        kept.extend(wanted)


CLIENT = Codex()

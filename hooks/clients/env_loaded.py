"""What the clients share whose shell gets rtk's prelude through BASH_ENV, and those among them that load a plugin."""

from __future__ import annotations

import json
import os

from rtk.core.config import Config
from rtk.core.discovery import Discovery
from rtk.hooks.clients.base import SHIM_LINES, Client, prefixed, with_notes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from rtk.hooks.call import Call
    from rtk.hooks.clients.base import Json
    from rtk.hooks.install.targets import InstallPlan, Target
    from rtk.hooks.plan import Plan

_tidied: set[str] = set()


class EnvLoaded(Client):
    def prepare_shell(self, plan: Plan, functions: str) -> bool:
        self._write_prelude(plan.env)
        return True

    def after_install(self) -> None:
        self._write_prelude(os.environ)

    def _write_prelude(self, env: Mapping[str, str]) -> None:
        """One for all conversations. A shell that finds no record of its call gets the user's own rules."""
        from rtk.hooks.prelude import build

        config = Config("", env)
        functions = build.write_functions(self, config, Discovery("", env, config), env)
        path = build.path_for(self.name, env)
        build.write_start(self, path, "", functions, env)
        if path not in _tidied:  # the loader of release b2c97c3 would prefer these
            _tidied.add(path)
            for name in os.listdir(folder := os.path.dirname(path)):
                if name.startswith(f"{self.name}%"):
                    os.unlink(f"{folder}/{name}")

    def new_plan(self, target: Target, settings: str = "", project_variable: str = "") -> InstallPlan:
        from rtk.hooks.install.targets import shipped

        plan = target.new_plan(settings, project_variable)
        plan.command(SHIM_LINES["default"])
        plan.add("hooks/rtk-env.sh", shipped("rtk-env.sh").replace(b"CLIENT", self.name.encode()))
        return plan.add("hooks/rtk-zsh/.zshenv", shipped("rtk-zshenv.sh"))


class Plugin(EnvLoaded):
    """The plugin is rtk's own, and so are its payloads: Claude Code's layout, with the client's result in `result`."""

    event, after_events = "before", ("after",)
    start_event, prompt_event = "start", "prompt"
    replacement_key = "text"
    notes_wait = True

    def has_failed(self, payload: Json) -> bool:
        return bool(payload["result"].get("failed"))

    def reply(self, payload: Json, plan: Plan) -> Json:
        warning = {"warning": prefixed(plan.warnings)} if plan.warnings else {}
        return warning | ({"refusal": f"rtk: {plan.reason}"} if plan.decision == "deny" else {})

    def replaced(self, call: Call, result_text: str, ending: str = "") -> Json:
        """`result_text` is the client's text for the model, and `ending` the part of it that follows the output."""
        text = result_text if call.shown == call.output else call.shown.removesuffix("\n") + ending
        reply = {"text": with_notes(text, call.notes)} if text != result_text or call.notes else {}
        return reply | ({"warning": prefixed(call.warnings)} if call.warnings else {})

    def plugin_plan(self, target: Target, path: str, source: str) -> InstallPlan:
        from rtk.hooks.install.targets import shipped

        shared = shipped("rtk-plugin.js").replace(b"TOOL_NAMES", json.dumps(self.tools).encode())
        plan = self.new_plan(target).add(path, shared + source.lstrip().encode())
        plan.upstream_files.append(f"{target.folder}/{os.path.dirname(path)}/rtk.ts")
        return plan

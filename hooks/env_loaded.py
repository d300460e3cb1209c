"""What the clients share whose shell gets rtk's prelude through BASH_ENV, and those among them that load a plugin."""

from __future__ import annotations

import os

from rtk.core.config import Config
from rtk.core.discovery import Discovery
from rtk.hooks.client import SHIM_LINES, Client, prefixed, with_notes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from rtk.hooks.client import Json
    from rtk.hooks.draft import Draft
    from rtk.hooks.finished import Finished
    from rtk.hooks.install.targets import Plan, Target
    from rtk.hooks.request import Outcome, Request

_LONGEST_NAME = 230


class EnvLoaded(Client):
    wraps = False  # no hook can replace its output, so the functions condense

    def prepare_shell(self, draft: Draft) -> bool:
        from rtk.hooks.prelude.guards import would_notice

        self._write_prelude(draft.config, draft.discovery, draft.env, os.path.realpath(draft.request.project))
        return not would_notice(draft.text)

    def after_install(self) -> None:
        config = Config("")
        self._write_prelude(config, Discovery("", os.environ, config), os.environ, "")

    def _write_prelude(self, config: Config, discovery: Discovery, env: Mapping[str, str], project: str) -> None:
        """One for each project, whose own rules it has, and one for all other folders."""
        from rtk.hooks.prelude import script

        name = self.name + project.replace("/", "%") * (len(os.fsencode(project)) < _LONGEST_NAME)
        script.write(script.path_for(name, env), script.text(config, discovery, wraps=self.wraps), env)

    def new_plan(self, target: Target, settings: str = "", project_variable: str = "") -> Plan:
        from rtk.hooks.install.targets import shipped

        plan = target.new_plan(settings, project_variable)
        plan.command(SHIM_LINES["default"])
        plan.add("hooks/rtk-env.sh", shipped("rtk-env.sh").replace(b"CLIENT", self.name.encode()))
        return plan.add("hooks/rtk-zsh/.zshenv", shipped("rtk-zshenv.sh"))


class Plugin(EnvLoaded):
    """The plugin is rtk's own, and so are its payloads: Claude Code's layout, with the client's result in `result`."""

    event, after_events = "before", ("after",)
    notes_wait = True

    def reply(self, payload: Json, request: Request, outcome: Outcome) -> Json:
        warning = {"warning": prefixed(outcome.warnings)} if outcome.warnings else {}
        return warning | ({"refusal": f"rtk: {outcome.reason}"} if outcome.decision == "deny" else {})

    def replaced(self, call: Finished, result_text: str, ending: str = "") -> Json:
        """`result_text` is the client's text for the model, and `ending` the part of it that follows the output."""
        text = result_text if call.shown == call.output else call.shown.removesuffix("\n") + ending
        reply = {"text": with_notes(text, call.notes)} if text != result_text or call.notes else {}
        return reply | ({"warning": prefixed(call.warnings)} if call.warnings else {})

    def plugin_plan(self, target: Target, path: str, source: str) -> Plan:
        from rtk.hooks.install.targets import shipped

        plan = self.new_plan(target).add(path, shipped("rtk-plugin.js") + source.lstrip().encode())
        plan.upstream_files.append(f"{target.folder}/{os.path.dirname(path)}/rtk.ts")
        return plan

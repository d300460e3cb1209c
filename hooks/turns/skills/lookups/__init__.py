"""What a skill's `look_up` can ask about this machine. Each module has `look_up(symptom)`, and starts no program.

The answer is the text for `{found}`. An empty one keeps the skill silent.
"""

from __future__ import annotations

import os
from collections.abc import Mapping

from rtk.core.paths import home, inside, project_root
from rtk.core.shell.flow import Step
from rtk.core.shell.options import Options
from rtk.core.shell.words import quote
from rtk.hooks.call import Call


class Symptom:
    """A skill's `output` pattern matched, with the groups in `captured`. `step` is the command that failed."""

    def __init__(self, call: Call, step: Step, captured: Mapping[str, str]) -> None:
        self.call, self.step, self.captured = call, step, captured
        self.cwd, self.env = step.cwd or "", call.env

    def spelled(self, path: str) -> str:
        """As the agent would type it where the command ran."""
        near = (project_root(self.cwd), self.call.project)
        if self.cwd and any(inside(path, folder) for folder in near):
            return quote(os.path.relpath(path, self.cwd))
        return "~/" + quote(os.path.relpath(path, home(self.env))) if inside(path, home(self.env)) else quote(path)

    def option(self, names: str) -> str:
        """The value of one of these options of the command."""
        return Options(self.step.argv[1:], names).value(names)

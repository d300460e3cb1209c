"""Whether a command is bound to fail for want of a project."""

from __future__ import annotations

import os

from rtk.core.paths import upward, which
from rtk.core.shell.launchers import launched
from rtk.core.shell.programs import is_python
from rtk.hooks.turns.folders.table import SPECS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from rtk.core.shell.flow import Step
    from rtk.hooks.turns.folders.invocation import Invocation
    from rtk.hooks.turns.folders.table import ProjectSpec

PYTHON_TOOLS = ("python", "pytest")
_WRAPPER_SCRIPTS = ("mvnw", "gradlew")


def misplaced(step: Step, env: Mapping[str, str]) -> Invocation | None:
    """What the command needs of a folder, if the one that it is in will not do."""
    tool, args = _tool(step)
    spec, cwd = SPECS.get(tool), step.cwd
    if spec is None or not cwd:
        return None
    if tool in _WRAPPER_SCRIPTS:
        if "/" not in step.argv[0] or os.path.exists(os.path.join(cwd, step.argv[0])):
            return None
    elif tool not in PYTHON_TOOLS and _is_in_reach(spec, cwd):
        return None
    if any(name in step.variables or env.get(name) for name in spec.variables):
        return None
    if any(word.value is None for word in step.words):
        return None
    return _examined(step, tool, args, cwd, env)


def holds_project(spec: ProjectSpec, folder: str) -> bool:
    return any(os.access(f"{folder}/{name}", os.F_OK) for name in spec.files)


def _tool(step: Step) -> tuple[str, list[str]]:
    name, args = launched(step.argv)
    launcher = step.argv[: len(step.argv) - len(args)]
    if name == "pytest" and not any(word.startswith("--") for word in launcher):  # as in `uv run --directory`
        return name, args
    if is_python(step.name):
        return "python", step.argv[1:]
    if step.name == "docker" and step.argv[1:2] == ["compose"]:
        return "docker compose", step.argv[2:]
    return step.name, step.argv[1:]


def _is_in_reach(spec: ProjectSpec, cwd: str) -> bool:
    if not spec.upward:
        return holds_project(spec, cwd)
    if any(holds_project(spec, folder) for folder in upward(cwd)):
        return True
    return any(holds_project(spec, folder) for folder in upward(os.path.realpath(cwd)))  # after `cd` through a link


def _examined(step: Step, tool: str, args: list[str], cwd: str, env: Mapping[str, str]) -> Invocation | None:
    from rtk.hooks.turns.folders import tools  # most commands have their project, and never get here
    from rtk.hooks.turns.folders.invocation import Invocation

    spec = SPECS[tool]
    invocation = Invocation(tool, spec, args, cwd)
    if spec.commands and invocation.subcommand not in spec.commands:
        return None
    if _names_its_project(invocation) or (tool in tools.SPECIAL_CASES and not tools.SPECIAL_CASES[tool](invocation)):
        return None
    if not os.path.isdir(cwd) or (tool == "uv" and invocation.names and _uv_finds(invocation.names[0], step, env)):
        return None
    invocation.note_option_paths()
    for name, value in step.variables.items():
        if value is not None:
            tools.note_variable(invocation, name, value)
    if not step.literal or any(word.literal is None for word in step.command.assignments):  # a glob, or $PWD
        invocation.movable = False
    program = step.argv[0]
    if "/" in program and not invocation.is_here(program):
        invocation.paths.append(program)
    return invocation


def _names_its_project(invocation: Invocation) -> bool:
    found = invocation.spec.naming.intersection(invocation.options)
    if invocation.args[:1] == ["logs"]:  # after compose's `logs`, -f means --follow
        found -= {"-f"}
    return bool(found)


def _uv_finds(program: str, step: Step, env: Mapping[str, str]) -> bool:
    """Outside a project, `uv run` tries the nearest virtualenv, and PATH."""
    if "PATH" in step.variables or env.get("VIRTUAL_ENV") or is_python(program):
        return True
    folders = [env.get("PATH", ""), *(f"{folder}/.venv/bin" for folder in upward(step.cwd or ""))]
    return which(program, ":".join(folders), step.cwd or "") is not None

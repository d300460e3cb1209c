"""The folder stage: a command that has no project in reach runs where its project is."""

from __future__ import annotations

import os

from rtk.core.paths import inside, upward
from rtk.core.shell.words import quote
from rtk.hooks.turns.folders import chain, moves
from rtk.hooks.turns.folders import wrong_place as paths
from rtk.hooks.turns.folders.misplaced import PYTHON_TOOLS, holds_project, misplaced
from rtk.hooks.turns.folders.table import SPECS
from rtk.hooks.turns.skills import stage as skills

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.hooks.plan import Plan
    from rtk.hooks.turns.folders.invocation import Invocation

_PROGRAMS = frozenset({*SPECS, "docker", "poetry"})
_MOST_LISTED = 6


def apply(plan: Plan) -> None:
    if plan.script.problem or not plan.config.flag("folder.enabled"):
        return
    paths.apply(plan)
    known = [step for step in plan.steps if step.name in _PROGRAMS or step.name.startswith("python")]
    if not known:
        return
    targets: dict[Step, str] = {}
    for step in plan.steps:
        invocation = misplaced(step, plan.env) if step in known else None
        folder = _destination(plan, step, invocation) if invocation and _may_correct(plan, step) else None
        if folder:
            targets[step] = folder
        elif not chain.only_looks(step):
            break  # it may create the project that a later link needs
    if targets:
        _move(plan, targets)
        skills.supply_programs(plan)  # the new folder may have its own .venv or node_modules


def _may_correct(plan: Plan, step: Step) -> bool:
    return not chain.allows_for_failure(plan, step) and step in plan.changeable() and not plan.is_aliased(step)


def _destination(plan: Plan, step: Step, invocation: Invocation) -> str | None:
    """The one closest folder that fits. Where there is doubt, the model gets a hint."""
    from rtk.hooks.turns.folders.index import SearchArea  # rarely needed
    from rtk.hooks.turns.folders.routine import is_routine, is_sample

    area = SearchArea(invocation.cwd, plan.call.project, plan.env)
    unfit: list[str] = []
    for ring, complete in area.rings():
        projects = [folder for folder in ring if holds_project(invocation.spec, folder) and area.admits(folder)]
        fitting = [folder for folder in projects if invocation.fits(folder) and not is_sample(folder, invocation.cwd)]
        if not fitting:
            unfit = unfit or projects
            continue
        folder = fitting[0]
        certain = len(fitting) == 1 and complete and not _changes_project(invocation, folder, area.top)
        if certain and moves.can_move(step) and invocation.movable and is_routine(step.argv, folder):
            return folder
        _hint(plan, step, fitting)
        return None
    if unfit and invocation.tool not in PYTHON_TOOLS:  # for them, the file may simply not exist
        _hint(plan, step, unfit)
    return None


def _changes_project(invocation: Invocation, folder: str, top: str) -> bool:
    """In one service, `pytest tests` or `make test` does not mean its neighbour's."""
    for parent in upward(invocation.cwd):
        if inside(folder, parent) or not inside(parent, top):
            break
        if holds_project(invocation.spec, parent):
            return True
    return False


def _hint(plan: Plan, step: Step, folders: list[str]) -> None:
    listed = ", ".join(quote(os.path.relpath(folder, step.cwd)) for folder in folders[:_MOST_LISTED])
    if len(folders) > _MOST_LISTED:
        listed += f" and {len(folders) - _MOST_LISTED} more"
    plan.notes.append(f"{_lack(step)}; the nearest: {listed}")
    plan.explain("folder", f"{step.name}: only a hint")


def _lack(step: Step) -> str:
    return f"{step.name} has no project for this in {quote(step.cwd or '')}"


def _move(plan: Plan, targets: dict[Step, str]) -> None:
    edits = [edit for step in targets for edit in moves.anchored_program(step)]
    shell_follows = moves.move(plan, targets, edits)
    notes = [f"{_lack(step)}, so it ran in {quote(folder)}" for step, folder in targets.items()]
    for note in dict.fromkeys(notes):
        plan.corrections.append((f"{note}, where the shell now is" if shell_follows else note, "folder"))
        plan.explain("folder", note)

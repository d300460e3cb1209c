"""How to spell that some commands of a line run in another folder."""

from __future__ import annotations

import os

from rtk.core.clients import profile
from rtk.core.paths import inside
from rtk.core.shell.words import quote
from rtk.hooks.turns.folders.chain import is_indifferent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.hooks.plan import Plan

    Edit = tuple[int, int, str]


def can_move(step: Step) -> bool:
    """Not if a redirect stands among its words, where parentheses would take it along."""
    command = step.command
    targets = [each.target for each in command.redirects if each.target and not each.harmless]
    among_words = any(command.start <= target.start < step.words[-1].end for target in targets)
    return not (among_words or command.has_heredoc or "exec" in step.prefixes)


def move(plan: Plan, moves: dict[Step, str], edits: list[Edit]) -> bool:
    """Put the moves and the edits into the plan. Returns whether the agent's shell stays in the new folder."""
    folder, client = _folder_for_all(plan, moves), profile(plan.call.client)
    if folder is None:
        subshells = [edit for step, target in moves.items() for edit in _subshell(plan, step, target)]
        plan.replace(plan.script.edited(subshells + edits), plan.cwd)
        return False
    if client.takes_folder and inside(folder, plan.call.project):
        plan.replace(plan.script.edited(edits), folder)  # becomes dir_path
        return False
    start = plan.steps[0].command.start
    plan.replace(plan.script.edited([(start, start, f"cd {quote(folder)} && "), *edits]), plan.cwd)
    return client.keeps_folder


def anchored_program(step: Step) -> list[Edit]:
    """`.venv/bin/pytest` must stay the same program after a move."""
    program, word = step.argv[0], step.words[0]
    path = os.path.normpath(os.path.join(step.cwd or "", program))
    if "/" in program and not program.startswith("/") and os.path.exists(path):
        return [(word.start, word.end, quote(path))]
    return []


def _folder_for_all(plan: Plan, moves: dict[Step, str]) -> str | None:
    """The folder that the whole line can move to, if no other link and no redirect would notice."""
    folder = moves.get(plan.steps[0])
    if folder is None or plan.script.constructs:
        return None
    for step in plan.steps:
        if moves.get(step) != folder and not is_indifferent(step):
            return None
        if not all(redirect.harmless for redirect in step.command.redirects):
            return None
    return folder


def _subshell(plan: Plan, step: Step, folder: str) -> list[Edit]:
    start, end = step.command.start, step.words[-1].end
    gap = " " if plan.script.source[:start].endswith(b"(") else ""  # `((` would start arithmetic
    return [(start, start, f"{gap}(cd {quote(folder)} && "), (end, end, ")")]

"""The skills stage: a known repair for a command that is bound to fail, or a hint."""

from __future__ import annotations

from rtk.hooks.turns.folders import chain, moves
from rtk.hooks.turns.skills import database, files
from rtk.hooks.turns.skills.trigger import is_installed, trigger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from rtk.core.shell.flow import Step
    from rtk.hooks.plan import Plan
    from rtk.hooks.turns.skills.correction import Correction
    from rtk.hooks.turns.skills.skill import Skill


def apply(plan: Plan) -> None:
    if plan.script.problem:
        return
    repairs = []
    for correction in _corrections(plan):
        if correction.is_certain():
            repairs.append(correction)
        else:
            _hint(plan, correction)
    _rewrite(plan, repairs)


def supply_programs(plan: Plan) -> None:
    """After a move: only the skills for a missing program, which cannot apply to a command twice."""
    _rewrite(
        plan,
        [correction for correction in _corrections(plan) if correction.skill.missing and correction.is_certain()],
    )


def _corrections(plan: Plan) -> list[Correction]:
    """At most one for each command."""
    if not plan.config.flag("skills.enabled"):
        return []
    written, learned = files.load_trusted(plan.discovery.skills()), database.load(plan.env)
    plan.warnings += [problem for problem in written.problems if problem not in plan.warnings]
    found: dict[Step, Correction] = {}
    for step in plan.changeable():
        candidates = learned.skills_for(step.argv, step.cwd or "") + written.before
        skills = [skill for skill in candidates if skill.may_match(step.argv[0]) and learned.is_on(skill)]
        correction = _first_correction(plan, step, skills)
        if correction and not (correction.skill.missing and _follows_function(plan, step, found)):
            found[step] = correction
    return list(found.values())


def _follows_function(plan: Plan, step: Step, corrected: Container[Step]) -> bool:
    """A name that is no program is a shell function or an alias, which may have changed PATH."""
    earlier = [each for each in plan.steps[: plan.steps.index(step)] if each.argv and each not in corrected]
    acting = [each for each in earlier if not (chain.only_looks(each) or "pipe" in each.command.within)]
    return plan.after_function(step) or not all(is_installed(each.argv[0], each, plan.env["PATH"]) for each in acting)


def _first_correction(plan: Plan, step: Step, skills: list[Skill]) -> Correction | None:
    for skill in sorted(skills, key=lambda skill: -skill.priority):
        if found := trigger(skill, step, plan.env):
            from rtk.hooks.turns.skills.correction import Correction  # few commands get this far

            correction = Correction(found)
            if correction.is_relevant(plan.steps) and not plan.is_aliased(step):
                return correction
    return None


def _hint(plan: Plan, correction: Correction) -> None:
    note = correction.reason
    if correction.replacement or correction.folder:
        note += f"; try `{correction.spelled}` in place of `{correction.typed}`"
    plan.notes.append(note)
    plan.events.append(("hint", correction.skill.name))
    plan.explain("skills", f"{correction.skill.name}: {note}")


def _rewrite(plan: Plan, repairs: list[Correction]) -> None:
    if not repairs:
        return
    targets = {correction.step: correction.folder for correction in repairs if correction.folder}
    shell_follows = moves.move(plan, targets, [edit for correction in repairs for edit in correction.edits])
    for correction in repairs:
        note = f"{correction.reason}, so `{correction.typed}` ran as `{correction.spelled}`"
        plan.corrections.append((f"{note}; the shell stays there" if shell_follows else note, correction.skill.name))
        plan.explain("skills", f"{correction.skill.name}: {note}")

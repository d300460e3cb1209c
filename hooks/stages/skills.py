"""The skills stage: a known repair for a command that is bound to fail, or a hint."""

from __future__ import annotations

from rtk.hooks.folders import chain, moves
from rtk.hooks.skills import database, files
from rtk.hooks.skills.trigger import is_installed, trigger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from rtk.core.shell.flow import Step
    from rtk.hooks.draft import Draft
    from rtk.hooks.skills.correction import Correction
    from rtk.hooks.skills.skill import Skill


def apply(draft: Draft) -> None:
    repairs = []
    for correction in _corrections(draft):
        if correction.is_certain():
            repairs.append(correction)
        else:
            _hint(draft, correction)
    _rewrite(draft, repairs)


def supply_programs(draft: Draft) -> None:
    """After a move: only the skills for a missing program, which cannot apply to a command twice."""
    _rewrite(
        draft,
        [correction for correction in _corrections(draft) if correction.skill.missing and correction.is_certain()],
    )


def _corrections(draft: Draft) -> list[Correction]:
    """At most one for each command."""
    if not draft.config.flag("skills.enabled"):
        return []
    written, learned = files.load_trusted(draft.discovery.skills()), database.load(draft.env)
    draft.outcome.warnings += [problem for problem in written.problems if problem not in draft.outcome.warnings]
    found: dict[Step, Correction] = {}
    for step in draft.changeable():
        candidates = learned.skills_for(step.argv, step.cwd or "") + written.before
        skills = [skill for skill in candidates if skill.may_match(step.argv[0]) and learned.is_on(skill)]
        correction = _first_correction(draft, step, skills)
        if correction and not (correction.skill.missing and _follows_function(draft, step, found)):
            found[step] = correction
    return list(found.values())


def _follows_function(draft: Draft, step: Step, corrected: Container[Step]) -> bool:
    """A name that is no program is a shell function or an alias, which may have changed PATH."""
    earlier = [each for each in draft.steps[: draft.steps.index(step)] if each.argv and each not in corrected]
    acting = [each for each in earlier if not (chain.only_looks(each) or "pipe" in each.command.within)]
    return draft.after_function(step) or not all(is_installed(each.argv[0], each, draft.env["PATH"]) for each in acting)


def _first_correction(draft: Draft, step: Step, skills: list[Skill]) -> Correction | None:
    for skill in sorted(skills, key=lambda skill: -skill.priority):
        if found := trigger(skill, step, draft.env):
            from rtk.hooks.skills.correction import Correction  # few commands get this far

            correction = Correction(found)
            if correction.is_relevant(draft.steps) and not draft.is_aliased(step):
                return correction
    return None


def _hint(draft: Draft, correction: Correction) -> None:
    note = correction.reason
    if correction.replacement or correction.folder:
        note += f"; try `{correction.spelled}` in place of `{correction.typed}`"
    draft.outcome.notes.append(note)
    draft.outcome.events.append(("hint", correction.skill.name))
    draft.explain("skills", f"{correction.skill.name}: {note}")


def _rewrite(draft: Draft, repairs: list[Correction]) -> None:
    if not repairs:
        return
    targets = {correction.step: correction.folder for correction in repairs if correction.folder}
    shell_follows = moves.move(draft, targets, [edit for correction in repairs for edit in correction.edits])
    for correction in repairs:
        note = f"{correction.reason}, so `{correction.typed}` ran as `{correction.spelled}`"
        draft.corrections.append((f"{note}; the shell stays there" if shell_follows else note, correction.skill.name))
        draft.explain("skills", f"{correction.skill.name}: {note}")

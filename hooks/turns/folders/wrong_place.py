"""Repairs `cd web` and `git add web/a.ts` where the shell is already in web."""

from __future__ import annotations

import os

from rtk.core.paths import inside, repository_root
from rtk.core.shell.words import quote
from rtk.hooks.turns.folders import chain
from rtk.hooks.turns.folders.operands import input_paths
from rtk.hooks.turns.folders.paths import bases_with, is_downward, repeated_base, respelled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.core.shell.words import Word
    from rtk.hooks.plan import Plan

    Repairs = dict[Word, str]

_MOST_ROUNDS = 4
_LARGEST_INDEX = 64 << 20


def apply(plan: Plan) -> None:
    """One command at a time, since a repaired `cd` changes where the later ones run."""
    for _ in range(_MOST_ROUNDS):
        if not _repair_first(plan):
            return


def _repair_first(plan: Plan) -> bool:
    for step in plan.steps:
        words = step.words[1:] if step.name == "cd" else input_paths(step)
        bases = {repeated_base(_path(word), step.cwd or "") for word in words if word.literal} - {None}
        if len(bases) == 1 and (base := bases.pop()) and _may_repair(plan, step):
            repairs = _for_cd(plan, step, base) if step.name == "cd" else _for_files(plan, step, words, base)
            if repairs and _succeeds_with_nothing(step):
                plan.notes.append(f"{_place(step)}, where {_listed(repairs, 'would be')}")
            elif repairs:
                _rewrite(plan, step, repairs)
                return True
        if not (chain.only_looks(step) or step.argv[:2] == ["git", "add"]):
            break  # it may create what a later link names
    return False


def _path(word: Word) -> str:
    return word.best.partition("::")[0]  # pytest's FILE::TEST


def _may_repair(plan: Plan, step: Step) -> bool:
    """With its errors thrown away, a command only asks whether something exists."""
    silenced = any(each.descriptor == "2" and not each.duplicates for each in step.command.redirects)
    if silenced or step.command.redirected or chain.allows_for_failure(plan, step):
        return False
    return step in plan.changeable() and not plan.is_aliased(step)


def _top(plan: Plan, step: Step) -> str:
    return repository_root(step.cwd or "") or plan.call.project


def _for_cd(plan: Plan, step: Step, base: str) -> Repairs:
    from rtk.hooks.turns.folders.danger import is_destructive
    from rtk.hooks.turns.folders.routine import is_routine

    cwd, target = step.cwd or "", step.argv[1]
    if len(step.argv) > 2 or plan.env.get("CDPATH") or "CDPATH" in step.variables:
        return {}
    if os.path.lexists(f"{cwd}/{target}") or not os.path.isdir(f"{base}/{target}"):
        return {}
    new = respelled(target.rstrip("/"), base, cwd)
    if new != "." and not inside(base, _top(plan, step)):
        return {}
    later = plan.steps[plan.steps.index(step) + 1 :]
    # The failing `cd` may be all that keeps `cd app && rm -rf *` from the wrong app.
    acting = [each for each in later if not chain.only_looks(each)]
    if any(is_destructive(each.argv[:3]) for each in acting):
        return {}
    if new != "." and not all(is_routine(each.argv, os.path.normpath(f"{cwd}/{new}")) for each in acting):
        return {}
    return {step.words[1]: new}


def _for_files(plan: Plan, step: Step, words: list[Word], base: str) -> Repairs:
    """Only if all of the paths are right from `base`, and none means something else here."""
    cwd, top = step.cwd or "", _top(plan, step)
    if os.path.realpath(cwd) != os.path.join(os.path.realpath(base), os.path.relpath(cwd, base)):
        return {}  # behind a link, `..` leads elsewhere
    takes_revisions = step.name == "git" and step.argv[1] != "add"
    dashes = next((word.start for word in step.words if word.text == "--"), None)
    repairs = {}
    for word in words:
        path = _path(word)
        if takes_revisions and (word.start < dashes if dashes else not os.path.isfile(f"{base}/{path}")):
            continue
        if word.literal and path.startswith("/"):
            continue
        if word.literal is None or not is_downward(path) or os.path.lexists(f"{cwd}/{path}"):
            return {}
        new = respelled(path, base, cwd)
        # Without a repository, a path that stays below this folder may start from any parent.
        limit = top if new.startswith("..") or repository_root(cwd) else min(top, base, key=len)
        if bases_with(path, cwd, limit) != [base]:
            return {}
        repairs[word] = new + word.best[len(path) :]
    if step.name == "git" and (not inside(base, top) or _may_be_tracked(list(repairs), cwd, top)):
        return {}
    return repairs


def _may_be_tracked(words: list[Word], cwd: str, root: str) -> bool:
    """git also accepts the path of a file that has been deleted."""
    try:
        with open(f"{root}/.git/index", "rb") as file:
            index = file.read(_LARGEST_INDEX)
    except OSError:
        return False
    return any(os.fsencode(os.path.relpath(f"{cwd}/{word.best}", root)) in index for word in words)


def _succeeds_with_nothing(step: Step) -> bool:
    """Then it is not bound to fail, but its empty result misleads."""
    return (
        step.name == "git" and (step.argv[1] in ("status", "ls-files") or "--" in step.argv) and step.argv[1] != "add"
    )


def _place(step: Step) -> str:
    return f"the shell is already in {quote(step.cwd or '')}"


def _listed(repairs: Repairs, verb: str) -> str:
    word, new = next(iter(repairs.items()))
    others = f", and {len(repairs) - 1} more likewise" if len(repairs) > 1 else ""
    return f"`{word.best}` {verb} `{new}`{others}"


def _rewrite(plan: Plan, step: Step, repairs: Repairs) -> None:
    note = f"{_place(step)}, so {_listed(repairs, 'became')}"
    plan.replace(plan.script.edited([(word.start, word.end, quote(new)) for word, new in repairs.items()]), plan.cwd)
    plan.corrections.append((note, "path"))
    plan.explain("folder", note)

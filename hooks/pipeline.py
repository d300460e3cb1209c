"""parse > skills > folder > gdb > rules > wrap > permission check > checkpoint.

It starts nothing, and knows no client's JSON.
"""

from __future__ import annotations

from rtk.core.clients import profile
from rtk.core.files import FileProblem, described
from rtk.hooks.draft import Draft
from rtk.hooks.permissions.check import PermissionCheck
from rtk.hooks.prelude import zsh
from rtk.hooks.request import Outcome
from rtk.hooks.stages import checkpoint, folder, gdb, hidden, rules, skills, typed, wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from rtk.hooks.permissions.verdict import Judge
    from rtk.hooks.request import Request, Route


def decide(
    request: Request,
    make_judge: Callable[[Request], Judge],
    style: Route = "rewrite",
    prepare_shell: Callable[[Draft], bool] = lambda draft: False,
) -> Outcome:
    """`prepare_shell` tells, on the default route, whether shell functions will apply the safety rules."""
    if not request.command.strip():
        outcome = Outcome()
        outcome.action = "skip:empty"
        return outcome
    draft = Draft(request)
    draft.explain("parse", draft.script.problem or f"{len(draft.steps)} command(s)")
    permissions = PermissionCheck(draft, make_judge)
    permissions.check_typed_forms()
    client = profile(request.client)
    may_edit, prelude = style != "guard" and client.rewrites, style == "default" and client.has_prelude
    if style != "guard" and not draft.script.problem:
        _correct(draft, permissions, may_edit)
        if may_edit and not prelude:
            _try_stage(draft, "gdb", gdb.apply)
    functions = prelude and bool(_try_stage(draft, "rules", prepare_shell))
    rules.apply(draft, functions=functions, default=style == "default")
    _try_stage(draft, "wrap", lambda draft: typed.apply(draft, functions))
    if not may_edit and style == "default":
        rules.without_rewrite(draft)
    elif not may_edit:
        draft.edits.clear()
    elif style != "default":
        _try_stage(draft, "wrap", wrap.apply)
    if style == "suggest":
        _suggest(draft)
    else:
        permissions.conclude()
    _try_stage(draft, "parse", _name_skipped_files)
    asked_again = draft.outcome.needs_environment and request.caller.resident
    if request.paired and draft.outcome.decision != "deny" and not asked_again:
        if prelude:
            _try_stage(draft, "gdb", gdb.prepare)
            _try_stage(draft, "wrap", hidden.apply)
            _try_stage(draft, "wrap", zsh.apply)
        _try_stage(draft, "checkpoint", lambda draft: checkpoint.before(draft, permissions.unreadable_paths))
    return draft.outcome


def _correct(draft: Draft, permissions: PermissionCheck, may_edit: bool) -> None:
    as_typed = (draft.text, draft.script, draft.steps)
    _try_stage(draft, "skills", skills.apply)
    _try_stage(draft, "folder", folder.apply)
    if draft.corrections and not (may_edit and permissions.may_correct(as_typed)):
        draft.abandon_corrections()


def _try_stage(draft: Draft, name: str, stage: Callable[[Draft], object]) -> object:
    """A fault in one of these must not take the safety rules with it."""
    try:
        return stage(draft)
    except Exception as error:
        draft.explain(name, f"failed: {error!r}")
        return None


def _name_skipped_files(draft: Draft) -> None:
    """Rules and skills are named by their stages."""
    draft.outcome.warnings += [f"a setting is skipped: {problem}" for problem in draft.config.problems]
    if files := [found for found in draft.discovery.filters() if found.scope != "built-in"]:
        from rtk.filters.declared.catalog import load

        for file in files:
            try:
                for line, why in load(file.path)["problems"]:
                    raise FileProblem(why, line)
            except (OSError, FileProblem) as error:
                draft.outcome.warnings.append(f"a filter is skipped: {described(error, file.path)}")


def _suggest(draft: Draft) -> None:
    """The command stays in the outcome for the audit log; `answer` turns it into a hint."""
    if draft.edits or draft.corrections:
        draft.outcome.command = draft.script.edited(draft.edits)
        draft.outcome.action = "suggest"

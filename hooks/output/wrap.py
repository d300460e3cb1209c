"""The last stage: `rtk ` before each command whose output has a filter and goes to the model."""

from __future__ import annotations

import os
import re

from rtk.core.exclusions import wants_raw
from rtk.core.paths import upward, which
from rtk.core.shell.rtk_forms import inside_rtk
from rtk.filters.table import TOOLS, calls, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.core.shell.words import Word
    from rtk.hooks.plan import Plan

_NOT_A_RUN = {"--watch", "-w", "--ui", "--standalone", "--help", "-h", "--version", "-v", "--run"}
_VITEST_COMMANDS = {"run", "watch", "dev", "related", "bench", "init", "list", "typecheck", "complete"}


def apply(plan: Plan) -> None:
    changeable = set(plan.changeable())
    for step in plan.steps:
        if not step.argv or plan.is_edited(step):
            continue
        if inside_rtk(step.argv) is not None:
            _skip(plan, step, "already_rtk")
        elif step.command.has_heredoc:
            _skip(plan, step, "heredoc")
        elif not has_filter(plan, step):
            plan.explain("wrap", f"{step.name}: no filter")
        elif reason := obstacle(plan, step, step in changeable):
            _skip(plan, step, reason)
        else:
            _spell(plan, step)
            plan.explain("wrap", f"{step.name}: condensed")


def advise(plan: Plan) -> None:
    """In place of changing the command, name its rtk form. Nothing is refused or asked about."""
    if plan.edits or plan.corrections:
        plan.action = "suggest"
        plan.notes[:] = plan.warnings[:] = [f"this command has an rtk form: {plan.edited_text}"]
    plan.decision = ""
    plan.events.clear()


def _skip(plan: Plan, step: Step, reason: str) -> None:
    plan.action = f"skip:{reason}"
    plan.explain("wrap", f"{step.name}: left alone ({reason.replace('_', ' ')})")


def has_filter(plan: Plan, step: Step) -> bool:
    if step.name in ("cat", "head", "sed"):
        return _reading(step) is not None or (step.name != "sed" and _names_a_file(step))
    if step.name == "rg":  # where none is installed, Claude Code's shell has a function of that name
        return which(step.argv[0], plan.env.get("PATH", ""), step.cwd or "") is not None
    if step.name in ("lint", "unittest") or (step.name in TOOLS and TOOLS[step.name].own):
        return False
    if step.name == "playwright" and not which(step.argv[0], plan.env.get("PATH", ""), step.cwd or ""):
        return not _project_has(step, "playwright") and resolve(step.argv) is not None  # or rtk would find another
    prefixes = plan.config.words("hooks.transparent_prefixes")
    if resolve(step.argv, prefixes):
        return True
    files = [found for found in plan.discovery.filters() if found.scope != "built-in"]
    if not files:
        return False
    from rtk.filters.declared.catalog import user_filter_matches

    matches = any(user_filter_matches(call.tool, call.args, files) for call in calls(step.argv, prefixes))
    return matches and inside_rtk(["rtk", *step.argv]) == step.argv


def obstacle(plan: Plan, step: Step, changeable: bool) -> str:
    if not step.reaches_reader:
        return "not_for_the_model"
    if wants_raw(plan.env, step.variables):
        return "raw"
    if step.path_lost:
        return "path_changed"
    if not changeable:
        return "excluded" if plan.excluded(step) else "unparsed" if plan.script.problem else "redefined"
    return "redefined" if plan.is_aliased(step) else ""


def _spell(plan: Plan, step: Step) -> None:
    first, argv = step.words[0], step.argv
    bare_name = first.text == step.name
    if bare_name and "$_" not in plan.text and (reading := _reading(step)):  # a short form has another last word
        plan.edit(step, first.start, reading[0][0].start, f"{plan.program} read ")
        plan.edit(step, step.words[-1].end, step.words[-1].end, reading[1])
    elif step.name == "sed":
        return
    elif bare_name and step.name == "eslint":
        plan.edit(step, first.start, first.end, f"{plan.program} lint")
    elif bare_name and step.name == "vitest" and _wants_one_run(argv[1:]) and step.literal:
        plan.edit(step, first.start, first.end, f"{plan.program} vitest run")
    elif argv[:2] == ["npx", "playwright"] and _only_project_has(plan, step, "playwright"):
        plan.edit(step, first.start, step.words[1].start, f"{plan.program} ")
    else:
        plan.put_before(step, f"{plan.program} ")


def _wants_one_run(args: list[str]) -> bool:
    return not any(word.partition("=")[0] in _NOT_A_RUN or word in _VITEST_COMMANDS for word in args)


def _project_has(step: Step, tool: str) -> bool:
    return any(os.path.exists(f"{folder}/node_modules/.bin/{tool}") for folder in upward(step.cwd or ""))


def _only_project_has(plan: Plan, step: Step, tool: str) -> bool:
    return "PATH" not in step.variables and _project_has(step, tool) and not which(tool, plan.env.get("PATH", ""))


def _names_a_file(step: Step) -> bool:
    from rtk.safety.rules.rule_set import named_files

    return bool(named_files(step.argv))


def _reading(step: Step) -> tuple[list[Word], str] | None:
    """The files and the option for `rtk read`, if the command is one of its short forms."""
    words, argv = step.words, step.argv
    if any(words[0].start < each.target.start < words[-1].end for each in step.command.redirects if each.target):
        return None
    found: tuple[list[Word], str] = ([], "")
    if step.name == "cat" and len(argv) > 1:
        found = words[1:], ""
    elif step.name == "head" and (count := re.match(r"(?:-n ?|-|--lines=)([1-9]\d*) ", " ".join(argv[1:3]) + " ")):
        found = words[3 if argv[1] == "-n" else 2 :], f" --max-lines {count[1]}"
    elif step.name == "sed" and len(argv) == 4 and argv[1] == "-n" and not words[3].expands:
        span = re.fullmatch(r"([1-9]\d*),([1-9]\d*)p", argv[2])
        if span and int(span[1]) <= int(span[2]):
            found = words[3:], f" --lines {span[1]}-{span[2]}"
    plain = all(word.value and not word.value.startswith("-") for word in found[0])
    return found if found[0] and plain else None

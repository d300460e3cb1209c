"""The safety stage: refuse, ask, or route a command through `rtk run`."""

from __future__ import annotations

import os
import re

from rtk.core.clients import profile, running
from rtk.core.paths import own_executable
from rtk.core.shell.flow import follow
from rtk.core.shell.launchers import SHELLS
from rtk.core.shell.model import to_bytes
from rtk.core.shell.rtk_forms import inside_rtk
from rtk.core.shell.syntax import parse
from rtk.core.shell.words import quote
from rtk.hooks.call import NeedsEnvironment, travels
from rtk.hooks.output import wrap
from rtk.hooks.plan import Need
from rtk.hooks.saving.at_risk import is_held
from rtk.safety.rules.rule_set import RUN_TIME, SAVING
from rtk.safety.rules.survey import Findings, guard_eval, guarded, is_unconditional

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.hooks.plan import Plan
    from rtk.safety.rules.rule_set import Match, Rule

TOKEN_WASTE = "RTK_BLOCK_TOKEN_WASTE"


def apply(plan: Plan) -> None:
    """Before the client's verdict. What the shell's functions reach is left to them."""
    rules = plan.rules
    plan.warnings += [f"a rule is skipped: {problem}" for problem in rules.problems]
    if plan.call.caller.resident and _needs_other_variables(plan):
        raise NeedsEnvironment
    if plan.script.problem:
        _admit_gaps(plan)
    for step in plan.steps:
        if step.argv:
            _apply_to(plan, step)


def _needs_other_variables(plan: Plan) -> bool:
    """Whether a rule that may apply has a switch which does not travel to the resident."""
    unseen = [variable for variable in plan.rules.variables if not travels(variable)]
    rules = (rule for rule in plan.rules.active if rule.env_var in unseen) if unseen else ()
    return any(pattern[0] in plan.text for rule in rules for pattern in rule.patterns)


def _apply_to(plan: Plan, step: Step) -> None:
    findings = Findings(plan.rules, step, plan.env)
    findings.matches = [match for match in findings.matches if _counts_in_hook(plan, step, match)]
    if not (plan.route.stash_entries or plan.config.flag("safety.stash_entries")):
        findings.matches = [match for match in findings.matches if not _is_about_stash_entries(match.rule)]
    plan.warnings += findings.notices
    plan.notes += findings.notices + findings.unreachable_warnings(plan.call.client)
    _decide(plan, findings)
    is_eval = step.name == "eval"
    if plan.has_functions and (is_eval or findings.needs_run) and _functions_reach(plan, step):
        plan.explain("rules", f"{step.name}: left to the shell functions")
        _note_left_to_functions(plan, step, findings)
    elif is_eval and (edit := guard_eval(step, plan.rules, plan.env, _runner(plan, step) + " --")):
        _guard_in_place(plan, step, edit, findings)
    elif findings.needs_run and inside_rtk(step.argv) is None:
        _route(plan, step, findings)
    elif any(match.rule.action in SAVING for match in findings.unreachable):
        _guard_heredoc(plan, step, findings)


def apply_at_run_time(plan: Plan) -> None:
    """For `rtk run -c`. No client is left to ask, so each command that a rule names goes through `plan.runner`."""
    client = running(plan.env)
    for step in plan.steps:
        findings = Findings(plan.rules, step, plan.env)
        blocks = [match for match in findings.unreachable if match.rule.action == "block"]
        for match in filter(is_unconditional, findings.with_action("suggest_tool") + blocks):
            plan.decision, plan.reason = "deny", match.rule.explanation(client)
            return
        plan.notes += findings.unreachable_warnings(client)
        if edit := guard_eval(step, plan.rules, plan.env, f"{plan.runner} --"):
            plan.edit(step, *edit)
        elif (findings.matches or findings.notices) and inside_rtk(step.argv) is None:
            plan.put_before(step, f"{plan.runner} -- ")


def _note_left_to_functions(plan: Plan, step: Step, findings: Findings) -> None:
    names = plan.call.record.left_to_functions
    if not any(match.certain and match.rule.action in SAVING for match in findings.matches):
        return
    if step.name not in names:
        names.append(step.name)
    named = (os.path.join(step.cwd or plan.cwd, word.literal) for word in step.words[1:9] if word.literal)
    plan.call.record.at_stake += filter(os.path.lexists, named)


def _guard_in_place(plan: Plan, step: Step, edit: tuple[int, int, str], findings: Findings) -> None:
    claim = plan.claim(step)
    claim.edits.append(edit)
    claim.need = Need.RULE
    claim.matches = [match for match in findings.unreachable if match.rule.action != "warn"]


def _guard_heredoc(plan: Plan, step: Step, findings: Findings) -> None:
    """A script on a shell's standard input is guarded in place, where it may destroy what no checkpoint holds."""
    rules = plan.rules
    inputs = [redirect for redirect in step.command.redirects if redirect.descriptor == "0"]
    if step.name not in SHELLS or not inputs or not (inputs[-1].body and inputs[-1].target):
        return
    body = inputs[-1].body
    start = plan.script.source.find(b"\n" + to_bytes(body), inputs[-1].target.start) + 1
    inner = [each for each in follow(parse(body), step.cwd, plan.env) if Findings(rules, each, plan.env).needs_run]
    as_written = "\\" not in body  # the outer shell may take a backslash away, as in `\$folder`
    if not (start and inner) or (as_written and all(is_held(plan, each) for each in inner)):
        return
    runner = f"{quote(own_executable())} run{_flags(plan)} --"
    edit = start, start + len(to_bytes(body)), guarded(body, rules, step.cwd, plan.env, runner)
    _guard_in_place(plan, step, edit, findings)


def without_rewrite(plan: Plan) -> None:
    """Where rtk never changes a command: what is left of the rules that needed an edit."""
    claims, plan.claims = plan.claims, {}
    if plan.route.trusts_functions:
        return
    unsaved = []
    for step, claim in claims.items():
        for rule in (match.rule for match in claim.matches if match.certain):
            message = rule.explanation(plan.call.client)
            if rule.action in ("block", "suggest_tool", "rewrite") and plan.decision != "deny":
                plan.decision = "deny"
                plan.reason = (
                    f"The rule {rule.name} is decided as the command runs ({message}), and cannot reach it here. "
                    f"Put `rtk run --` before `{step.name}`."
                )
                plan.events.append(("rule", rule.name))
            elif rule.action == "warn":
                plan.notes.append(message if rule.when == "always" else f"if `{rule.when}` holds: {message}")
            elif rule.action in SAVING and not (claim.need == Need.SAVE and is_held(plan, step)):
                unsaved.append(step.name)
    if unsaved:
        plan.notes.append(
            f"no safety rule reaches {', '.join(dict.fromkeys(unsaved))} here, so `rtk undo` will not bring back "
            "ignored folders, large files or paths outside the project; `rtk run -- COMMAND` saves those"
        )


def _functions_reach(plan: Plan, step: Step) -> bool:
    from rtk.hooks.prelude.functions import guarded_names

    rules = plan.rules
    if step.name == "eval":
        inner = follow(parse(" ".join(step.argv[1:])), step.cwd, plan.env)
        needing = [each for each in inner if Findings(rules, each, plan.env).needs_run]
        return all(_functions_reach(plan, each) for each in needing)
    name = step.shell_word.value if step.shell_word else None
    if name is None or name not in guarded_names(rules, plan.config):
        return False
    earlier = plan.steps[: plan.steps.index(step)] if step in plan.steps else plan.steps
    removed = any(each.name in ("unset", "unfunction") and name in each.argv for each in earlier)
    displaced = name in plan.aliases and plan.aliases[name].split()[:1] != [name]  # `alias rm='rm -i'` is not
    return not (removed or displaced)


def _admit_gaps(plan: Plan) -> None:
    """The functions act whatever the parser can read, but only the hook can ask."""
    missed = ("ask",) if plan.has_functions else (*RUN_TIME, "block", "ask")
    guarded = {pattern[0] for rule in plan.rules.active if rule.action in missed for pattern in rule.patterns}
    if named := sorted(guarded.intersection(re.findall(r"[\w.+-]+", plan.text))):
        plan.notes.append(
            f"this command is {plan.script.problem}, so a safety rule for "
            f"{', '.join(named)} may not be applied, and `rtk undo` may not take it back"
        )


def _counts_in_hook(plan: Plan, step: Step, match: Match) -> bool:
    """A refusal costs a model turn, which is more than `cat`, `head` or `sed` could waste."""
    return match.rule.env_var != TOKEN_WASTE or step.variables.get(TOKEN_WASTE, plan.env.get(TOKEN_WASTE)) == "1"


def _is_about_stash_entries(rule: Rule) -> bool:
    return rule.changes_stash or rule.when == "stash_has_rtk_backup"


def _decide(plan: Plan, findings: Findings) -> None:
    for match in findings.with_action("block", "suggest_tool", "ask"):
        asks = match.rule.action == "ask" or (match in findings.unreachable and not is_unconditional(match))
        if plan.decision != "deny" and (asks or is_unconditional(match)):
            plan.decision = "ask" if asks else "deny"
            plan.reason = match.rule.explanation(plan.call.client)
            plan.events.append(("rule", match.rule.name))
            plan.explain("rules", f"{match.rule.name}: {plan.decision}")


def _flags(plan: Plan) -> str:
    return "" if plan.route.stash_entries else " --function"


def _runner(plan: Plan, step: Step) -> str:
    caller = plan.call.caller
    added = "".join(f" --rules-add {quote(os.path.join(caller.cwd, path))}" for path in caller.added_rules)
    program = quote(own_executable()) if step.path_lost or step.unsure else "rtk"
    return f"{program} run{added}{_flags(plan)}"


def _route(plan: Plan, step: Step, findings: Findings) -> None:
    claim = plan.claim(step)
    unlikely = all(not match.certain or match.rule.when == "stash_has_rtk_backup" for match in findings.matches)
    if unlikely and plan.route.wraps and _will_be_wrapped(plan, step):
        claim.need = Need.MAYBE
        return
    only_saves = all(match.rule.action in SAVING and match.rule.found.scope == "built-in" for match in findings.matches)
    claim.need = Need.SAVE if only_saves and not plan.route.stash_entries else Need.RULE
    claim.matches = findings.matches
    plan.explain("rules", ", ".join(match.rule.name for match in findings.matches) + ": decided when it runs")
    text, runner = plan.text.strip(), _runner(plan, step)
    alone = len(plan.steps) == 1 and to_bytes(text) == plan.script.source[step.words[0].start : step.words[-1].end]
    lone_rm = alone and step.argv[0] == "rm" and step.literal and "\n" not in text
    if lone_rm and profile(plan.call.client).quotes_lone_rm and plan.route.wraps:
        plan.edit(step, step.words[0].start, step.words[-1].end, f"{runner} -c {quote(text)}")
    else:
        plan.put_before(step, f"{runner} -- ")


def _will_be_wrapped(plan: Plan, step: Step) -> bool:
    """A wrapper applies the rules too."""
    return wrap.has_filter(plan, step) and not wrap.obstacle(plan, step, step in plan.changeable())

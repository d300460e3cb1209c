"""The safety stage: refuse, ask, or route a command through `rtk run`."""

from __future__ import annotations

import os
import re

from rtk.core.clients import profile
from rtk.core.discovery import remembered
from rtk.core.paths import own_executable
from rtk.core.shell.flow import follow
from rtk.core.shell.launchers import SHELLS
from rtk.core.shell.model import to_bytes
from rtk.core.shell.rtk_forms import inside_rtk
from rtk.core.shell.syntax import parse
from rtk.core.shell.words import quote
from rtk.hooks.permissions.at_risk import is_held
from rtk.hooks.request import travels
from rtk.hooks.stages import wrap
from rtk.hooks.user_shell import displaced_names
from rtk.safety.rules import RUN_TIME, SAVING, RuleSet
from rtk.safety.survey import Findings, guard_eval, guarded, is_unconditional

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.hooks.draft import Draft
    from rtk.safety.rules import Match, Rule

TOKEN_WASTE = "RTK_BLOCK_TOKEN_WASTE"


def apply(draft: Draft, functions: bool = False, default: bool = False) -> None:
    """default: this is the default route, which has no wrappers, and leaves git's stash as it is.
    functions: there, the agent's shell has a function for each guarded name; what those reach is left alone.
    """
    default |= functions
    files, config = draft.discovery.rules(), draft.config
    settings = config.flag("safety.ask_irreversible"), *config.words("hooks.transparent_prefixes")
    rules = remembered(files, lambda: RuleSet(files, config), "rules", settings)
    outcome = draft.outcome
    outcome.warnings += [f"a rule is skipped: {problem}" for problem in rules.problems]
    if draft.script.problem:
        _admit_gaps(draft, rules, functions)
    outcome.needs_environment = any(
        pattern[0] in draft.text
        for variable in rules.variables
        if not travels(variable)
        for rule in rules.active
        if rule.env_var == variable
        for pattern in rule.patterns
    )
    for step in draft.steps:
        if not step.argv:
            continue
        findings = Findings(rules, step, draft.env)
        findings.matches = [match for match in findings.matches if _counts_in_hook(draft, step, match)]
        if default and not config.flag("safety.stash_entries"):
            findings.matches = [match for match in findings.matches if not _is_about_stash_entries(match.rule)]
        outcome.warnings += findings.notices
        outcome.notes += findings.notices + findings.unreachable_warnings(draft.request.client)
        _decide(draft, findings)
        if functions and (step.name == "eval" or findings.needs_run) and _functions_reach(draft, step, rules):
            draft.explain("rules", f"{step.name}: left to the shell functions")
        elif step.name == "eval" and (
            edit := guard_eval(step, rules, draft.env, _runner(draft, step, default) + " --")
        ):
            draft.edit(step, *edit)
            draft.guarded.add(step)
            draft.routed[step] = [match for match in findings.unreachable if match.rule.action != "warn"]
        elif findings.needs_run and inside_rtk(step.argv) is None:
            _route(draft, step, findings, default)
        elif any(match.rule.action in SAVING for match in findings.unreachable):
            _guard_heredoc(draft, step, rules, findings, default)


def _guard_heredoc(draft: Draft, step: Step, rules: RuleSet, findings: Findings, default: bool) -> None:
    """A script on a shell's standard input is guarded in place, where it may destroy what no checkpoint holds."""
    inputs = [redirect for redirect in step.command.redirects if redirect.descriptor == "0"]
    if step.name not in SHELLS or not inputs or not (inputs[-1].body and inputs[-1].target):
        return
    body = inputs[-1].body
    start = draft.script.source.find(b"\n" + to_bytes(body), inputs[-1].target.start) + 1
    inner = [each for each in follow(parse(body), step.cwd, draft.env) if Findings(rules, each, draft.env).needs_run]
    as_written = "\\" not in body  # the outer shell may take a backslash away, as in `\$folder`
    if not (start and inner) or (as_written and all(is_held(draft, each) for each in inner)):
        return
    runner = f"{quote(own_executable())} run{' --function' * default} --"
    draft.edit(step, start, start + len(to_bytes(body)), guarded(body, rules, step.cwd, draft.env, runner))
    draft.guarded.add(step)
    draft.routed[step] = [match for match in findings.unreachable if match.rule.action != "warn"]


def without_rewrite(draft: Draft) -> None:
    """For a client whose commands rtk never changes: what is left of the rules that needed an edit."""
    outcome, unsaved = draft.outcome, []
    for step, matches in draft.routed.items():
        for rule in (match.rule for match in matches if match.certain):
            message = rule.explanation(draft.request.client)
            if rule.action in ("block", "suggest_tool", "rewrite") and outcome.decision != "deny":
                outcome.decision = "deny"
                outcome.reason = (
                    f"The rule {rule.name} is decided as the command runs ({message}), and cannot reach it here. "
                    f"Put `rtk run --` before `{step.name}`."
                )
                outcome.events.append(("rule", rule.name))
            elif rule.action == "warn":
                outcome.notes.append(message if rule.when == "always" else f"if `{rule.when}` holds: {message}")
            elif rule.action in SAVING and not (step in draft.only_saved and is_held(draft, step)):
                unsaved.append(step.name)
    if unsaved:
        outcome.notes.append(
            f"no safety rule reaches {', '.join(dict.fromkeys(unsaved))} here, so `rtk undo` will not bring back "
            "ignored folders, large files or paths outside the project; `rtk run -- COMMAND` saves those"
        )
    draft.edits.clear()


def _functions_reach(draft: Draft, step: Step, rules: RuleSet) -> bool:
    from rtk.hooks.functions import guarded_names

    if step.name == "eval":
        inner = follow(parse(" ".join(step.argv[1:])), step.cwd, draft.env)
        needing = [each for each in inner if Findings(rules, each, draft.env).needs_run]
        return all(_functions_reach(draft, each, rules) for each in needing)
    name = step.shell_word.value if step.shell_word else None
    if name is None or name not in guarded_names(rules, draft.config):
        return False
    earlier = draft.steps[: draft.steps.index(step)] if step in draft.steps else draft.steps
    removed = any(each.name in ("unset", "unfunction") and name in each.argv for each in earlier)
    return not (removed or name in displaced_names(draft.env))


def _admit_gaps(draft: Draft, rules: RuleSet, functions: bool) -> None:
    """The functions act whatever the parser can read, but only the hook can ask."""
    missed = ("ask",) if functions else (*RUN_TIME, "block", "ask")
    guarded = {pattern[0] for rule in rules.active if rule.action in missed for pattern in rule.patterns}
    if named := sorted(guarded.intersection(re.findall(r"[\w.+-]+", draft.text))):
        draft.outcome.notes.append(
            f"this command is {draft.script.problem}, so a safety rule for "
            f"{', '.join(named)} may not be applied, and `rtk undo` may not take it back"
        )


def _counts_in_hook(draft: Draft, step: Step, match: Match) -> bool:
    """A refusal costs a model turn, which is more than `cat`, `head` or `sed` could waste."""
    return match.rule.env_var != TOKEN_WASTE or step.variables.get(TOKEN_WASTE, draft.env.get(TOKEN_WASTE)) == "1"


def _is_about_stash_entries(rule: Rule) -> bool:
    return rule.changes_stash or rule.when == "stash_has_rtk_backup"


def _decide(draft: Draft, findings: Findings) -> None:
    outcome = draft.outcome
    for match in findings.with_action("block", "suggest_tool", "ask"):
        asks = match.rule.action == "ask" or (match in findings.unreachable and not is_unconditional(match))
        if outcome.decision != "deny" and (asks or is_unconditional(match)):
            outcome.decision = "ask" if asks else "deny"
            outcome.reason = match.rule.explanation(draft.request.client)
            outcome.events.append(("rule", match.rule.name))
            draft.explain("rules", f"{match.rule.name}: {outcome.decision}")


def _runner(draft: Draft, step: Step, default: bool) -> str:
    added = (os.path.join(draft.request.caller.cwd, path) for path in draft.request.caller.added_rules)
    program = quote(own_executable()) if step.path_lost or step.unsure else "rtk"
    return f"{program} run" + "".join(f" --rules-add {quote(path)}" for path in added) + " --function" * default


def _route(draft: Draft, step: Step, findings: Findings, default: bool) -> None:
    unlikely = all(not match.certain or match.rule.when == "stash_has_rtk_backup" for match in findings.matches)
    if unlikely and not default and _will_be_wrapped(draft, step):
        draft.watched.add(step)
        return
    draft.guarded.add(step)
    draft.routed[step] = findings.matches
    if default and all(
        match.rule.action in SAVING and match.rule.found.scope == "built-in" for match in findings.matches
    ):
        draft.only_saved.add(step)
    draft.explain("rules", ", ".join(match.rule.name for match in findings.matches) + ": decided when it runs")
    text, runner = draft.text.strip(), _runner(draft, step, default)
    alone = len(draft.steps) == 1 and to_bytes(text) == draft.script.source[step.words[0].start : step.words[-1].end]
    lone_rm = alone and step.argv[0] == "rm" and step.literal and "\n" not in text
    if lone_rm and profile(draft.request.client).quotes_lone_rm and not default:
        draft.edit(step, step.words[0].start, step.words[-1].end, f"{runner} -c {quote(text)}")
    else:
        draft.put_before(step, f"{runner} -- ")


def _will_be_wrapped(draft: Draft, step: Step) -> bool:
    """A wrapper applies the rules too."""
    return wrap.has_filter(draft, step) and not wrap.obstacle(draft, step, step in draft.changeable())

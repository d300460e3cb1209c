"""The safety stage: refuse, ask, or route a command through `rtk run`."""

from __future__ import annotations

import os
import re

from rtk.core.discovery import remembered
from rtk.core.paths import own_executable
from rtk.core.shell.launchers import inside_rtk
from rtk.core.shell.model import to_bytes
from rtk.core.shell.words import quote
from rtk.hooks.request import travels
from rtk.hooks.stages import wrap
from rtk.safety.rules import RuleSet, named_files
from rtk.safety.survey import Findings, guard_eval, is_settled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.hooks.draft import Draft
    from rtk.safety.rules import Match

TOKEN_WASTE = "RTK_BLOCK_TOKEN_WASTE"


def apply(draft: Draft, functions: bool = False) -> None:
    files, asking = draft.discovery.rules(), draft.config.flag("safety.ask_irreversible")
    rules = remembered(files, lambda: RuleSet(files, draft.config), "rules", asking)
    outcome = draft.outcome
    outcome.warnings += [f"a rule is skipped: {problem}" for problem in rules.problems]
    if draft.script.problem:
        _admit_gaps(draft, rules)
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
        outcome.warnings += findings.notices
        outcome.notes += findings.notices + findings.unreachable_warnings(draft.request.client)
        _decide(draft, findings)
        if step.name == "eval" and (edit := guard_eval(step, rules, draft.env, _runner(draft, step) + " --")):
            draft.edit(step, *edit)
            draft.protected = True
        elif findings.needs_run and inside_rtk(step.argv) is None:
            _route(draft, step, findings)


def _admit_gaps(draft: Draft, rules: RuleSet) -> None:
    guarded = {pattern[0] for rule in rules.active if rule.action != "suggest_tool" for pattern in rule.patterns}
    if named := sorted(guarded.intersection(re.findall(r"[\w.+-]+", draft.text))):
        draft.outcome.notes.append(
            f"this command is {draft.script.problem}, so a safety rule for "
            f"{', '.join(named)} may not be applied, and `rtk undo` may not take it back"
        )


def _counts_in_hook(draft: Draft, step: Step, match: Match) -> bool:
    """A block costs a model turn, which is more than `cat` or `head` could waste."""
    if match.rule.env_var != TOKEN_WASTE or step.variables.get(TOKEN_WASTE, draft.env.get(TOKEN_WASTE)) == "1":
        return True
    files = named_files(step.argv)
    in_place = step.name == "sed" and any(re.match(r"-[a-zA-Z]*i|--in-place", word) for word in step.argv[1:])
    one_file = len(files) == 1 and all(word.literal is not None for word in step.words if word.best == files[0])
    return in_place and one_file and len(draft.steps) == 1


def _decide(draft: Draft, findings: Findings) -> None:
    outcome = draft.outcome
    for match in findings.with_action("block", "suggest_tool", "ask"):
        asks = match.rule.action == "ask" or (match in findings.unreachable and not is_settled(match))
        if outcome.decision != "deny" and (asks or is_settled(match)):
            outcome.decision = "ask" if asks else "deny"
            outcome.reason = match.rule.explanation(draft.request.client)
            outcome.events.append(("rule", match.rule.name))
            draft.explain("rules", f"{match.rule.name}: {outcome.decision}")


def _runner(draft: Draft, step: Step) -> str:
    added = (os.path.join(draft.request.caller.cwd, path) for path in draft.request.caller.added_rules)
    program = quote(own_executable()) if step.path_lost or step.unsure else "rtk"
    return f"{program} run" + "".join(f" --rules-add {quote(path)}" for path in added)


def _route(draft: Draft, step: Step, findings: Findings) -> None:
    remote = all(not match.certain or match.rule.when == "stash_has_rtk_backup" for match in findings.matches)
    if remote and wrap.has_filter(draft, step) and not wrap.obstacle(draft, step, step in draft.changeable()):
        return  # a wrapper applies the rules too
    draft.protected = True
    draft.explain("rules", ", ".join(match.rule.name for match in findings.matches) + ": decided when it runs")
    text = draft.text.strip()
    alone = len(draft.steps) == 1 and to_bytes(text) == draft.script.source[step.words[0].start : step.words[-1].end]
    if draft.request.client == "claude" and alone and step.argv[0] == "rm" and step.literal and "\n" not in text:
        draft.edit(step, step.words[0].start, step.words[-1].end, f"{_runner(draft, step)} -c {quote(text)}")
    else:
        draft.put_before(step, f"{_runner(draft, step)} -- ")

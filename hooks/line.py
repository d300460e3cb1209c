"""A command line for `rtk run -c`: the rules and wrap stages, with no client to answer to."""

from __future__ import annotations

import os

from rtk.core.handover import say
from rtk.core.paths import own_executable
from rtk.core.shell.rtk_forms import inside_rtk
from rtk.core.shell.words import quote
from rtk.hooks.draft import Draft
from rtk.hooks.request import Caller, Request
from rtk.hooks.stages import wrap
from rtk.safety.survey import Findings, guard_eval, is_unconditional

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.safety.rules import RuleSet


def prepared(text: str, rules: RuleSet, cwd: str, client: str, runner: str, bare: bool = False) -> tuple[str, str]:
    """The line for the shell, or else the reason for refusing it."""
    draft = Draft(Request(text, Caller(os.environ, cwd, 0), "", cwd, cwd))
    for step in draft.steps:
        findings = Findings(rules, step, os.environ)
        blocks = [match for match in findings.unreachable if match.rule.action == "block"]
        for match in findings.with_action("suggest_tool") + blocks:
            if is_unconditional(match):
                return "", match.rule.explanation(client)
        for warning in findings.unreachable_warnings(client):
            say(warning)
        if edit := guard_eval(step, rules, os.environ, f"{runner} --"):
            draft.edit(step, *edit)
        elif (findings.matches or findings.notices) and inside_rtk(step.argv) is None:
            draft.put_before(step, f"{runner} -- ")
    guarded = len(draft.edits)
    if not bare:
        wrap.apply(draft)
    own = quote(own_executable())  # this rtk need not be on PATH
    wrappers = [(start, end, new.replace("rtk", own, 1)) for start, end, new in draft.edits[guarded:]]
    return draft.script.edited(draft.edits[:guarded] + wrappers), ""

"""`rtk rewrite`: the rtk form of a command, for the hooks and plug-ins of other clients."""

from __future__ import annotations

import os
import sys

from rtk.core.exclusions import is_off
from rtk.core.handover import say
from rtk.core.paths import project_root, working_dir
from rtk.core.shell.model import to_bytes
from rtk.core.shell.words import join
from rtk.hooks.draft import Draft
from rtk.hooks.permissions.check import PermissionCheck
from rtk.hooks.permissions.claude import ClaudeJudge
from rtk.hooks.permissions.verdict import ALLOW, DENY
from rtk.hooks.request import Caller, Request
from rtk.hooks.stages import rules, typed, wrap

ALLOWED, NO_FORM, DENIED, CLIENT_DECIDES = 0, 1, 2, 3


def main(args: list[str]) -> int:
    """Corrections and gdb are left out, since the caller could not tell the model of them."""
    words, cwd = args[1:] if args[:1] == ["--"] else args, working_dir()
    if not words:
        say("usage: rtk rewrite COMMAND")
        return NO_FORM
    text = words[0] if len(words) == 1 else join(words)
    project = os.environ.get("CLAUDE_PROJECT_DIR") or project_root(cwd)
    draft = Draft(Request(text, Caller(os.environ, cwd, os.getppid()), "", cwd, project))
    if is_off(draft.config, cwd):
        return NO_FORM
    judge = ClaudeJudge(draft.request)
    permissions = PermissionCheck(draft, lambda request: judge)
    permissions.check_typed_forms()
    for stage in (rules, typed, wrap):
        stage.apply(draft)
    verdict = judge.verdict(draft.text, draft.script, draft.steps)
    permissions.conclude()
    outcome = draft.outcome
    if outcome.decision == "deny":
        print(outcome.reason)  # the caller blocks the command with this message
    if outcome.decision == "deny" or verdict == DENY:
        return DENIED
    if outcome.command is None and outcome.decision != "ask":
        return NO_FORM
    sys.stdout.buffer.write(to_bytes(outcome.command or text))
    if outcome.decision != "ask" and os.environ.get("RTK_REWRITE_HOST") == "openclaw":  # it judges commands itself
        return ALLOWED
    # That Claude Code runs a read-only command unasked says nothing of the caller.
    return ALLOWED if outcome.decision == "allow" and verdict == ALLOW else CLIENT_DECIDES

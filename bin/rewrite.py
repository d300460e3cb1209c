"""`rtk rewrite`: the rtk form of a command, for the hooks and plug-ins of other clients."""

from __future__ import annotations

import os
import sys

from rtk.core.clients import DEFAULT
from rtk.core.exclusions import is_off
from rtk.core.handover import say
from rtk.core.paths import project_root, working_dir
from rtk.core.shell.model import to_bytes
from rtk.core.shell.words import join
from rtk.hooks import route
from rtk.hooks.before import decide
from rtk.hooks.call import Call, Caller
from rtk.hooks.clients.base import client_named
from rtk.hooks.permissions.verdict import ALLOW, DENY
from rtk.hooks.plan import Plan

ALLOWED, NO_FORM, DENIED, CLIENT_DECIDES = 0, 1, 2, 3


def main(args: list[str]) -> int:
    """Corrections and gdb are left out, since the caller could not tell the model of them."""
    words, cwd = args[1:] if args[:1] == ["--"] else args, working_dir()
    if not words:
        say("usage: rtk rewrite COMMAND")
        return NO_FORM
    text = words[0] if len(words) == 1 else join(words)
    project = os.environ.get("CLAUDE_PROJECT_DIR") or project_root(cwd)
    call = Call(text, Caller(os.environ, cwd, os.getppid()), "", cwd, project)
    call.route = route.named("printed")
    if is_off(call.config, cwd):
        return NO_FORM
    plan = Plan(call, client_named(DEFAULT.name))
    plan.aliases = {}  # the caller's shell is not known
    decide(plan)
    verdict = plan.judge.verdict(plan.text, plan.script, plan.steps)
    if plan.decision == "deny":
        print(plan.reason)  # the caller blocks the command with this message
    if plan.decision == "deny" or verdict == DENY:
        return DENIED
    if plan.new_command is None and plan.decision != "ask":
        return NO_FORM
    sys.stdout.buffer.write(to_bytes(plan.new_command or text))
    if plan.decision != "ask" and os.environ.get("RTK_REWRITE_HOST") == "openclaw":  # it judges commands itself
        return ALLOWED
    # That Claude Code runs a read-only command unasked says nothing of the caller.
    return ALLOWED if plan.decision == "allow" and verdict == ALLOW else CLIENT_DECIDES

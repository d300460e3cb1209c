"""`rtk run`: apply the rules, save, then run the command."""

from __future__ import annotations

import os

from rtk.core import current_call
from rtk.core.clients import running
from rtk.core.exclusions import is_off
from rtk.core.handover import become, end, say
from rtk.core.paths import own_executable
from rtk.core.shell.invocations import Invocation
from rtk.core.shell.rtk_forms import FIND_DELETE, run_options
from rtk.core.shell.words import is_plain, join, quote
from rtk.safety.rules.guard import REFUSED, Guard, shell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

HELP = """Usage: rtk run [--rules-add PATH]... -c STRING
       rtk run [--rules-add PATH]... -- COMMAND [ARGUMENTS]

Apply the safety rules, save what the command would destroy, and run it.
With -c, bash runs the whole line, and output that has a filter is condensed.

Examples:
  rtk run -c 'rm -rf build && git status'
  rtk run -- git reset --hard
"""


def main(args: list[str], bare: bool = False) -> NoReturn:
    options = run_options(args)
    if options.has("--help -h"):
        print(HELP, end="")
        end(0)
    argv, added = options.operands, options.values("--rules-add")
    if unknown := options.unknown(
        f"--rules-add --applied --call --function --stash-entries -c --command {FIND_DELETE}"
    ):
        hint = "; for another shell: rtk run -- SHELL -c STRING" if unknown == "--shell" else ""
        _fail(f"run has no option {unknown}{hint}")
    for path in added:
        if not os.path.exists(path):
            _fail(f"--rules-add: {path} does not exist")
    current_call.adopt(options.value("--call"))
    guard = Guard(added, options.values("--applied"), options.has("--function"), options.has("--stash-entries"))
    if options.has(FIND_DELETE):
        from rtk.safety.save.savers import delete_for_find

        delete_for_find(argv, options.value(FIND_DELETE).split(","), guard)
    if not running():  # under a client, the hook has shown these to the user
        for problem in guard.rules.problems:
            say(f"a rule is skipped: {problem}")
    if options.has("-c --command") and args[-1] not in ("-c", "--command"):
        _run_line(options.value("-c --command"), argv, guard, bare)
    if not argv or argv[0].startswith("-"):
        _fail("no command is given")
    become(argv if guard.as_function and is_off(guard.config, guard.cwd) else guard.check(argv))


def _fail(problem: str) -> NoReturn:
    say(f"{problem}\nusage: rtk run -c STRING, or rtk run -- COMMAND [ARGUMENTS]")
    end(REFUSED)


def _run_line(text: str, parameters: list[str], guard: Guard, bare: bool) -> NoReturn:
    words = text.split(" ")
    if words[0] == "rm" and all(map(is_plain, words)):  # the commonest line needs neither the parser nor a shell
        matches = guard.rules.matching(Invocation(words, guard.cwd, os.environ))
        if not any(match.rule.action == "suggest_tool" for match in matches):
            become(guard.check(words))
    from rtk.hooks import route
    from rtk.hooks.before import decide
    from rtk.hooks.call import Call, Caller
    from rtk.hooks.plan import Plan

    call = Call(text, Caller(os.environ, guard.cwd, 0), "", guard.cwd, guard.cwd)
    call.route = route.named("line").without("wraps") if bare else route.named("line")
    plan = Plan(call)
    plan.rules, plan.runner = guard.rules, join(guard.runner)
    plan.program = quote(own_executable())  # this rtk need not be on PATH
    decide(plan)
    if plan.decision == "deny":
        say(plan.reason)
        end(REFUSED)
    for note in plan.notes:
        say(note)
    become([shell(), "-c", plan.edited_text, *parameters])

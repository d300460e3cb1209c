"""`rtk run`: apply the rules, save, then run the command."""

from __future__ import annotations

import os

from rtk.bin.guard import REFUSED, Guard, client, shell
from rtk.core.handover import become, end, say
from rtk.core.shell.launchers import take_rules_add
from rtk.core.shell.words import is_plain, join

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


def main(args: list[str]) -> NoReturn:
    added, args = take_rules_add(args)
    as_function = args[:1] == ["--function"]
    args = args[as_function:]
    applied = []
    while args and args[0].startswith("--applied="):
        applied.append(args.pop(0).partition("=")[2])
    if args[:1] in (["--help"], ["-h"]):
        print(HELP, end="")
        end(0)
    for path in added:
        if not os.path.exists(path):
            say(f"--rules-add: {path} does not exist")
            end(REFUSED)
    guard = Guard(added, applied, as_function)
    if args[:1] == ["--find-delete"]:
        from rtk.bin.saving import delete_for_find

        delete_for_find(args[1:], guard.cwd, guard.config)
    if not client():  # under a client, the hook has shown these to the user
        for problem in guard.rules.problems:
            say(f"a rule is skipped: {problem}")
    if args[:1] in (["-c"], ["--command"]) and len(args) > 1:
        _run_line(args[1], args[2:], guard)
    argv = args[1:] if args[:1] == ["--"] else args
    if not argv or argv[0].startswith("-"):
        say("usage: rtk run -c STRING, or rtk run -- COMMAND [ARGUMENTS]")
        end(REFUSED)
    become(guard.check(argv))


def _run_line(text: str, parameters: list[str], guard: Guard) -> NoReturn:
    words = text.split(" ")
    if words[0] == "rm" and all(map(is_plain, words)):  # the commonest line needs neither the parser nor a shell
        matches = guard.rules.matching(words, guard.cwd, os.environ)
        if not any(match.rule.action == "suggest_tool" for match in matches):
            become(guard.check(words))
    from rtk.hooks.line import prepared

    line, refusal = prepared(text, guard.rules, guard.cwd, client(), join(guard.runner))
    if refusal:
        say(refusal)
        end(REFUSED)
    become([shell(), "-c", line, *parameters])

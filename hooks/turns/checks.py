"""Which commands are checks, that is test runners, builds and linters, and which of them feed a pipe to the model."""

from __future__ import annotations

import re
from itertools import takewhile

from rtk.core.programs import program
from rtk.core.shell.launchers import SHELLS, launched
from rtk.core.shell.programs import is_python, without_global_options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step

_CHECKING = (
    r"(?i)(?<![a-z])(?:run|type)?(?:test|nextest|spec|lint|check|build|compile|verify|clippy|vet|credo|dialyzer|e2e)s?"
    r"(?![a-z])"
)
_TESTING = r"test\b|\b(?:jest|mocha|rspec|phpunit)\b"
_ONLY_ASKS = frozenset("--help -h --version version help --list --collect-only --co --watch".split())


def is_check(argv: list[str]) -> bool:
    if not argv or not _ONLY_ASKS.isdisjoint(argv):
        return False
    tool, args = launched(argv)
    known = program(tool)
    if known.has("checks"):
        return True
    if known.has("has_subcommands"):
        words = without_global_options([tool, *args])[1:3]
        if known.has("runs_scripts") and words[:1] in (["run"], ["run-script"], ["t"]):
            return words[1:] not in (["dev"], ["start"], ["serve"], ["watch"])
        named = words[:1]
    elif is_python(tool) or tool in SHELLS or tool in ("node", "ruby", "php"):
        named = [] if {"-c", "-e", "-"}.intersection(args[:2]) else args[:2]
    else:
        named = [tool] if "/" in argv[0] else []
    return any(re.search(_CHECKING, word.rpartition("/")[2]) for word in named)


def piped_checks(steps: list[Step]) -> list[Step]:
    return [
        step for step in steps if "pipe" in step.command.within and is_check(step.argv) and _ends_at_model(steps, step)
    ]


def _ends_at_model(steps: list[Step], step: Step) -> bool:
    if step.diverted or step.command.within & {"substitution", "background", "function"}:
        return False
    later = [each for each in steps[steps.index(step) + 1 :] if "substitution" not in each.command.within]
    start = next((at for at, each in enumerate(later) if each.command.joiner == "|"), None)
    if start is None or any("pipe" not in each.command.within for each in later[:start]):
        return False
    if start and not step.command.within & {"subshell", "group", "loop"}:  # it is the last stage of its own pipeline
        return False
    end = next((at for at in range(start, len(later)) if later[at].command.joiner != "|"), len(later))
    return not any(each.command.redirected for each in (step, *later[start:end]))


def label_of(step: Step) -> str:
    """`pytest`, `go test` or `npm run lint`."""
    tool, args = launched(step.argv)
    words = without_global_options([tool, *args])
    named = words[: 3 if words[1:2] == ["run"] else 2]
    return " ".join(takewhile(lambda word: word == tool or re.fullmatch(r"[a-z][a-z:-]{0,30}", word), named))


def runs_tests(step: Step) -> bool:
    """Of a check, as far as its words tell."""
    return bool(re.search(_TESTING, " ".join([step.name, *step.argv[1:4]])))


def runner_of(steps: list[Step]) -> Step | None:
    """The command that the call's test results came from, if only one can be meant."""
    checks = [step for step in steps if is_check(step.argv)]
    if len(checks) > 1:
        checks = [step for step in checks if runs_tests(step)]
    return checks[0] if len(checks) == 1 else None

"""What the other links of a command line mean for correcting one of them."""

from __future__ import annotations

from rtk.core.programs import program
from rtk.core.shell.flow import Step, is_activation
from rtk.hooks.plan import Plan
from rtk.safety.writes import only_reads

_CONDITIONAL = frozenset({"branch", "loop", "function", "substitution"})


def _is_placeless(step: Step) -> bool:
    return program(step.name).has("placeless")


def only_looks(step: Step) -> bool:
    """Whether it surely creates and changes nothing."""
    if not all(redirect.harmless for redirect in step.command.redirects):
        return False
    if not step.argv or is_activation(step.argv) or step.argv[1:] in (["--version"], ["version"], ["--help"]):
        return True
    return not step.name.startswith("rtk") and (_is_placeless(step) or only_reads(step.argv, step.literal))


def has_fallback(steps: list[Step], step: Step) -> bool:
    """As in `cargo build || (cd app && cargo build)`, which is right as it is."""
    later = steps[steps.index(step) + 1 :]
    return any(each.command.joiner == "||" and not _is_placeless(each) and each.name != "exit" for each in later)


def allows_for_failure(plan: Plan, step: Step) -> bool:
    tested = step.command.within & _CONDITIONAL or plan.script.constructs & {"test", "negation"}
    return bool(tested) or has_fallback(plan.steps, step)


def may_have_failed(steps: list[Step], status: int | None) -> list[Step]:
    """Status 0 clears only the last `&&` list, and of each pipeline there only the last stage."""
    found, masked = [], status != 0
    following = "&&"
    for step in reversed(steps):
        masked = masked or following in ("", "||")
        if step.argv and (masked or following == "|" or step.command.within - {"pipe", "subshell", "group"}):
            found.append(step)
        following = step.command.joiner
    return found[::-1]


def is_indifferent(step: Step) -> bool:
    """Whether it does the same in any folder."""
    if not step.literal or any(word.literal is None for word in step.command.assignments):
        return False
    if not program(step.name).has("filters"):
        return _is_placeless(step)
    options = [word for word in step.argv[1:] if word.startswith("-")]
    operands = [word for word in step.argv[1:] if word not in options and not word.isdigit()]
    if step.name == "grep":
        operands = operands[1:]  # the pattern
    names_files = any(letter in option for option in options for letter in "rRfo")
    return step.command.joiner == "|" and not operands and not names_files

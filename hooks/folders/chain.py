"""What the other links of a command line mean for correcting one of them."""

from __future__ import annotations

from rtk.core.shell.flow import is_activation
from rtk.safety.writes import only_reads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.hooks.draft import Draft

_ANYWHERE = frozenset("echo printf true false : export set sleep date".split())
_FILTERS = frozenset("head tail grep wc sort uniq cut tr".split())
_CONDITIONAL = frozenset({"branch", "loop", "function", "substitution"})


def only_looks(step: Step) -> bool:
    """Whether it surely creates and changes nothing."""
    if not all(redirect.harmless for redirect in step.command.redirects):
        return False
    if not step.argv or is_activation(step.argv) or step.argv[1:] in (["--version"], ["version"], ["--help"]):
        return True
    return not step.name.startswith("rtk") and (step.name in _ANYWHERE or only_reads(step.argv, step.literal))


def has_fallback(steps: list[Step], step: Step) -> bool:
    """As in `cargo build || (cd app && cargo build)`, which is right as it is."""
    later = steps[steps.index(step) + 1 :]
    return any(each.command.joiner == "||" and each.name not in _ANYWHERE and each.name != "exit" for each in later)


def allows_for_failure(draft: Draft, step: Step) -> bool:
    tested = step.command.within & _CONDITIONAL or draft.script.constructs & {"test", "negation"}
    return bool(tested) or has_fallback(draft.steps, step)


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
    if step.name not in _FILTERS:
        return step.name in _ANYWHERE
    options = [word for word in step.argv[1:] if word.startswith("-")]
    operands = [word for word in step.argv[1:] if word not in options and not word.isdigit()]
    if step.name == "grep":
        operands = operands[1:]  # the pattern
    names_files = any(letter in option for option in options for letter in "rRfo")
    return step.command.joiner == "|" and not operands and not names_files

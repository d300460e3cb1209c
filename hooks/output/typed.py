"""A wrapper that the agent typed gives the bare output to a file or a pipe, so that a saved patch still applies."""

from __future__ import annotations

from rtk.core.exclusions import wants_raw
from rtk.core.shell.flow import follow
from rtk.core.shell.launchers import shell_script
from rtk.core.shell.rtk_forms import RAW, inside_rtk, own_words
from rtk.core.shell.syntax import parse
from rtk.hooks.plan import Need

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.core.shell.words import Word
    from rtk.hooks.plan import Plan


def apply(plan: Plan) -> None:
    """Where the shell has rtk's functions, `typed.sh` sees to a plain `rtk`, though not inside `bash -c`."""
    for step in plan.steps if "rtk" in plan.text else ():
        if plan.is_edited(step) or not step.argv:
            continue
        if at := shell_script(step.argv):
            _in_shell(plan, step, step.words[at])
        elif _condenses_elsewhere(step, step) and not (
            plan.has_functions and step.shell_word and step.shell_word.value == "rtk"
        ):
            _make_bare(plan, step, step, 0)


def _in_shell(plan: Plan, shell: Step, word: Word) -> None:
    """Only where the script stands between its quotes as it is, so that its positions hold outside."""
    if word.value and word.text[1:-1] == word.value and not (script := parse(word.value)).problem:
        for step in follow(script, shell.cwd, plan.env):
            if _condenses_elsewhere(step, shell):
                _make_bare(plan, shell, step, word.start + 1)


def _make_bare(plan: Plan, outer: Step, step: Step, offset: int) -> None:
    if wants_raw(plan.env, outer.variables | step.variables):
        return
    first = step.words[0]
    end = offset + first.end
    if step.name == "rtk":
        plan.edit(outer, end, end, " --bare")
    elif first.text.endswith(step.name):  # rtk-git
        plan.edit(outer, end - len(step.name), end, f"rtk --bare {step.name[4:]}")
    if step.command.writes_to_file or outer.command.writes_to_file:
        plan.claim(outer).need = Need.RULE  # the file may soon be the only copy


def _condenses_elsewhere(step: Step, outer: Step) -> bool:
    if not (step.argv and inside_rtk(step.argv)) or step.redefined or "--bare" in step.argv[1:2]:
        return False
    if (words := own_words(step.argv) or [""])[0] in (*RAW, "gdb") or (words[0] == "run" and "-c" not in words):
        return False
    return any(
        each.command.writes_to_file or each.diverted or each.command.within & {"pipe", "substitution"}
        for each in (step, outer)
    )

"""Which state of the files a test run saw, in a call that also changes them. A checkpoint has only the two ends."""

from __future__ import annotations

from rtk.core.paths import inside
from rtk.core.shell.flow import Step
from rtk.core.shell.programs import subcommand_at
from rtk.hooks.call import Call
from rtk.hooks.turns.checks import is_check
from rtk.safety import writes
from rtk.safety.history.runs import Tested
from rtk.safety.save.checkpoint.coverage import is_by_product

_SET_UP = frozenset("source . export unset set".split())
_GIT_KEEPS_FILES = frozenset("add commit push fetch tag branch notes".split())
_REWRITES = frozenset("--fix format fmt --write -w -i -pi --in-place patch black isort".split())


def tested(call: Call, runner: Step) -> Tested:
    at = call.steps.index(runner)
    later = [step for step in call.steps[at + 1 :] if _may_change_files(call, step)]
    if not later:
        return "end"
    if not any(_may_change_files(call, step) for step in call.steps[:at]):
        return "start"
    return "neither" if any(_changes_files(call, step) for step in later) else "end"


def _may_change_files(call: Call, step: Step) -> bool:
    if _changes_files(call, step):
        return True
    is_harmless = step.name == "git" or step.name in _SET_UP or is_check(step.argv)
    return not (is_harmless or writes.of_script(call.script, [step], call.env).complete)


def _changes_files(call: Call, step: Step) -> bool:
    written = writes.of_script(call.script, [step], call.env)
    if written.read_only:
        return False
    if step.name == "git":
        return _GIT_KEEPS_FILES.isdisjoint(step.argv[subcommand_at(step.argv) :][:1])
    named = [path for path in written.paths if path not in written.mentioned and not is_by_product(path)]
    return any(inside(path, call.project_root) for path in named) or not _REWRITES.isdisjoint(step.argv)

"""What a command that a built-in rule saves could destroy, as far as that is known before it runs."""

from __future__ import annotations

import os
from itertools import islice

from rtk.core.paths import repository_root
from rtk.core.shell.options import Options
from rtk.core.shell.programs import subcommand_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.core.shell.words import Word
    from rtk.hooks.plan import Plan

_TRACKED_FILES_AND_REFS = ("reset", "checkout", "switch", "restore", "rm", "branch")
_MOST_MATCHES = 500


def is_held(plan: Plan, step: Step) -> bool:
    """Whether the call's checkpoint holds all that the step could destroy."""
    from rtk.safety.save.checkpoint.projects import holds  # it imports SQLite

    try:
        paths = _paths_at_risk(step, plan.cwd) if plan.call.route.has_after else None
        return paths is not None and holds(plan.cwd, paths, plan.config, plan.env)
    except (OSError, ValueError):
        return False


def _paths_at_risk(step: Step, start: str) -> list[str] | None:
    """Absolute paths, besides the tracked files and refs of the repository at `start`. None if it is not known."""
    if step.cwd is None:
        return None
    if step.name == "git":
        return [] if _only_tracked(step, start) else None
    if step.name not in ("rm", "unlink", "truncate", "mv", "cp") or any(word.value is None for word in step.words):
        return None
    options = Options(step.argv[1:], "-s --size -r --reference" if step.name == "truncate" else "")
    groups = [_expanded(step.words[at + 1], step.cwd) for at in options.operand_at]
    if None in groups:
        return None
    paths = [path for group in groups for path in group or ()]
    if step.name in ("mv", "cp"):
        if len(paths) < 2 or options.unknown("-f -v -p -r -R -a -n"):
            return None
        *sources, target = paths
        paths = [f"{target}/{os.path.basename(source)}" for source in sources] if os.path.isdir(target) else [target]
    followed = [path for path in paths if step.name in ("cp", "truncate") or path.endswith("/")]
    return paths + [os.path.realpath(path) for path in followed]


def _only_tracked(step: Step, start: str) -> bool:
    verb = subcommand_at(step.argv)
    if set(step.argv[1:verb]) - {"--no-pager"} or any(name.startswith("GIT_") for name in step.variables):
        return False
    same_repository = repository_root(step.cwd or "") == repository_root(start)
    return same_repository and "".join(step.argv[verb : verb + 1]) in _TRACKED_FILES_AND_REFS


def _expanded(word: Word, cwd: str) -> list[str] | None:
    if not word.expands:
        return [os.path.join(cwd, word.best)]
    if word.best != word.text or any(sign in word.text for sign in ("~", "{", "**")):
        return None
    import glob  # slow to import, and seldom needed

    matches = list(islice(glob.iglob(word.text, root_dir=cwd), _MOST_MATCHES))
    return [os.path.join(cwd, match) for match in matches or [word.text]] if len(matches) < _MOST_MATCHES else None

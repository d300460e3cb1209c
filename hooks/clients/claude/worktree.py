"""In a session that is isolated in a worktree, Claude Code refuses git outside it, but only git that it can see.

No payload says whether a session is isolated, so any linked worktree counts.
"""

from __future__ import annotations

import os

from rtk.core.paths import inside, repository_root, resolved
from rtk.core.shell.flow import Step
from rtk.core.shell.invocations import Invocation
from rtk.core.shell.options import Options
from rtk.core.shell.programs import global_options, subcommand_at
from rtk.hooks.call import Call

_CLIENTS_OWN = "/.claude/worktrees/"
_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


def worktrees(call: Call) -> set[str]:
    """Those that the session may be isolated in. A subagent's is not the project's folder."""
    roots = {repository_root(resolved(folder)) for folder in (call.cwd, call.project)}
    return {root for root in roots if root and _is_linked(root)}


def _is_linked(root: str) -> bool:
    try:
        with open(f"{root}/.git", "rb") as file:
            return b"/worktrees/" in file.read(4096)  # a submodule's names /modules/
    except OSError:  # mostly a folder
        return _CLIENTS_OWN in root


def may_leave(step: Step, roots: set[str]) -> bool:
    """Whether the step runs git anywhere but, for certain, inside the worktree."""
    if not (roots and step.argv):
        return False
    runs = [each for each in Invocation.of(step, {}).walk() if each.name == "git"]
    return not all(_stays(git, root) for git in runs for root in roots)


def _stays(git: Invocation, root: str) -> bool:
    verb = subcommand_at(git.argv)
    options = Options(git.argv[1:verb], global_options("git"), bundles=False)
    if git.cwd is None or any(at <= verb for at in git.unknown) or options.has("--git-dir --work-tree"):
        return False
    folders = options.values("-C")
    if any(name in git.variables for name in _PLACES) or any(char in "".join(folders) for char in "~*?[{"):
        return False
    folder = resolved(os.path.join(git.cwd, *folders))
    return inside(folder, root) and _CLIENTS_OWN not in folder.removeprefix(root)

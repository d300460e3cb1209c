"""Where Gemini CLI prompts although a rule allows the command. It goes by the first word, so `rtk` would hide these."""

from __future__ import annotations

import os
import re

from rtk.core.shell.flow import Step
from rtk.hooks.call import Call

FIND_WRITING = frozenset("-exec -execdir -ok -okdir -delete -fls -fprint -fprint0 -fprintf".split())
_BRANCH_LISTING = frozenset("--list -l --show-current -a --all -r --remotes -v -vv --verbose".split())
_GIT_RUNS_MORE = ("--output", "--ext-diff", "--textconv", "--exec", "--paginate")
_GIT_VALUED = frozenset("-C --exec-path --git-dir --namespace --work-tree".split())
_BUILDERS = frozenset(
    "blaze bazel make cmake ninja npm npx yarn pnpm bun cargo mvn gradle gradlew pytest python python3 go".split()
)
_BUILD_FILE = (
    rb"BUILD|WORKSPACE|\.bazelrc|[Mm]akefile|GNUmakefile|CMakeLists\.txt|package(-lock)?\.json|pnpm-lock\.yaml"
    rb"|yarn\.lock|setup\.(py|cfg)|pyproject\.toml|go\.(mod|sum)|Cargo\.(toml|lock)|pom\.xml"
    rb'|(build|settings)\.gradle(\.kts)?|(Docker|Container)file(\.[^"/]*)?|[^"/]*\.(bzl|bazel|bzlmod|mk|cmake)'
)
_EDITED_BUILD_FILE = rb'"filePath":"([^"]*/)?(' + _BUILD_FILE + rb')"'  # only the result of an edit has this key


def is_dangerous(steps: list[Step]) -> bool:
    """Such a command is not covered by a rule for the whole shell tool. The words of a chain count as one command."""
    argv = [word.best for step in steps for word in step.command.words]
    while argv[:1] == ["sudo"]:
        argv = argv[1:]
    if not argv or steps[0].command.assignments:
        return False
    name, rest = argv[0], argv[1:]
    if name == "rm":
        return rest[:1] in (["-f"], ["-rf"], ["-fr"])
    if name == "ln":
        return any(re.fullmatch(r"-(?!-).*s.*|--symbolic", word) for word in rest)
    if name == "find":
        return bool(FIND_WRITING.intersection(rest))
    if os.path.basename(name) == "rg":
        return any(word.partition("=")[0] in ("--pre", "--hostname-bin", "--search-zip", "-z") for word in rest)
    return name == "git" and _git_is_dangerous(rest)


def _git_is_dangerous(words: list[str]) -> bool:
    if any(word.startswith(("-c", "--config-env")) for word in words):
        return True
    while words and words[0].startswith("-"):
        words = words[2:] if words[0] in _GIT_VALUED else words[1:]
    if words[:1] == ["branch"]:
        return not all(word in _BRANCH_LISTING or word.startswith("--format=") for word in words[1:])
    reads = words[:1] in (["status"], ["log"], ["diff"], ["show"])
    return reads and any(word.partition("=")[0] in _GIT_RUNS_MORE for word in words)


def runs_edited_build(steps: list[Step], call: Call) -> bool:
    """After the agent has edited a build file, every build or test needs approval, even in yolo mode."""
    builds = any(step.name in _BUILDERS for step in steps)
    if not (builds and os.path.isfile(call.transcript)):
        return False
    try:
        with open(call.transcript, "rb") as transcript:
            return bool(re.search(_EDITED_BUILD_FILE, transcript.read()))
    except OSError:
        return True

"""Whether a skill's conditions hold for a command."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping

from rtk.core.config import project_folders
from rtk.core.paths import home, is_repository, which
from rtk.core.shell.flow import Step
from rtk.core.shell.options import Options
from rtk.hooks.turns.skills.skill import Skill, filled

_BUILTINS = frozenset(
    ": . [ alias bg bind break builtin cd command compgen continue declare dirs disown echo enable eval exec exit "
    "export false fc fg getopts hash help history jobs kill let local mapfile popd printf pushd pwd read readarray "
    "readonly return set shift shopt source test time times trap true type typeset ulimit umask unalias "
    "unset wait".split()
)
_MOST_REMEMBERED = 1000
_last_seen: dict[tuple[str, str], str] = {}


class Trigger:
    """The skill matched `length` words of the command, and its `file` condition found this file."""

    def __init__(self, skill: Skill, step: Step, length: int, file: str) -> None:
        self.skill, self.step, self.length, self.file = skill, step, length, file


def trigger(skill: Skill, step: Step, env: Mapping[str, str], captured: Mapping[str, str] = {}) -> Trigger | None:
    """`captured` has what the skill's `output` pattern found."""
    length = skill.matched_words(step.argv) or (skill.matched_words([step.name, *step.argv[1:]]) if skill.output else 0)
    if not length or (skill.cwd and skill.cwd != step.cwd):
        return None
    values = {**captured, "program": step.argv[0]}
    if not _programs_agree(skill, step, env, values):
        return None
    if (skill.with_options and not _has_option(step, skill.with_options)) or _has_option(step, skill.without_options):
        return None
    if any(name in step.variables or env.get(name) for name in skill.unset):
        return None
    file = find_upward([filled(name, values) for name in skill.file], step.cwd or "", env)
    if (skill.file and not file) or find_upward([filled(name, values) for name in skill.no_file], step.cwd or "", env):
        return None
    return Trigger(skill, step, length, file)


def _programs_agree(skill: Skill, step: Step, env: Mapping[str, str], values: Mapping[str, str]) -> bool:
    if not (skill.missing or skill.installed):
        return True
    search_path = env.get("PATH")
    if not search_path or step.path_lost or "PATH" in step.variables:
        return False  # only the shell knows
    if any(is_installed(filled(name, values), step, search_path) for name in skill.missing):
        return False
    return all(is_installed(filled(name, values), step, search_path) for name in skill.installed)


def is_installed(name: str, step: Step, search_path: str) -> bool:
    """Asked about every command, so the place where a program was last seen is tried first."""
    if "/" in name or name in _BUILTINS:
        return True
    known = _last_seen.get((name, search_path))
    if known and os.access(known, os.X_OK):
        return True
    found = which(name, search_path, step.cwd or "")
    if found and os.path.dirname(found) in search_path.split(":"):  # not through a relative entry
        if len(_last_seen) > _MOST_REMEMBERED:
            _last_seen.clear()
        _last_seen[name, search_path] = found
    return found is not None


def _has_option(step: Step, options: list[str]) -> bool:
    args = step.argv[1:]
    return bool(options) and (Options(args).has(" ".join(options)) or any((word or "''") in options for word in args))


def folders_upward(cwd: str, env: Mapping[str, str]) -> Iterator[str]:
    """As far as the repository's root."""
    for folder in project_folders(cwd, env) or [cwd]:
        yield folder
        if is_repository(folder):
            return


def find_upward(names: list[str], cwd: str, env: Mapping[str, str]) -> str:
    """The nearest of these files, or nothing."""
    if not names:
        return ""
    names = [home(env) + name[1:] if name.startswith("~/") else name for name in names]
    paths = (os.path.join(folder, name) for folder in folders_upward(cwd, env) for name in names)
    return next((path for path in paths if path.startswith("/") and os.access(path, os.F_OK)), "")

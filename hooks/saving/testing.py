"""Whether a call only runs tests and linters. Such a call is not expected to edit sources."""

from __future__ import annotations

import re
from collections.abc import Mapping

from rtk.core.programs import program
from rtk.core.shell.flow import Step
from rtk.core.shell.launchers import launched
from rtk.core.shell.model import Script
from rtk.hooks.turns.checks import is_check
from rtk.safety.writes import of_script, only_reads

_TESTING = re.compile(r"(?i)(?<![a-z])(run|nex)?tests?(?![a-z])|^(tox|nox|bats|pest|rspec)$")
_UPDATING = re.compile(
    r"(?i)^-u$|update|regen|bless|accept|approve|rewrite|overwrite|record|snapshot=|golden|\bfix\b|--write|^--add-noqa"
)
_FORMATTERS = frozenset("black prettier ruff rubocop biome pre-commit prek clang-tidy markdownlint".split())
"""In `black tests`, the word names a folder."""
_TAKE_TARGETS = frozenset("make gmake just task rake gradle gradlew mvn mvnw".split())


def only_tests(script: Script, steps: list[Step], env: Mapping[str, str]) -> bool:
    """Beside commands that only read, or that name all that they write."""
    unknown = [step for step in steps if not _writes_are_known(script, step, env)]
    return bool(unknown) and all(_only_checks(step) and not _is_asked_to_update(step) for step in unknown)


def _writes_are_known(script: Script, step: Step, env: Mapping[str, str]) -> bool:
    activates = step.name in ("source", ".") and step.argv[-1].endswith("/activate")
    targets = [each.target for each in step.command.redirects if ">" in each.operator and not each.duplicates]
    if not all(target and target.literal for target in targets):
        return False
    return activates or not step.argv or only_reads(step.argv, step.literal) or of_script(script, [step], env).complete


def _only_checks(step: Step) -> bool:
    if not is_check(step.argv):
        return False
    tool, args = launched(step.argv)
    known = program(tool)
    operands = [word.rpartition("/")[2] for word in args if not word.startswith("-") and "=" not in word]
    if tool in ("tsc", "vue-tsc"):
        return "--noEmit" in args
    if known.has("checks") and known.has("routine"):
        return not known.has("builds")
    if tool in _FORMATTERS:
        return operands[:1] == ["check"]
    if tool in _TAKE_TARGETS:
        return bool(operands) and all(word == "check" or _TESTING.search(word) for word in operands)
    return any(map(_TESTING.search, [tool, *operands[:2]]))


def _is_asked_to_update(step: Step) -> bool:
    """By an option, a variable or a script's name such as `test:update`. The name of a test does not ask."""
    _, args = launched(step.argv)
    settings = [f"{name}={value}" for name, value in step.variables.items()]
    options = [word for word in args if word.startswith("-") or "=" in word]
    scripts = [word for word in args[:2] if re.fullmatch(r"[\w:-]*test[:-][\w:-]*", word)]
    return any(map(_UPDATING.search, [*settings, *options, *scripts]))

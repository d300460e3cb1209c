"""Whether a call only runs tests. Such a call is not expected to edit sources."""

from __future__ import annotations

import re

from rtk.core.programs import program
from rtk.core.shell.flow import Step
from rtk.core.shell.launchers import launched
from rtk.hooks.turns.checks import is_check
from rtk.safety.writes import only_reads

_TESTING = re.compile(
    r"(?i)(?<![a-z])(py|unit|vi|c|next|go|run)?tests?(um)?(?![a-z])|\b(jest|mocha|rspec|phpunit|pest|ava|bats|tox)\b"
)
_UPDATING = re.compile(
    r"(?i)^-u$|update|regen|bless|accept|approve|overwrite|rewrite|record|snapshot=|\bfix\b|write|golden|format"
)

_FORMATTERS = frozenset("black prettier ruff rubocop biome pre-commit prek clang-tidy markdownlint".split())
"""In `black tests`, the word names a folder."""


def only_tests(steps: list[Step]) -> bool:
    """Beside commands that only read, or that name all that they write."""
    unknown = [step for step in steps if step.argv and not _writes_are_known(step)]
    return bool(unknown) and all(map(_is_test_run, unknown))


def _writes_are_known(step: Step) -> bool:
    activates = step.name in ("source", ".") and step.argv[-1].endswith("/activate")
    return activates or only_reads(step.argv, step.literal) or step.name == "tee"


def _is_test_run(step: Step) -> bool:
    tool, args = launched(step.argv)
    operands = [word.rpartition("/")[2] for word in args if not word.startswith("-")]
    runs_what_it_is_given = not program(tool).has("routine") and tool not in _FORMATTERS
    named = [tool, *operands[:2]] if runs_what_it_is_given else [tool]
    if not (is_check(step.argv) and any(map(_TESTING.search, named))):
        return False
    settings = [f"{name}={value}" for name, value in step.variables.items() if name != "PYTHONDONTWRITEBYTECODE"]
    asked = [word for word in args if word.startswith("-") or runs_what_it_is_given]
    return not any(map(_UPDATING.search, [*asked, *settings]))

"""Which words of a command name files that it needs and does not change."""

from __future__ import annotations

from rtk.core.programs import program
from rtk.core.shell.flow import Step
from rtk.core.shell.options import Options
from rtk.core.shell.words import Word

_PATTERN_FIRST = ("sed", "grep", "rg")
_SEARCH_ONLY = frozenset("-name -iname -path -type -maxdepth -mindepth -not -o -print -print0".split())


def input_paths(step: Step) -> list[Word]:
    """Nothing for a command that is not known here. Where git takes revisions too, they are among the words."""
    length = 2 if step.name == "git" else 1
    command, words = step.name, step.words[length:]
    known = program(command, "".join(step.argv[1:length]))
    if not known.has("needs_operands"):
        return []
    args = step.argv[length:]
    if command == "find":
        end = next((at for at, word in enumerate(args) if word[:1] in "-!("), len(args))
        return words[:end] if _SEARCH_ONLY.issuperset(word for word in args if word[:1] == "-") else []
    options = Options(args, known.valued)
    if command == "sed" and options.unknown("-n -e -E -r"):  # above all, -i
        return []
    starts_with_pattern = command in _PATTERN_FIRST and not options.has("-e -f --regexp --file --files")
    return [words[at] for at in options.operand_at[starts_with_pattern:]]

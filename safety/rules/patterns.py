"""Whether a command matches a rule's pattern, judged on its words."""

from __future__ import annotations

import os

from rtk.core.shell.options import Options
from rtk.core.shell.programs import basename, global_options, subcommand_at

_WHOLE_WORD_OPTIONS = ("find", "go", "terraform")
_ABBREVIATING = ("git", "rm", "chmod", "cp", "mv")
_GLOBAL_ANYWHERE = ("kubectl", "oc", "helm", "gh", "aws", "npm", "make")  # also after the subcommand


class Words:
    """A command split into options and operands, each by its index. `unknown` words are yet to be expanded."""

    def __init__(self, argv: list[str], cwd: str | None, unknown: frozenset[int] = frozenset()) -> None:
        self.argv, self.cwd, self.unknown = argv, cwd, unknown
        self.program = program = basename(argv[0])
        valued = global_options(program)
        verb = subcommand_at(argv) if valued else 1
        before = Options(argv[1:verb], valued, bundles=False)
        if program not in _GLOBAL_ANYWHERE:
            valued = global_options(" ".join([program, *argv[verb : verb + 1]]))
        after = Options(argv[verb:], valued, bundles=False)
        self.options = [at + 1 for at in before.option_at] + [at + verb for at in after.option_at]
        self.operands = [at + verb for at in after.operand_at]
        if program == "find":  # its expression follows a `--`
            self.options = [at for at, word in enumerate(argv) if word.startswith("-")]
        elif "--" in argv[verb:]:
            self.options.append(argv.index("--", verb))
        for at, (name, folder) in zip(before.option_at, before.options, strict=True):
            if name == "-C" and self.cwd is not None:
                self.cwd = None if at + 2 in unknown else os.path.join(self.cwd, folder)

    def match(self, pattern: list[str]) -> tuple[bool, set[int]] | None:
        """Whether the match is certain, and which words the pattern used; None if there is no match."""
        if pattern[0] != self.program and basename(pattern[0]) != self.program:
            return None
        certain, used = True, {0}
        operands = list(self.operands)
        for wanted in pattern[1:]:
            if wanted == "<path>":
                if not self._names_a_path(operands):
                    return None
            elif wanted in ("<+ref>", "<:ref>"):
                if not any(self.argv[at].lstrip('"').startswith(wanted[1]) for at in operands):
                    return None
            elif wanted.startswith("-"):
                found = self._option(wanted)
                if found is None and not self.unknown:
                    return None
                certain &= found is not None
                used |= found or set()
            elif operands and (operands[0] in self.unknown or self.argv[operands[0]] == wanted):
                certain &= operands[0] not in self.unknown
                used.add(operands.pop(0))
            else:
                return None
        return certain, used

    def _names_a_path(self, operands: list[int]) -> bool:
        """As opposed to a branch. `--` and a lone `.` are left to patterns that spell them out."""
        options = {self.argv[at] for at in self.options}
        if "--" in options or [self.argv[at] for at in operands] == ["."]:
            return False
        if options & {"-b", "-B", "--orphan"}:
            return False
        return len(operands) > 1 or any(map(self._may_be_path, operands))

    def _may_be_path(self, at: int) -> bool:
        word = self.argv[at]
        if self.cwd is None or at in self.unknown or any(char in word for char in "*?[:"):
            return True
        return os.path.lexists(os.path.join(self.cwd, word)) or not os.path.isdir(self.cwd)

    def _option(self, wanted: str) -> set[int] | None:
        """The words that consist of the option alone. A bundle such as -xdf matches -f, and is not used up."""
        exact = {at for at in self.options if self.argv[at].partition("=")[0] == wanted}
        if exact or wanted == "--" or self.program in _WHOLE_WORD_OPTIONS:
            return exact or None
        if wanted.startswith("--"):
            abbreviated = {at for at in self.options if len(self.argv[at]) > 2 and wanted.startswith(self.argv[at])}
            return abbreviated if abbreviated and self.program in _ABBREVIATING else None
        bundles = {at: set(self.argv[at][1:]) for at in self.options if not self.argv[at].startswith("--")}
        if not set(wanted[1:]) <= set().union(*bundles.values()):
            return None
        return {at for at, letters in bundles.items() if letters <= set(wanted[1:])}

"""What a triggered skill would do to a command, and whether that is sure enough to do."""

from __future__ import annotations

import os

from rtk.core.shell.launchers import is_assignment
from rtk.core.shell.words import quote
from rtk.hooks.turns.folders import chain, moves, routine
from rtk.hooks.turns.folders.danger import is_destructive
from rtk.hooks.turns.skills.skill import filled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.hooks.turns.skills.trigger import Trigger

_PROVIDING_WORDS = frozenset("install i ci add sync venv virtualenv create use clone checkout switch".split())
_PROVIDING_PROGRAMS = frozenset("ln cp mv chmod tar unzip make sh bash corepack".split())
_PROBES = frozenset({"which", "type", "command", "hash", "test"})


class Correction:
    """`typed` are the words that matched. They become `replacement`, and run in `folder`; either may be empty."""

    def __init__(self, found: Trigger) -> None:
        self.skill = skill = found.skill
        self.step = step = found.step
        self._cwd, self._file = step.cwd or "", found.file
        self._matched, self._rest = step.words[: found.length], step.words[found.length :]
        self.typed = " ".join(word.text for word in self._matched)
        self.folder = os.path.normpath(os.path.join(self._cwd, skill.folder)) if skill.folder else ""
        file = self._file
        if self._cwd and file and not self.folder:
            file = os.path.relpath(file, self._cwd)
        self.reason = filled(skill.message, {"program": step.argv[0], "file": file}) or f"skill {skill.name}"
        words = {"program": quote(step.argv[0]), "file": quote(file if "/" in file else f"./{file}")}
        self.replacement = filled(skill.replace, words)

    @property
    def spelled(self) -> str:
        command = self.replacement or self.typed
        return f"cd {quote(self.folder)} && {command}" if self.folder else command

    @property
    def edits(self) -> list[tuple[int, int, str]]:
        return [(self._matched[0].start, self._matched[-1].end, self.replacement)] if self.replacement else []

    def is_relevant(self, steps: list[Step]) -> bool:
        """Not if the repair has gone, an earlier link may mend things, or the line allows for the failure."""
        if not self._still_exists():
            return False
        if not (self.skill.missing or self.skill.learned):
            return True
        if chain.has_fallback(steps, self.step) or self.step.command.within & {"branch", "function"}:
            return False
        earlier = steps[: steps.index(self.step)]
        if self.skill.learned:  # the evidence is for the command on its own
            return not self.step.variables and all(map(chain.only_looks, earlier))
        return not any(map(_may_provide_programs, earlier))

    def is_certain(self) -> bool:
        if not self.skill.rewrites:
            return False
        if self.step.prefixes and is_assignment(self.replacement):  # `timeout 5 A=1 make` is no command
            return False
        if self.skill.learned and not self.skill.approved and not self._is_routine():
            return False
        return not self.folder or self._can_move()

    def _is_routine(self) -> bool:
        """Nobody has read a learned skill, so it is held to the rule for folder corrections."""
        if self.folder and routine.is_sample(self.folder, self._cwd):
            return False
        return routine.is_routine(self.step.argv, self.folder or self._cwd)

    def _still_exists(self) -> bool:
        if self.folder and not os.path.isdir(self.folder):
            return False
        program = self.skill.replace.partition(" ")[0]
        if program == "{file}":
            return os.path.isfile(self._file) and os.access(self._file, os.X_OK)
        if self.skill.learned and "/" in program and not is_assignment(program):
            return os.path.exists(os.path.join(self.folder or self._cwd, program))
        return True

    def _can_move(self) -> bool:
        """The words beyond the pattern must mean the same there."""
        if not self._cwd or not moves.can_move(self.step) or is_destructive(self.step.argv):
            return False
        if any(word.literal is None for word in self._rest):
            return False
        values = [word.best.rpartition("=")[2] for word in self._rest]
        return not any(os.path.lexists(f"{self._cwd}/{value}") for value in values if value and value[0] != "/")


def _may_provide_programs(step: Step) -> bool:
    if step.name in _PROBES or step.name in _PROVIDING_PROGRAMS or step.name.endswith(".sh"):
        return True
    return not _PROVIDING_WORDS.isdisjoint(step.argv)

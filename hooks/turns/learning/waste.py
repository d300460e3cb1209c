"""The turns that recorded calls wasted, by kind, and an estimate of those that rtk saves.

A transcript does not show the machine. So a repair counts only where the call's own words and folder prove it, and a
remedy counts where its pattern matches, though its look-up might have found nothing.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Mapping

from rtk.core.shell.flow import Step
from rtk.hooks.call import Call, Caller
from rtk.hooks.turns.checks import is_check, piped_checks
from rtk.hooks.turns.folders import chain
from rtk.hooks.turns.folders.operands import input_paths
from rtk.hooks.turns.folders.paths import repeated_base
from rtk.hooks.turns.globs import looks_like_no_glob
from rtk.hooks.turns.remedies import symptoms

ZSH = "zsh refused a word"
ZSH_GLOB = "zsh refused a glob that may match nothing in bash too"
WRONG_PLACE = "a path from the wrong place"
RERUN = "a failing check run again with another pipe"

TURNS_PER_EVENT = {"corrected": 1.0, "hidden": 0.5, "remedy": 0.5, "crash": 0.5}
"""By the ledger's kinds. A repair saves the retry for certain. A note saves a turn only if the model would have spent
one to learn it; a half is an assumption."""

_EVENTS = {ZSH: "corrected", WRONG_PLACE: "corrected", RERUN: "corrected", ZSH_GLOB: ""}
_ZSH_REFUSAL = r"(?m)^(?:\(eval\)|zsh):\d+: (?:no matches found: (?P<glob>.*)|bad pattern: |=\S* not found$)"
SHOWS_FAILURE = r"(?m)\bFAIL|\b[1-9]\d* (?:[Ff]ail|[Ee]rror)|^\S*error\b|: error\b|Error:|Failed!|ERROR|ELIFECYCLE"
_MAY_HAVE_FAILED = r"(?i)error|fail|not found|no such|option|no matches|in use|fatal|missing|sed: "


def turns_saved(events: Mapping[str, int]) -> float:
    return sum(TURNS_PER_EVENT.get(kind, 0) * count for kind, count in events.items())


class Waste:
    """Takes calls in their order. `counts` has each call under at most one kind; a remedy's is its skill's name."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.calls = self.failed = 0
        self._piped: dict[str, tuple[list[tuple[str, ...]], str]] = {}  # by session: the failing checks, and their line

    @property
    def turns_saved(self) -> float:
        events: Counter[str] = Counter()
        for kind, count in self.counts.items():
            events[_EVENTS.get(kind, "remedy")] += count
        return turns_saved(events)

    def edited(self, session: str) -> None:
        """After a change to a file, running the tests again is no waste."""
        self._piped.pop(session, None)

    def add(self, session: str, command: str, cwd: str | None, status: int | None, output: str) -> str:
        """Returns the call's kind, or ""."""
        self.calls += 1
        kind = ""
        if status or session in self._piped or re.search(_MAY_HAVE_FAILED, output[:4000] + output[-4000:]):
            folder = cwd or ""
            call = Call(command, Caller(os.environ, folder, 0), "", folder, folder).end(status, output, len(output))
            call.recorded = True
            kind = RERUN if self._is_rerun(session, call) else _kind(call)
        self.failed += bool(status or kind)
        self.counts.update([kind] if kind else [])
        return kind

    def _is_rerun(self, session: str, call: Call) -> bool:
        checks, line = self._piped.get(session, ([], ""))
        again = line != call.command and any(_identity(step) in checks for step in call.steps)
        if not all(chain.only_looks(step) or is_check(step.argv) or step.command.joiner == "|" for step in call.steps):
            self.edited(session)
            return False
        piped = [_identity(step) for step in piped_checks(call.steps)]
        if piped and (again or re.search(SHOWS_FAILURE, call.output)):
            self._piped[session] = (piped, call.command)
        elif again:
            self.edited(session)
        return again


def _identity(step: Step) -> tuple[str, ...]:
    return tuple(word for word in step.argv if word not in ("-v", "-q", "--verbose"))


def _kind(call: Call) -> str:
    if refusal := re.search(_ZSH_REFUSAL, call.output):
        return ZSH if not refusal["glob"] or looks_like_no_glob(refusal["glob"]) else ZSH_GLOB
    for skill, _, symptom in symptoms(call):
        step, path = symptom.step, symptom.captured.get("path", "")
        if skill.look_up == "nearby_path" and symptom.cwd:
            words = step.words[1:] if step.name == "cd" else input_paths(step)
            if any(word.best == path for word in words) and any(
                repeated_base(word.best, symptom.cwd) for word in words
            ):
                return WRONG_PLACE
        return skill.name
    return ""

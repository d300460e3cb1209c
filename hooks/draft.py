"""The command as it passes through the stages."""

from __future__ import annotations

from rtk.core.clients import profile
from rtk.core.discovery import Discovery
from rtk.core.exclusions import is_excluded
from rtk.core.shell.flow import follow
from rtk.core.shell.syntax import parse
from rtk.hooks.request import Outcome
from rtk.hooks.user_shell import redefined_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.hooks.request import Request
    from rtk.safety.rules import Match


class Draft:
    """Corrections replace the text. The later stages only claim steps, and add edits that keep the meaning."""

    def __init__(self, request: Request) -> None:
        self.request, self.env = request, request.env
        self.outcome = Outcome()
        self.config = request.config
        self.discovery = Discovery(request.cwd, request.env, self.config, request.caller.added_rules)
        self.corrections: list[tuple[str, str]] = []  # what the model is told, and the name for the ledger
        self._aliases: set[str] | None = None
        self.replace(request.command, request.cwd)

    def replace(self, text: str, cwd: str) -> None:
        self.text, self.cwd = text, cwd
        self.script = parse(text)
        self.steps = follow(self.script, cwd, self.env)
        self.edits: list[tuple[int, int, str]] = []
        self.claimed: dict[Step, list[tuple[int, int, str]]] = {}  # with the edits of each
        self.guarded: set[Step] = set()  # a safety rule needs their edits
        self.watched: set[Step] = set()  # a safety rule may turn out to need their wrapper
        self.only_saved: set[Step] = set()  # guarded for a built-in save alone, which a checkpoint may stand in for
        self.routed: dict[Step, list[Match]] = {}  # the rules that a guarded step's edit is for

    @property
    def protected(self) -> bool:
        return any(step in self.claimed for step in self.guarded)

    def abandon_corrections(self) -> None:
        self.outcome.notes.append(f"as typed this is bound to fail; it would work as: {self.text}")
        self.corrections.clear()
        self.replace(self.request.command, self.request.cwd)

    def put_before(self, step: Step, text: str) -> None:
        self.edit(step, step.words[0].start, step.words[0].start, text)

    def edit(self, step: Step, start: int, end: int, text: str) -> None:
        self.claimed.setdefault(step, []).append((start, end, text))
        self.edits.append((start, end, text))

    def withdraw(self, step: Step) -> None:
        """Take back the edits of one step."""
        withdrawn = self.claimed.pop(step)
        self.edits = [edit for edit in self.edits if edit not in withdrawn]

    def explain(self, stage: str, text: str) -> None:
        self.outcome.trace.append((stage, text))

    def excluded(self, step: Step) -> bool:
        """Whether the user's settings keep rtk from condensing or correcting this command."""
        return is_excluded(step.argv, self.config)

    def is_aliased(self, step: Step) -> bool:
        """By the user's rc file, where the client reads one."""
        if self._aliases is None:
            self._aliases = redefined_names(self.env) if profile(self.request.client).reads_rc else set()
        return step.command.words[0].text in self._aliases or step.words[0].text in self._aliases

    def after_function(self, step: Step) -> bool:
        """Whether an earlier command is a shell function or an alias, which may have changed PATH or the folder."""
        earlier = self.steps[: self.steps.index(step)]
        return step.after_function or any(each.argv and self.is_aliased(each) for each in earlier)

    def changeable(self) -> list[Step]:
        """The steps that surely run the program that they name, and that the user has not excluded."""
        return [
            step
            for step in ([] if self.script.problem else self.steps)
            if step.argv
            and step.words[0].value is not None
            and not (step.redefined or step.unsure or step in self.claimed or self.excluded(step))
        ]

"""What the stages decide about a call before it runs."""

from __future__ import annotations

from enum import IntEnum
from functools import cached_property

from rtk.core.exclusions import is_excluded
from rtk.core.shell.flow import follow
from rtk.core.shell.syntax import parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from rtk.core.shell.flow import Step
    from rtk.hooks.call import Call
    from rtk.hooks.clients.base import Client
    from rtk.hooks.permissions.verdict import Decision, Judge
    from rtk.safety.rules.rule_set import Match, RuleSet


class Need(IntEnum):
    """How much a command needs its edits."""

    NONE = 0  # they only condense or trace
    MAYBE = 1  # a safety rule may turn out to need its wrapper
    SAVE = 2  # a built-in rule saves, for which a checkpoint may stand in
    RULE = 3  # any other safety rule


class Claim:
    """What the stages want for one command: spans of the text to replace, and the rules that those are for."""

    def __init__(self) -> None:
        self.edits: list[tuple[int, int, str]] = []
        self.need = Need.NONE
        self.matches: Sequence[Match] = ()


class Plan:
    """A correction replaces `text`. The later stages only add edits that keep its meaning."""

    decision: Decision = ""
    reason = ""
    new_command: str | None = None  # what the client is to run, where that differs
    new_cwd: str | None = None
    action = "skip:no_match"  # for the audit log
    has_functions = False  # the shell's functions will apply the safety rules to this call
    runner = ""  # the `rtk run` to put before a command, where that is not the usual one
    program = "rtk"  # how a wrapper is spelled

    def __init__(self, call: Call, client: Client | None = None) -> None:
        self.call, self.route, self.client = call, call.route, client
        self.env, self.config, self.discovery = call.env, call.config, call.discovery
        self.notes, self.warnings, self.events = call.notes, call.warnings, call.events
        self.corrections: list[tuple[str, str]] = []  # what the model is told, and the name for the ledger
        self.shell_text: list[str] = []  # for the prelude to run in this call's shell
        self.trace: list[tuple[str, str]] = []  # for `rtk hook check`
        self.text, self.cwd = call.command, call.cwd
        self.script, self.steps = call.script, call.steps
        self.claims: dict[Step, Claim] = {}

    def replace(self, text: str, cwd: str) -> None:
        self.text, self.cwd = text, cwd
        self.script = parse(text)
        self.steps = follow(self.script, cwd, self.env)
        self.claims = {}

    def abandon_corrections(self) -> None:
        self.notes.append(f"as typed this is bound to fail; it would work as: {self.text}")
        self.corrections.clear()
        self.replace(self.call.command, self.call.cwd)

    @cached_property
    def judge(self) -> Judge:
        """Made on first use: most commands need no verdict, and reading the client's rules takes time."""
        assert self.client, "a route that judges has a client"
        return self.client.judge(self.call)

    @cached_property
    def rules(self) -> RuleSet:
        from rtk.safety.rules.rule_set import remembered_rules

        return remembered_rules(self.discovery, self.config)

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The names that the user's rc file redefines, each with its alias's text, or "" for a function."""
        return self.client.aliases(self.call) if self.client else {}

    @property
    def edits(self) -> list[tuple[int, int, str]]:
        return [edit for claim in self.claims.values() for edit in claim.edits]

    @property
    def edited_text(self) -> str:
        edits = self.edits
        return self.script.edited(edits) if edits else self.text

    @property
    def protected(self) -> bool:
        """Whether a safety rule needs one of the edits."""
        return any(claim.edits and claim.need >= Need.SAVE for claim in self.claims.values())

    def claim(self, step: Step) -> Claim:
        if step not in self.claims:
            self.claims[step] = Claim()
        return self.claims[step]

    def is_edited(self, step: Step) -> bool:
        return step in self.claims and bool(self.claims[step].edits)

    def edit(self, step: Step, start: int, end: int, text: str) -> None:
        self.claim(step).edits.append((start, end, text))

    def put_before(self, step: Step, text: str) -> None:
        self.edit(step, step.words[0].start, step.words[0].start, text)

    def explain(self, stage: str, text: str) -> None:
        self.trace.append((stage, text))

    def excluded(self, step: Step) -> bool:
        """Whether the user's settings keep rtk from condensing or correcting this command."""
        return is_excluded(step.argv, self.config)

    def is_aliased(self, step: Step) -> bool:
        return step.command.words[0].text in self.aliases or step.words[0].text in self.aliases

    def after_function(self, step: Step) -> bool:
        """Whether an earlier command is a shell function or an alias, which may have changed PATH or the folder."""
        earlier = self.steps[: self.steps.index(step)]
        return step.after_function or any(each.argv and self.is_aliased(each) for each in earlier)

    def changeable(self) -> list[Step]:
        """The steps that surely run the program that they name, and that the user has not excluded."""
        if self.script.problem:
            return []
        named = (step for step in self.steps if step.argv and step.words[0].value is not None)
        certain = (step for step in named if not (step.redefined or step.unsure))
        return [step for step in certain if not (self.is_edited(step) or self.excluded(step))]

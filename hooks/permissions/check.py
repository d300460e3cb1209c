"""The hook's permission check. A client judges only the rewritten text, so the verdict is carried over to it."""

from __future__ import annotations

import os

from rtk.core import recall
from rtk.core.shell.options import Options
from rtk.hooks.permissions.at_risk import is_held
from rtk.hooks.permissions.unwrap import own_commands, unwrapped
from rtk.hooks.permissions.verdict import ASK, DENY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from rtk.hooks.draft import Draft
    from rtk.hooks.permissions.verdict import Decision, Judge, Parsed, Verdict
    from rtk.hooks.request import Request

_READ_THEIR_OPERANDS = ("replay", "rules", "hook", "skills")
_NOT_SAVED = "this command may run git outside the worktree, so it runs as typed, and no safety rule saves first"


class PermissionCheck:
    def __init__(self, draft: Draft, make_judge: Callable[[Request], Judge]) -> None:
        self._draft, self._outcome = draft, draft.outcome
        self._make_judge = make_judge
        self._made: Judge | None = None

    @property
    def _judge(self) -> Judge:
        """Made on first use: most commands need no verdict, and reading the client's rules takes time."""
        if self._made is None:
            self._made = self._make_judge(self._draft.request)
        return self._made

    @property
    def _current(self) -> Parsed:
        """The command after corrections, before any wrapping."""
        return self._draft.text, self._draft.script, self._draft.steps

    def unreadable_paths(self) -> list[str]:
        return self._judge.unreadable_paths()

    def check_typed_forms(self) -> None:
        """The client cannot see through an rtk form that the agent typed, so its rules are applied here."""
        if "rtk" not in self._draft.text and not any(step.name.startswith("rtk") for step in self._draft.steps):
            return
        decision, reason = self._on_typed_forms()
        if decision:
            self._outcome.decision, self._outcome.reason = decision, reason
            self._draft.explain("permission", f"typed rtk form: {decision}")

    def _on_typed_forms(self) -> tuple[Decision, str]:
        draft = self._draft
        own = [words for words in own_commands(draft.steps) if not {"--help", "-h", "--list"}.intersection(words)]
        if any(words[0] == "trust" for words in own):
            return "deny", "Trust is for the user to grant. Ask them to run `rtk trust` in their own terminal."
        if self._names_a_denied_file(own):
            return "deny", "The user's rules deny reading a file that this command names."
        if inner := unwrapped(draft.steps, draft.env):
            restrictions = {self._judge.restriction(*command) for command in inner}
            if DENY in restrictions:
                return "deny", "The user's rules deny the command inside this rtk form."
            if ASK in restrictions or self._judge.slips_through(self._current, inner):
                return "ask", "The command inside this rtk form needs the user's approval."
        elif _is_lone_recall(draft) and not self._judge.restriction(*self._current):
            return "allow", "It prints output that the agent's own command produced."
        if any(map(_gives_up_protection, own)):
            return "ask", "This switches off rtk's protection, or deletes its saves in every project."
        return "", ""

    def _names_a_denied_file(self, commands: list[list[str]]) -> bool:
        """These commands read the files that they are given, and may quote them."""
        reading = [words for words in commands if words[0] in _READ_THEIR_OPERANDS]
        names = [word.rpartition("=")[2] for words in reading for word in words[1:]]
        folders = {step.cwd or self._draft.cwd for step in self._draft.steps}
        return any(self._judge.denies_reading(os.path.join(folder, name)) for name in names for folder in folders)

    def may_correct(self, typed: Parsed) -> bool:
        """A correction must lead neither round a rule nor into a denial."""
        if any(map(self._judge.must_see, typed[2])):
            return False
        return not self._judge.restriction(*typed) and self._judge.restriction(*self._current) != DENY

    def conclude(self) -> None:
        """Complete the outcome: the new command with the decision that keeps its verdict, or else silence."""
        draft, outcome = self._draft, self._outcome
        if outcome.decision == "deny":
            self._refuse()
            return
        self._withdraw_harmful_edits()
        self._leave_to_checkpoint()
        must_ask = outcome.decision == "ask"
        final = draft.script.edited(draft.edits) if draft.edits else draft.text
        if not (must_ask or self._differs(final)):
            return
        verdict = self._judge.verdict(*self._current)
        if must_ask and verdict != DENY and not self._judge.can_ask:
            self._refuse()
            return
        protected = draft.protected or must_ask
        decision = self._judge.carry(verdict, final, protected)
        draft.explain("permission", f"{verdict}: " + ("silence" if decision is None else decision or "no decision"))
        if decision is not None:
            self._deliver(final, outcome.decision or decision, verdict)
        elif draft.corrections and not protected and verdict not in (ASK, DENY):
            self._deliver(draft.text, "", verdict)  # without rtk in it, the client can judge the correction itself
        elif must_ask and verdict != DENY:
            self._refuse()
        else:
            outcome.decision, outcome.action = "", "skip:permission"

    def _withdraw_harmful_edits(self) -> None:
        draft = self._draft
        for step in list(draft.claimed) if draft.edits else ():
            if self._judge.must_see(step):
                reason = "it may run git outside this worktree"
                if step in draft.guarded:
                    self._outcome.notes.append(_NOT_SAVED)
            elif step in draft.guarded or step in draft.watched or not (reason := self._judge.relies_on_text(step)):
                continue
            draft.withdraw(step)
            draft.explain("permission", f"{step.name}: left as typed, since {reason}")

    def _leave_to_checkpoint(self) -> None:
        """A save that would cost the user a prompt is dropped where the call's checkpoint holds the same files."""
        draft = self._draft
        steps = [step for step in draft.claimed if step in draft.only_saved]
        if not (steps and draft.edits):
            return
        if self._judge.carry(self._judge.verdict(*self._current), draft.script.edited(draft.edits), False) is not None:
            return
        for step in steps if all(is_held(draft, step) for step in steps) else ():
            draft.withdraw(step)
            draft.explain("permission", f"{step.name}: left as typed, since the checkpoint holds its files")

    def _differs(self, command: str) -> bool:
        request = self._draft.request
        return command != request.command or self._draft.cwd != request.cwd

    def _refuse(self) -> None:
        self._outcome.decision = self._outcome.action = "deny"
        self._outcome.notes = []

    def _deliver(self, command: str, decision: Decision, verdict: Verdict) -> None:
        draft, outcome = self._draft, self._outcome
        outcome.decision = decision
        outcome.reason = outcome.reason or f"rtk: the command as typed is {verdict}"
        outcome.notes += [note for note, _ in draft.corrections]
        outcome.events += [("corrected", name) for _, name in draft.corrections]
        outcome.command = command if command != draft.request.command else None
        outcome.cwd = draft.cwd if draft.cwd != draft.request.cwd else None
        outcome.action = "rewrite" if self._differs(command) else decision


def _gives_up_protection(words: list[str]) -> bool:
    """No rule for `rtk undo` or `rtk config` was meant to allow these."""
    operands = [word.lower() for word in Options(words).operands]
    if operands[:2] == ["config", "set"] and len(operands) == 4 and operands[3] != "true":
        return operands[2].startswith(("safety.", "hooks.enabled", "hooks.disabled_projects"))
    return operands == ["off"] or (operands == ["undo"] and "--purge" in words)


def _is_lone_recall(draft: Draft) -> bool:
    """Of what was printed in this project. An entry of an earlier release is left to the client's own verdict."""
    if len(draft.steps) != 1 or draft.script.problem or draft.script.constructs:
        return False
    step = draft.steps[0]
    dressed = step.command.assignments or step.prefixes or step.command.redirects
    if step.argv[:2] != ["rtk", "recall"] or not step.literal or dressed:
        return False
    keys = Options(step.argv[2:], "--grep --lines --from").operands
    paths = filter(None, (recall.locate(key, True, draft.env) for key in keys))
    return all(recall.belongs_to(path, draft.request.project_root, draft.env) for path in paths)

"""The hook's permission check. A client judges only the rewritten text, so the verdict is carried over to it."""

from __future__ import annotations

import os

from rtk.core import recall
from rtk.core.shell.options import Options
from rtk.hooks.permissions.unwrap import own_commands, unwrapped
from rtk.hooks.permissions.verdict import ASK, DENY
from rtk.hooks.plan import Need
from rtk.hooks.saving.at_risk import is_held

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.hooks.permissions.verdict import Decision, Judge, Parsed, Verdict
    from rtk.hooks.plan import Plan

_READ_THEIR_OPERANDS = ("replay", "rules", "hook", "skills")
_NOT_SAVED = "this command may run git outside the worktree, so it runs as typed, and no safety rule saves first"


def typed_forms(plan: Plan) -> None:
    """The client cannot see through an rtk form that the agent typed, so its rules are applied here."""
    if "rtk" in plan.text or any(step.name.startswith("rtk") for step in plan.steps):
        _Check(plan).check_typed_forms()


def corrections(plan: Plan) -> None:
    """A correction that could lead round a rule, or into a denial, becomes a hint."""
    if not plan.corrections:
        return
    may_stay = False
    try:
        may_stay = plan.route.edits_text and _Check(plan).may_correct()
    finally:
        if not may_stay:
            plan.abandon_corrections()


def conclude(plan: Plan) -> None:
    """Complete the plan: the new command with the decision that keeps its verdict, or else silence."""
    _Check(plan).conclude()


class _Check:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    @property
    def _judge(self) -> Judge:
        return self._plan.judge

    @property
    def _current(self) -> Parsed:
        """The command after corrections, before any wrapping."""
        return self._plan.text, self._plan.script, self._plan.steps

    def check_typed_forms(self) -> None:
        decision, reason = self._on_typed_forms()
        if decision:
            self._plan.decision, self._plan.reason = decision, reason
            self._plan.explain("permission", f"typed rtk form: {decision}")

    def _on_typed_forms(self) -> tuple[Decision, str]:
        plan = self._plan
        own = [words for words in own_commands(plan.steps) if not {"--help", "-h", "--list"}.intersection(words)]
        if any(words[0] == "trust" for words in own):
            return "deny", "Trust is for the user to grant. Ask them to run `rtk trust` in their own terminal."
        if self._names_a_denied_file(own):
            return "deny", "The user's rules deny reading a file that this command names."
        if inner := unwrapped(plan.steps, plan.env):
            restrictions = {self._judge.restriction(*command) for command in inner}
            if DENY in restrictions:
                return "deny", "The user's rules deny the command inside this rtk form."
            if ASK in restrictions or self._judge.slips_through(self._current, inner):
                return "ask", "The command inside this rtk form needs the user's approval."
        elif _is_lone_recall(plan) and not self._judge.restriction(*self._current):
            return "allow", "It prints output that the agent's own command produced."
        if any(map(_gives_up_protection, own)):
            return "ask", "This switches off rtk's protection, or deletes its saves in every project."
        if any(map(_changes_client_settings, own)):
            return "ask", "This changes the settings of the user's client, which is for the user to decide."
        return "", ""

    def _names_a_denied_file(self, commands: list[list[str]]) -> bool:
        """These commands read the files that they are given, and may quote them."""
        reading = [words for words in commands if words[0] in _READ_THEIR_OPERANDS]
        names = [word.rpartition("=")[2] for words in reading for word in words[1:]]
        folders = {step.cwd or self._plan.cwd for step in self._plan.steps}
        return any(self._judge.denies_reading(os.path.join(folder, name)) for name in names for folder in folders)

    def may_correct(self) -> bool:
        call = self._plan.call
        typed = call.command, call.script, call.steps
        if any(map(self._judge.must_see, typed[2])):
            return False
        return not self._judge.restriction(*typed) and self._judge.restriction(*self._current) != DENY

    def conclude(self) -> None:
        plan = self._plan
        if plan.decision == "deny":
            self._refuse()
            return
        self._withdraw_harmful_edits()
        self._leave_to_checkpoint()
        must_ask = plan.decision == "ask"
        final = plan.edited_text
        if not (must_ask or self._differs(final)):
            return
        verdict = self._judge.verdict(*self._current)
        if must_ask and verdict != DENY and not self._judge.can_ask:
            self._refuse()
            return
        protected = plan.protected or must_ask
        decision = self._judge.carry(verdict, final, protected)
        plan.explain("permission", f"{verdict}: " + ("silence" if decision is None else decision or "no decision"))
        if decision is not None:
            self._deliver(final, plan.decision or decision, verdict)
        elif plan.corrections and not protected and verdict not in (ASK, DENY):
            self._deliver(plan.text, "", verdict)  # without rtk in it, the client can judge the correction itself
        elif must_ask and verdict != DENY:
            self._refuse()
        else:
            plan.decision, plan.action = "", "skip:permission"

    def _withdraw_harmful_edits(self) -> None:
        plan = self._plan
        for step, claim in plan.claims.items():
            if claim.edits and self._judge.must_see(step):
                reason = "it may run git outside this worktree"
                if claim.need >= Need.SAVE:
                    plan.notes.append(_NOT_SAVED)
            elif claim.edits and claim.need == Need.NONE:
                reason = self._judge.relies_on_text(step)
            else:
                reason = ""
            if reason:
                claim.edits.clear()
                plan.explain("permission", f"{step.name}: left as typed, since {reason}")

    def _leave_to_checkpoint(self) -> None:
        """A save that would cost the user a prompt is dropped where the call's checkpoint holds the same files."""
        plan = self._plan
        steps = [step for step, claim in plan.claims.items() if claim.edits and claim.need == Need.SAVE]
        if not steps:
            return
        if self._judge.carry(self._judge.verdict(*self._current), plan.edited_text, False) is not None:
            return
        for step in steps if all(is_held(plan, step) for step in steps) else ():
            plan.claims[step].edits.clear()
            plan.explain("permission", f"{step.name}: left as typed, since the checkpoint holds its files")

    def _differs(self, command: str) -> bool:
        call = self._plan.call
        return command != call.command or self._plan.cwd != call.cwd

    def _refuse(self) -> None:
        self._plan.decision = self._plan.action = "deny"
        self._plan.notes.clear()

    def _deliver(self, command: str, decision: Decision, verdict: Verdict) -> None:
        plan = self._plan
        plan.decision = decision
        plan.reason = plan.reason or f"rtk: the command as typed is {verdict}"
        plan.notes += [note for note, _ in plan.corrections]
        plan.events += [("corrected", name) for _, name in plan.corrections]
        plan.new_command = command if command != plan.call.command else None
        plan.new_cwd = plan.cwd if plan.cwd != plan.call.cwd else None
        plan.action = "rewrite" if self._differs(command) else decision


def _gives_up_protection(words: list[str]) -> bool:
    """No rule for `rtk undo` or `rtk config` was meant to allow these."""
    operands = [word.lower() for word in Options(words).operands]
    if operands[:2] == ["config", "set"] and len(operands) == 4 and operands[3] != "true":
        return operands[2].startswith(("safety.", "hooks.enabled", "hooks.disabled_projects"))
    return operands == ["off"] or (operands == ["undo"] and "--purge" in words)


def _changes_client_settings(words: list[str]) -> bool:
    """`--yes` counts too: the agent has no terminal and so needs it, however the other option is spelled."""
    options = {word.partition("=")[0] for word in words}
    return words[0] == "cost" and not options.isdisjoint({"--apply", "--revert", "--yes"})


def _is_lone_recall(plan: Plan) -> bool:
    """Of what was printed in this project. An entry of an earlier release is left to the client's own verdict."""
    if len(plan.steps) != 1 or plan.script.problem or plan.script.constructs:
        return False
    step = plan.steps[0]
    dressed = step.command.assignments or step.prefixes or step.command.redirects
    if step.argv[:2] != ["rtk", "recall"] or not step.literal or dressed:
        return False
    keys = Options(step.argv[2:], "--grep --lines --from").operands
    paths = filter(None, (recall.locate(key, True, plan.env) for key in keys))
    return all(recall.belongs_to(path, plan.call.project_root, plan.env) for path in paths)

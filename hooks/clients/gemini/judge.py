"""What Gemini CLI would do with a command. It ignores a hook's `allow`, so often only silence keeps its verdict."""

from __future__ import annotations

import os
import re

from rtk.core.files import FileProblem, read_text
from rtk.core.paths import inside, resolved
from rtk.core.shell.flow import follow
from rtk.core.shell.launchers import shell_script
from rtk.core.shell.model import to_text
from rtk.core.shell.syntax import parse
from rtk.hooks.clients.denials import denied_by_ignore_file
from rtk.hooks.clients.gemini.caution import is_dangerous, runs_edited_build
from rtk.hooks.clients.gemini.rules import GeminiRules
from rtk.hooks.permissions.unwrap import started
from rtk.hooks.permissions.verdict import ALLOW, ASK, DENY, PROMPT, READ_ONLY, Judge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.core.shell.model import Script
    from rtk.core.shell.words import Word
    from rtk.hooks.call import Call
    from rtk.hooks.permissions.verdict import Decision, Parsed, Verdict

_READERS = frozenset({"cat", "head", "ls", "grep", "find"})
_GIT_READERS = ("status", "log", "diff", "show", "branch")


class GeminiJudge(Judge):
    def __init__(self, call: Call) -> None:
        self._call = call
        self._rules = GeminiRules(call)
        self.can_ask = self._rules.interactive

    def unreadable_paths(self) -> list[str]:
        root = resolved(self._call.project)
        try:
            ignored = denied_by_ignore_file(root, read_text(f"{root}/.geminiignore"))
        except (OSError, FileProblem):
            ignored = []
        return ignored + self._rules.unreadable

    def verdict(self, text: str, script: Script, steps: list[Step]) -> Verdict:
        if restricted := self.restriction(text, script, steps):
            return restricted
        if not self._rules.readable:
            return ASK
        if self._runs(script, steps):
            return ASK if runs_edited_build(steps, self._call) else ALLOW
        if self._rules.mode == "plan":
            return DENY
        if len(steps) == 1 and not script.constructs and self._rules.interactive and self._read_only(steps[0]):
            return READ_ONLY
        return PROMPT

    def restriction(self, text: str, script: Script, steps: list[Step]) -> Verdict | None:
        found = [self._rules.deciding(part) for part in _parts(script, steps) or [text]]
        for step in steps:  # a pattern for one command also holds behind `sudo`, `env` and `bash -c`
            for argv in started(step):
                spelled = argv[shell_script(argv)] if shell_script(argv) else " ".join(argv)
                found += [policy for policy in [self._rules.deciding(spelled)] if policy and policy.pattern]
        decisions = {policy.decision for policy in found if policy and not policy.own}
        if "deny" in decisions or ("ask_user" in decisions and not self._rules.interactive):
            return DENY
        return ASK if "ask_user" in decisions else None

    def slips_through(self, typed: Parsed, inner: list[Parsed]) -> bool:
        _, script, steps = typed
        policies = [self._rules.deciding(part) for part in _parts(script, steps)]
        if not any(policy and policy.own and policy.decision == "allow" for policy in policies):
            return False
        return not all(self._read_only(step) for _, _, inner_steps in inner for step in inner_steps)

    def carry(self, verdict: Verdict, rewritten: str, protected: bool) -> Decision | None:
        if verdict == DENY:
            return None
        if verdict == ASK:
            return "ask" if protected and self._rules.interactive else None
        script = parse(rewritten)
        steps = follow(script, self._call.cwd, self._call.env)
        restricted = self.restriction(rewritten, script, steps)
        runs = not restricted and self._runs(script, steps)
        if protected:
            widened = runs and verdict == PROMPT
            if self._rules.interactive:
                refused = restricted == DENY or (self._rules.mode == "plan" and not runs)
                return "ask" if widened or refused else ""
            return None if widened else ""
        if restricted or self._rules.mode == "plan":
            return None
        if verdict == READ_ONLY and not runs:  # with no client and no policy of ours, there is no verdict to keep
            return None if self._rules.client_seen or any(policy.own for policy in self._rules.policies) else ""
        return "" if runs == (verdict != PROMPT) else None

    def _runs(self, script: Script, steps: list[Step]) -> bool:
        """Whether the mode or the policies let it run unprompted."""
        if self._rules.mode == "yolo":
            return True
        policies = [self._rules.deciding(part) for part in _parts(script, steps)]
        if policies and policies[0] and policies[0].pattern is None and is_dangerous(steps):
            return False
        if any(policy and policy.own for policy in policies) and any(step.command.redirects for step in steps):
            return False
        return bool(policies) and all(policy and policy.decision == "allow" for policy in policies)

    def _read_only(self, step: Step) -> bool:
        """Gemini has no such rule for a chain, or for a command with a prefix."""
        command, argv = step.command, step.argv
        if command.assignments or step.prefixes or not argv or not self._within(step, "."):
            return False
        if command.redirects or any(word.value is None or _is_pattern(word) for word in step.words):
            return False
        if is_dangerous([step]):
            return False
        if argv[0] == "git":
            return next((word for word in argv[1:] if word != "--no-pager"), "") in _GIT_READERS
        if argv[:2] == ["sed", "-n"] and len(argv) == 4 and re.fullmatch(r"(\d+,)?\d+p", argv[2]):
            return self._within(step, argv[3])
        named = [word.partition("=")[2] if word.startswith("-") else word for word in argv[1:]]
        return argv[0] in _READERS and all(self._within(step, name) for name in named)

    def _within(self, step: Step, name: str) -> bool:
        if step.cwd is None or name.startswith("~") or "$" in name or "\0" in name:
            return False
        return inside(resolved(os.path.join(step.cwd, name)), resolved(self._call.project))


def _is_pattern(word: Word) -> bool:
    return word.expands and not word.text.startswith("~")


def _parts(script: Script, steps: list[Step]) -> list[str]:
    return [to_text(script.source[step.command.start : step.words[-1].end]) for step in steps if step.words]

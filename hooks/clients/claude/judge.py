"""What Claude Code would do with a command, as far as that can be known from outside."""

from __future__ import annotations

import re

from rtk.core.shell.flow import follow
from rtk.core.shell.syntax import parse
from rtk.core.shell.words import is_plain
from rtk.hooks.clients.claude.places import EDITORS, READERS, Places, operands_of
from rtk.hooks.clients.claude.programs import FIND_PROMPTING
from rtk.hooks.clients.claude.read_only import reading
from rtk.hooks.clients.claude.rules import ClaudeRules
from rtk.hooks.clients.claude.spelling import (
    has_comment,
    has_expansion,
    heredoc_messages,
    is_alarming,
    prefix_of,
    spellings_of,
)
from rtk.hooks.clients.claude.worktree import may_leave, worktrees
from rtk.hooks.permissions.verdict import ALLOW, ASK, DENY, PROMPT, READ_ONLY, UNSURE, Judge, worst

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.core.shell.model import Redirect, Script
    from rtk.core.shell.words import Word
    from rtk.hooks.call import Call
    from rtk.hooks.permissions.verdict import Decision, Verdict

_HARMLESS_VARIABLES = frozenset(
    "CI NODE_ENV RUST_BACKTRACE RUST_LOG GOOS GOARCH CGO_ENABLED LANG LC_ALL TZ NO_COLOR FORCE_COLOR "
    "PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE".split()
)
_HIDING_PREFIXES = frozenset({"env", "exec", "builtin", "noglob", "nocorrect"})  # no allow rule sees past these
_PLAIN_PREFIX = r"|command|timeout \d+(\.\d+)?[smh]?"


class ClaudeJudge(Judge):
    def __init__(self, call: Call) -> None:
        self._call = call
        self._mode = call.mode or "default"
        self._rules = ClaudeRules(call)
        self._places = Places(call, self._rules)
        self._runs_anything = self._mode == "bypassPermissions" or self._rules.allows_everything
        self.can_ask = self._mode != "dontAsk"
        self._worktrees = worktrees(call)

    def unreadable_paths(self) -> list[str]:
        return self._rules.path_patterns("deny", "Read") + self._rules.unreadable_in_sandbox

    def must_see(self, step: Step) -> bool:
        return may_leave(step, self._worktrees)

    def relies_on_text(self, step: Step) -> str:
        if self._named_by("hooked", [step]):
            return "a hook of the user's names it"
        if not self._call.model:  # the versions that are known to do the following name one
            return ""
        if step.name in ("cat", "head", "sed"):
            return "the client counts the file as read"
        if step.shell_word and step.shell_word.value in ("grep", "find"):
            return "the client has its own"
        return ""

    def verdict(self, text: str, script: Script, steps: list[Step]) -> Verdict:
        if restricted := self.restriction(text, script, steps):
            return restricted
        if not self._rules.readable or script.problem:
            return ASK
        if self._named_by("unsandboxed", steps):
            return UNSURE  # behind `rtk` it would run inside the sandbox
        if re.search(r"[\x00-\x08\x0b-\x1f\x7f]", text):  # refused before any rule is read
            return UNSURE
        if self._runs_anything:
            unknown_removal = any(step.name in ("rm", "rmdir") and not self._places.all_known(step) for step in steps)
            protected = any(step.name in EDITORS and self._places.is_protected(step, step.words[1:]) for step in steps)
            return UNSURE if unknown_removal or (protected and self._mode != "bypassPermissions") else ALLOW
        if is_alarming(text, steps):
            return PROMPT
        if messages := [(word.start, word.end, "message") for step in steps for word in heredoc_messages(step)]:
            text = script.edited(messages)
            script = parse(text)
            steps = follow(script, self._call.cwd, self._call.env)
        verdict = self._by_parts(text, script, steps)
        return UNSURE if verdict == PROMPT and self._named_by("doubtful", steps) else verdict

    def _named_by(self, kind: str, steps: list[Step]) -> bool:
        return self._rules.has(kind) and any(self._rules.names_command(kind, spellings_of(step)) for step in steps)

    def restriction(self, text: str, script: Script, steps: list[Step]) -> Verdict | None:
        for kind, verdict in (("deny", DENY), ("ask", ASK)):
            if self._rules.has(kind):
                spellings = {text.strip()}.union(*map(spellings_of, steps))
                if self._rules.names_command(kind, spellings):
                    return verdict
                if script.problem and kind == "deny":
                    return ASK
            if kind == "deny" and any(map(self._places.touches_denied_path, steps)):
                return DENY
        return ASK if any(map(self._places.removes_much, steps)) else None

    def carry(self, verdict: Verdict, rewritten: str, protected: bool) -> Decision | None:
        if verdict == DENY:
            return None
        if verdict == ASK:
            return self._prompt_if(protected)
        wrapped = self._rtk_forms(rewritten)
        if not protected and any(self._rules.names_command(kind, wrapped) for kind in ("ask", "deny")):
            return None
        if verdict in (ALLOW, READ_ONLY) and self._mode != "plan":
            return "allow"
        if verdict in (ALLOW, READ_ONLY) or self._runs_anything:
            return "" if protected else None
        granting = ("allow",) if self._mode == "auto" else ("allow", "doubtful")
        if any(self._rules.names_command(kind, wrapped) for kind in granting):
            return self._prompt_if(protected)  # a rule for rtk would let through what the user never allowed
        prompts_either_way = verdict == PROMPT and self._mode in ("default", "acceptEdits", "plan")
        return "" if protected or prompts_either_way else None

    def _prompt_if(self, protected: bool) -> Decision | None:
        return "ask" if protected and self.can_ask else None

    def _rtk_forms(self, rewritten: str) -> set[str]:
        """How the rtk forms in the new command look to a rule."""
        if not self._rules.may_name_rtk:
            return set()
        steps = follow(parse(rewritten), self._call.cwd, self._call.env)
        return {text for step in steps if step.name == "rtk" for text in spellings_of(step)}

    def _by_parts(self, text: str, script: Script, steps: list[Step]) -> Verdict:
        parts = [self._part(step) for step in steps]
        verdict = worst(*parts)
        moves = [
            step for step in steps if step.name == "cd" and step.cwd not in self._places.paths(step, step.words[1:])
        ]
        if len(moves) > 1 or (moves and any(step.name == "git" for step in steps)):
            return PROMPT
        if moves and any(step.name in EDITORS for step in steps):
            return PROMPT
        if script.constructs & {"subshell", "group", "background", "branch", "function", "test"}:
            return PROMPT
        if script.constructs & {"loop", "substitution"} or any(step.command.has_heredoc for step in steps):
            return PROMPT if verdict == READ_ONLY else worst(verdict, UNSURE)
        bare = text.strip()
        if verdict == READ_ONLY and (
            script.constructs or "\n" in text or "|&" in text or bare.endswith(";") or has_comment(script)
        ):
            return PROMPT
        return worst(verdict, UNSURE) if "\n#" in bare and not has_comment(script) else verdict

    def _part(self, step: Step) -> Verdict:
        if not step.argv:
            return UNSURE if "loop" in step.command.within else PROMPT
        by_rule = self._by_rule(step)
        form, files = (READ_ONLY, step.words[1:]) if step.name == "cd" else reading(step.words)
        if step.name == "cd" and len(files) != 1:
            return PROMPT
        if step.name in EDITORS or (step.name == "sed" and form != READ_ONLY):
            verdict = self._editing(step, by_rule)
        elif by_rule:
            verdict = self._allowed_part(step, form, files)
        elif step.command.assignments or set(step.prefixes) - {"timeout", "command"} or has_expansion(step):
            return PROMPT
        elif not re.fullmatch(_PLAIN_PREFIX, prefix_of(step)):
            verdict = worst(form, UNSURE)
        else:
            names_home = any(word.text[0] == "~" for word in files)
            verdict = PROMPT if names_home else worst(form, self._places.verdict(step, files))
        return worst(verdict, *(self._redirect(step, redirect) for redirect in step.command.redirects))

    def _allowed_part(self, step: Step, form: Verdict, files: list[Word]) -> Verdict:
        """A rule does not cover a reader's files outside the project, nor the actions of `find`."""
        if step.name == "find" and (FIND_PROMPTING.intersection(step.argv) or not step.literal):
            return PROMPT
        verdict = UNSURE if has_expansion(step) else ALLOW
        if not (step.name in READERS or step.name == "cd" or step.argv[:2] == ["git", "diff"]):
            return verdict
        if form == READ_ONLY:
            return worst(verdict, self._places.verdict(step, files))
        path_in_option = any(re.match(r"-(f|-file|-exclude-from).*/", word) for word in step.argv)
        reaches_out = (
            path_in_option or self._places.verdict(step, operands_of(step)) != READ_ONLY
        )  # an operand may be a pattern
        return UNSURE if reaches_out else verdict

    def _by_rule(self, step: Step) -> bool:
        if not self._rules.has("allow"):
            return False
        command = step.command
        spellings = {" ".join(word.text for word in command.assignments + command.words)}
        harmless = _HARMLESS_VARIABLES.issuperset(word.text.partition("=")[0] for word in command.assignments)
        harmless = harmless and all(is_plain(word.text) for word in command.assignments)
        if harmless and not _HIDING_PREFIXES.intersection(step.prefixes) and not re.search("/|time -", prefix_of(step)):
            spellings.add(" ".join(word.text for word in step.words))
        if command.redirects and (last := command.redirects[-1].target):
            tail = "".join(f" 2{each.operator}{each.target.text}" for each in command.redirects if each.target)
            spellings |= {text + tail for text in spellings} if last.start > command.start else set()
        return self._rules.names_command("allow", spellings)

    def _redirect(self, step: Step, redirect: Redirect) -> Verdict:
        if redirect.harmless:
            target = redirect.target.best if redirect.target else "-"
            usual = redirect.descriptor in ("0", "1", "2") and target in ("1", "2", "/dev/null")
            return READ_ONLY if usual and redirect.operator in ("<", ">", ">>", ">&") else UNSURE
        if redirect.operator == "<" and redirect.target:
            return self._places.verdict(step, [redirect.target])
        return UNSURE if self._mode == "acceptEdits" or self._rules.has("allow", "Edit") else PROMPT

    def _editing(self, step: Step, by_rule: bool) -> Verdict:
        if step.name == "sed":
            return UNSURE if by_rule or self._mode == "acceptEdits" or "-i" not in step.argv else PROMPT
        operands = operands_of(step)
        by_mode = self._mode == "acceptEdits" and step.name != "mv" and len(step.command.words) == len(step.words)
        if not (by_rule or (by_mode and not step.command.assignments)) or not step.literal:
            return PROMPT
        if (step.name in ("cp", "mv") and len(operands) < len(step.words) - 1) or self._places.is_protected(
            step, operands
        ):
            return PROMPT
        return worst(ALLOW, self._places.verdict(step, operands, readable_suffices=False))

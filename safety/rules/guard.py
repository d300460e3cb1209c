"""Applies the rules to a command that is about to run: refuse it, warn, save first, or rewrite it."""

from __future__ import annotations

import os

from rtk.core import current_call
from rtk.core.clients import running
from rtk.core.config import Config
from rtk.core.discovery import Discovery
from rtk.core.handover import become, end, say
from rtk.core.paths import own_executable, which, working_dir
from rtk.core.shell.invocations import Invocation
from rtk.core.shell.launchers import shell_script
from rtk.core.shell.words import join
from rtk.safety.rules.rule_set import SAVING, RuleSet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn

    from rtk.safety.rules.file import Action
    from rtk.safety.rules.rule_set import Match, Rule

REFUSED = 2
_ORDER: tuple[Action, ...] = ("block", "suggest_tool", "ask", "warn", "rewrite", "trash", "snapshot")


class Guard:
    """added: rule files from `--rules-add`.
    applied: the rewrite rules that produced this command, so that none is applied twice.
    as_function: a shell function calls it. Git's stash is then left alone, unless `stash_entries` or the config asks.
    """

    def __init__(
        self,
        added: Sequence[str] = (),
        applied: Sequence[str] = (),
        as_function: bool = False,
        stash_entries: bool = False,
    ) -> None:
        self.cwd = working_dir()
        self.config = Config(self.cwd)
        self.discovery = Discovery(self.cwd, os.environ, self.config, added)
        self.rules = RuleSet(self.discovery.rules(), self.config)
        self.as_function = as_function
        self.stash_entries = stash_entries or not as_function or self.config.flag("safety.stash_entries")
        self._added, self._applied = added, list(applied)

    @property
    def runner(self) -> list[str]:
        """The `rtk run` that carries these settings to a command further in."""
        added = [word for path in self._added for word in ("--rules-add", os.path.abspath(path))]
        applied = [f"--applied={name}" for name in self._applied]
        flags = ["--function", *["--stash-entries"] * self.stash_entries] if self.as_function else []
        if call_id := current_call.given_id():
            flags.append(f"--call={call_id}")
        return [own_executable(), "run", *added, *applied, *flags]

    def check(self, argv: list[str], actions_off: Sequence[Action] = ()) -> list[str]:
        """The words to run next, unless a rule has dealt with the command, in which case this does not return."""
        invocation = Invocation(argv, self.cwd, os.environ)
        for notice in self.rules.notices(invocation):
            say(notice)
        for match in sorted(self.rules.matching(invocation), key=lambda match: _ORDER.index(match.rule.action)):
            if match.rule.action in actions_off or self._is_dealt_with(match.rule) or not _holds(match):
                continue
            if match.rule.action in SAVING:
                self._save(self._reach_inside(invocation), match.rule)
            self._act(match)
        return self._reach_inside(invocation)

    def _is_dealt_with(self, rule: Rule) -> bool:
        if rule.action == "suggest_tool":  # only the whole line shows a pipe, so it is judged there if it can be
            return rule.when == "always"
        if rule.changes_stash and not self.stash_entries:
            return True
        return rule.action == "rewrite" and rule.name in self._applied

    def _save(self, argv: list[str], rule: Rule) -> NoReturn:
        from rtk.safety.save.savers import run_saved

        run_saved(argv, rule, self)

    def _act(self, match: Match) -> None:
        from rtk.core import ledger

        rule = match.rule
        if rule.action == "ask" and running():
            return  # the hook has asked the user through the client
        ledger.add("rule", rule.name, self.cwd)
        if rule.action == "rewrite":
            self._rewrite(match)
        say(rule.explanation(running()))
        if rule.action != "warn" and not (rule.action == "ask" and _confirmed()):
            end(REFUSED)

    def _rewrite(self, match: Match) -> NoReturn:
        from rtk.safety.rules.rewrite import replacement

        rule, text = match.rule, replacement(match)
        say(rule.message or f"the rule {rule.name} runs this instead: {text}")
        if rule.changes_stash:
            import shlex

            self._save(shlex.split(text), rule)
        self._applied.append(rule.name)
        become([shell(), "-c", self._guarded(text)])

    def _mentions_a_program(self, words: Sequence[str]) -> bool:
        """A cheap test that spares most scripts the parser."""
        return any(program in word for word in words for program in self.rules.programs)

    def _guarded(self, script: str) -> str:
        if not self._mentions_a_program([script]):
            return script
        from rtk.safety.rules.survey import guarded

        return guarded(script, self.rules, self.cwd, os.environ, join([*self.runner, "--"]))

    def _reach_inside(self, invocation: Invocation) -> list[str]:
        """Put `rtk run` before the commands that a launcher, `find` or a shell will start, where a rule needs it."""
        argv = invocation.argv
        if not self._mentions_a_program(argv[1:]):
            return argv
        if at := shell_script(argv):
            return [*argv[:at], self._guarded(argv[at]), *argv[at + 1 :]]
        for child in reversed(list(invocation.children(self.rules.prefixes))):
            if child.start and any(map(self._falls_under_a_rule, child.walk(self.rules.prefixes))):
                argv = [*argv[: child.start], *self.runner, "--", *argv[child.start :]]
        return argv

    def _falls_under_a_rule(self, invocation: Invocation) -> bool:
        acting = any(match.rule.action != "suggest_tool" for match in self.rules.matching(invocation))
        return invocation.reachable and (acting or bool(self.rules.notices(invocation)))


def _holds(match: Match) -> bool:
    if match.rule.when == "always":
        return True
    from rtk.safety.rules.conditions import holds

    return holds(match.rule, match.words.argv)


def shell() -> str:
    return "bash" if which("bash", os.environ.get("PATH", "")) else "/bin/sh"


def _confirmed() -> bool:
    if not os.isatty(0):
        say("this needs approval, and there is no terminal to ask on")
        return False
    os.write(2, b"Run it? [y/N] ")
    return os.read(0, 100).strip().lower() in (b"y", b"yes")

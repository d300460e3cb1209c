"""Applies the rules to a command that is about to run: refuse it, warn, save first, or rewrite it."""

from __future__ import annotations

import os

from rtk.core.config import Config
from rtk.core.discovery import Discovery
from rtk.core.handover import become, end, say
from rtk.core.paths import own_executable, working_dir
from rtk.core.shell.launchers import basename, find_commands, past_prefix, shell_script
from rtk.core.shell.words import join
from rtk.safety.rules import RuleSet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn

    from rtk.safety.rules import Match

REFUSED = 2
_ORDER = ("block", "suggest_tool", "ask", "warn", "rewrite", "trash", "snapshot")


def client() -> str:
    if os.environ.get("GEMINI_CLI"):
        return "gemini"
    return "claude" if os.environ.get("CLAUDECODE") else ""


class Guard:
    """`applied` names the rewrite rules that produced this command, so that none is applied twice."""

    def __init__(self, added: Sequence[str] = (), applied: Sequence[str] = (), as_function: bool = False) -> None:
        self.cwd = working_dir()
        self.config = Config(self.cwd)
        self.discovery = Discovery(self.cwd, os.environ, self.config, added)
        self.rules = RuleSet(self.discovery.rules(), self.config)
        self._added, self._applied, self._as_function = added, list(applied), as_function
        self.stash_entries = not as_function or self.config.flag("safety.stash_entries")

    @property
    def runner(self) -> list[str]:
        options = [word for path in self._added for word in ("--rules-add", os.path.abspath(path))]
        options += ["--function"] * self._as_function
        return [own_executable(), "run", *options, *(f"--applied={name}" for name in self._applied)]

    def check(self, argv: list[str], actions_off: tuple[str, ...] = ()) -> list[str]:
        """The words to run next, unless a rule has dealt with the command, in which case this does not return."""
        for notice in self.rules.notices(argv, self.cwd):
            say(notice)
        matches = self.rules.matching(argv, self.cwd, os.environ)
        saving: Match | None = None
        for match in sorted(matches, key=lambda match: _ORDER.index(match.rule.action)):
            if match.rule.action in actions_off or self._is_dealt_with(match) or not self._holds(match):
                continue
            if match.rule.action in ("trash", "snapshot"):
                saving = match
                break
            self._act(match)
        argv = self._reach_inside(argv)
        if saving:
            from rtk.bin.saving import run_saved

            run_saved(argv, saving.rule, self.runner, self.cwd, self.config)
        return argv

    def _is_dealt_with(self, match: Match) -> bool:
        """Only the whole line shows a pipe, so a suggestion is judged there unless it has a condition."""
        rule = match.rule
        if rule.action == "suggest_tool":
            return rule.when == "always"
        if rule.when == "stash_applies_cleanly" and rule.found.scope == "built-in" and not self.stash_entries:
            return True
        return rule.action == "rewrite" and rule.name in self._applied

    def _holds(self, match: Match) -> bool:
        if match.rule.when == "always":
            return True
        from rtk.safety.conditions import holds

        return holds(match.rule, match.words.argv)

    def _act(self, match: Match) -> None:
        from rtk.core import ledger

        rule = match.rule
        if rule.action == "ask" and client():
            return  # the hook has asked the user through the client
        ledger.add("rule", rule.name, self.cwd)
        if rule.action == "rewrite":
            self._rewrite(match)
        say(rule.explanation(client()))
        if rule.action != "warn" and not (rule.action == "ask" and _confirmed()):
            end(REFUSED)

    def _rewrite(self, match: Match) -> NoReturn:
        from rtk.safety.redirect import redirected

        rule, text = match.rule, redirected(match)
        say(rule.message or f"the rule {rule.name} runs this instead: {text}")
        if rule.when == "stash_applies_cleanly" and rule.found.scope == "built-in":
            import shlex

            from rtk.bin.saving import run_saved

            run_saved(shlex.split(text), rule, self.runner, self.cwd, self.config)
        self._applied.append(rule.name)
        become([shell(), "-c", self._guarded(text)])

    def _guarded(self, script: str) -> str:
        if not any(program in script for program in self.rules.programs):
            return script
        from rtk.safety.survey import guarded

        return guarded(script, self.rules, self.cwd, os.environ, join([*self.runner, "--"]))

    def _reach_inside(self, argv: list[str]) -> list[str]:
        """Put `rtk run` before the commands that `xargs`, `find` or a shell will start."""
        if at := shell_script(argv):
            return [*argv[:at], self._guarded(argv[at]), *argv[at + 1 :]]
        starts = [start for start, _ in find_commands(argv)]
        if basename(argv[0]) not in ("sudo", "doas") and (count := past_prefix(argv)):
            starts.append(count)
        for start in reversed(starts):
            if any(program in word for word in argv[start:] for program in self.rules.programs):
                argv = [*argv[:start], *self.runner, "--", *argv[start:]]
        return argv


def shell() -> str:
    from rtk.core.paths import which

    return "bash" if which("bash", os.environ.get("PATH", "")) else "/bin/sh"


def _confirmed() -> bool:
    if not os.isatty(0):
        say("this needs approval, and there is no terminal to ask on")
        return False
    os.write(2, b"Run it? [y/N] ")
    return os.read(0, 100).strip().lower() in (b"y", b"yes")

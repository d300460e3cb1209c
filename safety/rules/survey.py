"""Before anything runs: which commands of a script fall under a rule, also behind launchers and in `sh -c`."""

from __future__ import annotations

from rtk.core.shell.flow import follow
from rtk.core.shell.invocations import Invocation
from rtk.core.shell.rtk_forms import inside_rtk
from rtk.core.shell.syntax import parse
from rtk.core.shell.words import quote
from rtk.safety.rules.rule_set import RUN_TIME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from rtk.core.shell.flow import Step
    from rtk.safety.rules.file import Action
    from rtk.safety.rules.rule_set import Match, RuleSet

_IN_THE_SHELL = frozenset(
    ". source cd pushd popd export unset set shopt alias declare local read trap ulimit umask exit return wait "
    "builtin".split()
)


class Findings:
    """The rules that one command falls under. `unreachable` are those that rtk cannot carry out, as behind sudo."""

    def __init__(self, rules: RuleSet, step: Step, env: Mapping[str, str]) -> None:
        self.matches: list[Match] = []
        self.unreachable: list[Match] = []
        self.notices: list[str] = []
        if not step.argv or step.redefined:
            return
        lone = _alone(step) and not step.command.within & {"pipe", "substitution", "loop", "function"}
        in_the_shell = step.argv[0] in _IN_THE_SHELL  # behind `rtk run` it would lose its effect
        for invocation in Invocation.of(step, env).walk(rules.prefixes):
            found = self.matches if invocation.reachable and not in_the_shell else self.unreachable
            suggests = lone and invocation.depth == 0
            found += [match for match in rules.matching(invocation) if suggests or match.rule.action != "suggest_tool"]
            self.notices += rules.notices(invocation)
        named = {match.rule for match in self.matches}  # `sudo rm` matches its rule both as sudo and as rm
        self.unreachable = [
            match for match in self.unreachable if match.rule.action != "ask" or match.rule not in named
        ]

    def with_action(self, *actions: Action) -> list[Match]:
        """Certain matches, wherever they are."""
        return [match for match in self.matches + self.unreachable if match.certain and match.rule.action in actions]

    def unreachable_warnings(self, client: str) -> list[str]:
        """These have to be given beforehand, if at all."""
        warnings = [match for match in self.unreachable if match.rule.action == "warn" and is_unconditional(match)]
        return [match.rule.explanation(client) for match in warnings]

    @property
    def needs_run(self) -> bool:
        """Whether something is left to decide or to do when the command runs."""
        return any(
            match.rule.action in RUN_TIME or (match.rule.action != "ask" and not is_unconditional(match))
            for match in self.matches
        )


def is_unconditional(match: Match) -> bool:
    return match.certain and match.rule.when == "always"


def _alone(step: Step) -> bool:
    return not step.diverted and all(
        redirect.descriptor == "2" and redirect.harmless for redirect in step.command.redirects
    )


def guard_eval(step: Step, rules: RuleSet, env: Mapping[str, str], runner: str) -> tuple[int, int, str] | None:
    """`eval` must stay in the agent's shell, so its literal text is guarded in place."""
    if step.argv[:1] != ["eval"] or len(step.argv) < 2 or not step.literal:
        return None
    text = " ".join(step.argv[1:])
    changed = guarded(text, rules, step.cwd, env, runner)
    return None if changed == text else (step.words[1].start, step.words[-1].end, quote(changed))


def guarded(text: str, rules: RuleSet, cwd: str | None, env: Mapping[str, str], runner: str) -> str:
    """The script with `runner` before each command that a rule has to see."""
    script = parse(text)
    edits = []
    for step in follow(script, cwd, env):
        findings = Findings(rules, step, env)
        if edit := guard_eval(step, rules, env, runner):
            edits.append(edit)
        elif any(match.rule.action != "suggest_tool" for match in findings.matches) and inside_rtk(step.argv) is None:
            edits.append((step.words[0].start, step.words[0].start, f"{runner} "))
    return script.edited(edits)

"""The commands that stand inside typed rtk forms."""

from __future__ import annotations

from rtk.core.shell.flow import follow
from rtk.core.shell.invocations import Invocation
from rtk.core.shell.launchers import find_commands, layers, shell_script
from rtk.core.shell.rtk_forms import inside_rtk, own_words
from rtk.core.shell.syntax import parse
from rtk.core.shell.words import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from rtk.core.shell.flow import Step
    from rtk.core.shell.launchers import Kind
    from rtk.hooks.permissions.verdict import Parsed

_MOST_NESTING = 8


def started(step: Step, stop: Sequence[Kind] = ("environment", "package")) -> list[list[str]]:
    """The command, then what each of its launchers and `find -exec` starts. No client looks behind `uv run`."""
    commands = list(layers([word.best for word in step.command.words], stop=stop)) if step.command.words else []
    return commands + [argv[start:end] for argv in commands for start, end in find_commands(argv)]


def unwrapped(steps: list[Step], env: Mapping[str, str], depth: int = 0, in_rtk: bool = False) -> list[Parsed]:
    """Also those in an rtk form within `sh -c`, and the reverse. One that is nested too deep has a `problem`."""
    found = []
    for step in steps:
        for argv in started(step, stop=()):
            inner = inside_rtk(argv)
            if not (inner or shell_script(argv)):
                continue
            text = _text_of(inner or argv, step)
            script = parse(text)
            if depth == _MOST_NESTING:
                script.problem, script.commands = "nested too deep", []
            inner_steps = follow(script, step.cwd, env)
            if inner or in_rtk:
                found.append((text, script, inner_steps))
            found += unwrapped(inner_steps, env, depth + 1, bool(inner) or in_rtk)
    return found


def _text_of(argv: list[str], step: Step) -> str:
    """The script of a shell, or else the words, with those that expand spelled as in the step."""
    if at := shell_script(argv):
        return argv[at]
    spelled = {word.best: word.text for word in step.command.words if word.literal is None}
    return " ".join(spelled.get(word) or quote(word) for word in argv)


def own_commands(steps: list[Step]) -> list[list[str]]:
    """The words after `rtk` of each management command, however deep it stands."""
    invocations = (each for step in steps if step.argv for each in Invocation.of(step, {}).walk())
    return [own_words(each.argv) or [] for each in invocations if inside_rtk(each.argv) == [] and own_words(each.argv)]

"""Copies of what checks write into a pipe.

The call's shell text wraps its checks in functions. They write `ID.N.out` and `ID.N.status` beside the call's record,
where the hook after the call reads them.
"""

from __future__ import annotations

import os
import sys

from rtk.core.files import read_left_file
from rtk.core.shell.flow import is_activation
from rtk.core.shell.words import is_plain, known_start, quote
from rtk.hooks.prelude.text import filled
from rtk.hooks.turns.pipes import relay

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.calls import OpenCall
    from rtk.core.shell.flow import Step
    from rtk.core.shell.words import Word


class Copy:
    """`status` is None if the tool was not seen to end. `partial`: the reader left early, or there was too much."""

    def __init__(self, step: Step, output: str, status: int | None, partial: bool) -> None:
        self.step, self.output, self.status, self.partial = step, output, status, partial


def _words(step: Step) -> list[Word]:
    """From the word that the shell looks up."""
    words = step.command.words
    return words[1:] if words[0].text == "time" else words


def shell_text(steps: list[Step], checks: list[Step]) -> str:
    by_name: dict[str, list[str]] = {}
    for step in checks:
        name = _words(step)[0].text
        if (pattern := _arguments(step, steps, checks)) and _can_wrap(name, steps):
            case = f'{pattern}) _rtk_copy {steps.index(step)} {name} "$@"; return;;'
            by_name.setdefault(name, []).append(case)
    if not by_name:
        return ""
    text = filled("turns/pipes/copy.sh", python=quote(sys.executable), relay=quote(relay.__file__))
    for number, (name, cases) in enumerate(by_name.items()):
        exists = _existence_test(name, next(step for step in checks if _words(step)[0].text == name), steps)
        text += filled("turns/pipes/wrapper.sh", number=str(number), name=name, cases=" ".join(cases), exists=exists)
    return text


def _arguments(step: Step, steps: list[Step], checks: list[Step]) -> str:
    """A pattern for `$*`, if one can tell this use of the program from the others. Some clients read from a pipe."""
    text, is_whole = known_start(_words(step)[1:])
    for other in steps:
        if other.argv and other not in checks and _words(other)[0].text == _words(step)[0].text:
            its_text, its_whole = known_start(_words(other)[1:])
            may_be_same = (its_text.startswith(text) and not is_whole) or (text.startswith(its_text) and not its_whole)
            if (may_be_same or text == its_text) and ("pipe" in other.command.within or not other.command.redirected):
                return ""
    return quote(text) + ("" if is_whole else "*")


def _can_wrap(name: str, steps: list[Step]) -> bool:
    """Not where the line would see the function, or trace it."""
    if not is_plain(name) or name[0] in "-=%" or name in ("command", "builtin", "exec", "noglob"):
        return False
    for step in steps:
        if (
            step.name in ("type", "which", "command", "whence", "where", "hash", "declare", "typeset")
            and name in step.argv
        ):
            return False
        if step.name in ("set", "setopt") and any(_traces(word) for word in step.argv[1:]):
            return False
    return True


def _traces(option: str) -> bool:
    return option in ("xtrace", "verbose") or (option[:1] == "-" and ("x" in option or "v" in option))


def _existence_test(name: str, step: Step, steps: list[Step]) -> str:
    """Inside a function, the shell would word its "command not found" differently."""
    if "/" in name:
        path = quote(os.path.join(step.cwd or "", name))
        return f'[ -z "${{_rtk_posix-}}" ] && [ -x {path} ]'  # in POSIX mode, no function can have such a name
    scripts = [each for each in steps[: steps.index(step)] if is_activation(each.argv) and each.literal]
    if not scripts and ("PATH" in step.variables or step.unsure):
        return ":"
    programs = [os.path.join(each.cwd or "", os.path.dirname(each.argv[1]), name) for each in scripts]
    return "".join(f"[ -x {quote(program)} ] || " for program in programs) + f"command -v {name}"


def read(opened: OpenCall, steps: list[Step], checks: list[Step]) -> list[Copy]:
    found = []
    for step in checks:
        number = steps.index(step)
        lines = _text(opened.own_file(f"{number}.status")).split()
        if not lines:
            continue
        statuses = [int(line) for line in lines if line.isdecimal()]  # several after a loop
        status = next((each for each in statuses if each), 0) if statuses else None
        found.append(Copy(step, _text(opened.own_file(f"{number}.out")), status, "partial" in lines))
    return found


def _text(path: str | None) -> str:
    return read_left_file(path, relay.MOST_BYTES).decode("utf-8", "replace") if path else ""

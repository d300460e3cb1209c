"""Whether a pipeline may mask some of what a check printed. The model must then not learn it from rtk."""

from __future__ import annotations

import re

from rtk.core.programs import program
from rtk.core.shell.options import NUMBER, Options
from rtk.filters.whole.programs import passes_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step

_PICKING_OPTIONS = f"-e -E -F -P -i -w -x -a -n -c -m -A -B -C --regexp --line-buffered --color {NUMBER}"


def may_mask(steps: list[Step], check: Step) -> bool:
    """True unless every later stage is known only to shorten the output or to pick its lines."""
    return not all(map(_only_shortens, later_stages(steps, check)))


def later_stages(steps: list[Step], check: Step) -> list[Step]:
    """With all that stands in them, as in `| while read line; do ...; done`, and those after an enclosing group."""
    later = [step for step in steps[steps.index(check) + 1 :] if "substitution" not in step.command.within]
    if check.command.within != {"pipe"}:
        return [step for step in later if step.command.joiner == "|" or step.command.within > {"pipe"}]
    stages = []
    for step in later:
        if step.command.joiner != "|" and not step.command.within > {"pipe"}:
            break
        stages.append(step)
    return stages


def _only_shortens(step: Step) -> bool:
    if step.redefined or not step.argv or "/" in step.argv[0].removeprefix("/usr").removeprefix("/bin/"):
        return False
    args = step.argv[1:]
    if program(step.name).has("searches"):
        options = Options(args, f"-e --regexp -m -A -B -C {NUMBER}")
        return not options.unknown(_PICKING_OPTIONS) and "(?!" not in " ".join(args)
    if step.name in ("sed", "gsed") and any(re.search(r"/d\s*(?:;|$)", word) for word in args):
        return False
    return program(step.name).has("keeps_text") or (step.literal and passes_lines(step.name, args))


def bare_name(name: str) -> str:
    """A test's name without its parameters, which may hold any value."""
    return re.split(r"[\[(]|(?<=\w)/(?!.*::)", name)[0].strip()

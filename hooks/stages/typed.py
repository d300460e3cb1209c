"""A wrapper that the agent typed gives the bare output to a file or a pipe, so that a saved patch still applies."""

from __future__ import annotations

from rtk.core.exclusions import wants_raw
from rtk.core.shell.rtk_forms import RAW, inside_rtk, own_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.hooks.draft import Draft

FUNCTION = """
case $_rtk_script in *"rtk "*[\\>\\|]* | *[\\>\\(\\`]*"rtk "*)
  if [ -z "${_rtk_streams-}" ] && [ -f /dev/fd/1 ]; then exec 9>&1 8>&2; _rtk_streams=1; fi
  typeset -f rtk >/dev/null 2>&1 ||
    function rtk { if [ /dev/fd/1 -ef /dev/fd/9 ]; then command rtk "$@"; else command rtk --bare "$@"; fi; };;
esac"""
"""For the prelude. A program that the agent starts inherits no function, and still reads condensed output.

Descriptor 9 remembers where the model reads, but only if that is a file: a server that inherited a pipe would hold the
call open. Without it, all typed wrappers of such a call give the bare output.
"""


def apply(draft: Draft, functions: bool = False) -> None:
    """With `functions`, FUNCTION sees to a plain `rtk`."""
    for step in draft.steps:
        if step in draft.claimed or not _condenses_elsewhere(step) or wants_raw(draft.env, step.variables):
            continue
        if functions and step.shell_word and step.shell_word.value == "rtk":
            continue
        first = step.words[0]
        if step.name == "rtk":
            draft.edit(step, first.end, first.end, " --bare")
        elif first.text.endswith(step.name):  # rtk-git
            draft.edit(step, first.end - len(step.name), first.end, f"rtk --bare {step.name[4:]}")
        if step.command.writes_to_file:
            draft.guarded.add(step)  # the file may soon be the only copy


def _condenses_elsewhere(step: Step) -> bool:
    if not (step.argv and inside_rtk(step.argv)) or step.redefined or "--bare" in step.argv[1:2]:
        return False
    if (words := own_words(step.argv) or [""])[0] in (*RAW, "gdb") or (words[0] == "run" and "-c" not in words):
        return False
    command = step.command
    return bool(command.writes_to_file or step.diverted or command.within & {"pipe", "substitution"})

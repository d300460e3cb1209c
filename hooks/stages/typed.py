"""A wrapper that the agent typed gives the bare output to a file or a pipe, so that a saved patch still applies."""

from __future__ import annotations

from rtk.core.exclusions import wants_raw
from rtk.core.shell.flow import follow
from rtk.core.shell.launchers import shell_script
from rtk.core.shell.rtk_forms import RAW, inside_rtk, own_words
from rtk.core.shell.syntax import parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.core.shell.words import Word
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
    """With `functions`, FUNCTION sees to a plain `rtk`, though not inside `bash -c`."""
    for step in draft.steps if "rtk" in draft.text else ():
        if step in draft.claimed or not step.argv:
            continue
        if at := shell_script(step.argv):
            _in_shell(draft, step, step.words[at])
        elif _condenses_elsewhere(step, step) and not (
            functions and step.shell_word and step.shell_word.value == "rtk"
        ):
            _make_bare(draft, step, step, 0)


def _in_shell(draft: Draft, shell: Step, word: Word) -> None:
    """Only where the script stands between its quotes as it is, so that its positions hold outside."""
    if word.value and word.text[1:-1] == word.value and not (script := parse(word.value)).problem:
        for step in follow(script, shell.cwd, draft.env):
            if _condenses_elsewhere(step, shell):
                _make_bare(draft, shell, step, word.start + 1)


def _make_bare(draft: Draft, outer: Step, step: Step, offset: int) -> None:
    if wants_raw(draft.env, outer.variables | step.variables):
        return
    first = step.words[0]
    end = offset + first.end
    if step.name == "rtk":
        draft.edit(outer, end, end, " --bare")
    elif first.text.endswith(step.name):  # rtk-git
        draft.edit(outer, end - len(step.name), end, f"rtk --bare {step.name[4:]}")
    if step.command.writes_to_file or outer.command.writes_to_file:
        draft.guarded.add(outer)  # the file may soon be the only copy


def _condenses_elsewhere(step: Step, outer: Step) -> bool:
    if not (step.argv and inside_rtk(step.argv)) or step.redefined or "--bare" in step.argv[1:2]:
        return False
    if (words := own_words(step.argv) or [""])[0] in (*RAW, "gdb") or (words[0] == "run" and "-c" not in words):
        return False
    return any(
        each.command.writes_to_file or each.diverted or each.command.within & {"pipe", "substitution"}
        for each in (step, outer)
    )

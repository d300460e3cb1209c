"""`rtk completion`."""

from __future__ import annotations

import contextlib
from itertools import islice

import click
from click.shell_completion import CompletionItem, get_completion_class

_MOST_OFFERED = 30

# click's own script needs bash 4.4, and macOS has 3.2. With no word to offer, bash completes file names.
_BASH = """\
_rtk_completion() {
    local IFS=$'\\n' kind value
    COMPREPLY=()
    while IFS=, read -r kind value; do
        [ "$kind" != plain ] || COMPREPLY[${#COMPREPLY[@]}]=$value
    done <<<"$(env COMP_WORDS="${COMP_WORDS[*]}" COMP_CWORD="$COMP_CWORD" _RTK_COMPLETE=bash_complete "$1")"
}
complete -o default -F _rtk_completion rtk"""


def complete_ids(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    """The newest entries of this project's history. zsh and fish show what each was."""
    from rtk.bin.manage.listing import summary  # a shell's start-up file asks only for the script
    from rtk.bin.manage.reading import opened_timeline

    with contextlib.suppress(click.ClickException, OSError), opened_timeline() as timeline:
        found = (entry for entry in reversed(timeline.entries) if entry.key.startswith(typed) and entry.is_listed)
        return [CompletionItem(entry.key, help=summary(entry)) for entry in islice(found, _MOST_OFFERED)]
    return []


def complete_points(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    from rtk.safety.history.points import NAMED

    named = [CompletionItem(name, help=meaning) for name, meaning in NAMED.items() if name.startswith(typed)]
    return named + complete_ids(context, parameter, typed)


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the completion script for a shell.

    \b
    Example, for ~/.bashrc:
      eval "$(rtk completion bash)"
    """
    if shell == "bash":
        click.echo(_BASH)
    elif completion := get_completion_class(shell):
        click.echo(completion(context.find_root().command, {}, "rtk", "_RTK_COMPLETE").source())

"""`rtk completion`."""

from __future__ import annotations

import click
from click.shell_completion import get_completion_class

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

"""`rtk redo`."""

from __future__ import annotations

import click

from rtk.bin.manage import undoing


@click.command("redo")
@undoing.options
def command(**flags: bool) -> None:
    """Take back the last undo in this project. Repeat it for the undo before that.

    \b
    Examples:
      rtk redo
      rtk redo --diff
    """
    manner = undoing.Manner.of(**flags)
    with undoing.opened() as project:
        project.take_back(project.last_undo(), manner)

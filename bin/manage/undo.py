"""`rtk undo`."""

from __future__ import annotations

import click

from rtk.bin.manage import saves, stored, undoing
from rtk.bin.manage.completion import complete_ids, complete_points
from rtk.bin.manage.reading import PathsAfterDashes


@click.command("undo", cls=PathsAfterDashes)
@click.argument("key", metavar="[ID] [-- PATH...]", required=False, shell_complete=complete_ids)
@click.option(
    "--to",
    "point",
    metavar="POINT",
    shell_complete=complete_points,
    help="Take back all that the conversation did since an ID, `prompt` or `green`.",
)
@click.option("--others", is_flag=True, help="With --to: also what you and other conversations did.")
@undoing.options
@click.option("--list", "listing", is_flag=True, help="Show what can be taken back in this project.")
@click.option("--all", "everything", is_flag=True, help="With --list: every project. With --purge: all data.")
@click.option("--purge", is_flag=True, help="Delete all of rtk's saves now, or those of ID.")
@click.pass_context
def command(
    context: click.Context,
    /,
    key: str | None,
    point: str | None,
    others: bool,
    listing: bool,
    everything: bool,
    purge: bool,
    **flags: bool,
) -> None:
    """Take back the last edit, or shell call that overwrote or deleted something, in this project.

    \b
    Examples:
      rtk undo
      rtk undo --diff
      rtk undo --to prompt
      rtk undo k3f9a2m -- 'src/*.py'
    """
    words, manner = context.meta["paths"], undoing.Manner.of(**flags)
    if purge and (listing or manner.dry_run or words or point is not None):
        raise click.UsageError("--purge goes with no other option, and with no path")
    if point is not None and (key is not None or listing):
        raise click.UsageError("--to goes with no ID, and not with --list")
    if others and point is None:
        raise click.UsageError("--others goes only with --to")
    if key == "" or point == "":
        raise click.UsageError("the ID or POINT is empty")
    with undoing.opened(words, scan_all=others) as project:
        call = project.call(key) if key else None
        if purge:
            saves.purge(project, call)
            if not call:
                stored.delete_all() if everything else stored.tell_what_is_left()
        elif listing:
            saves.show(project, call, everything)
        elif point:
            project.take_back(project.since(point, others), manner)
        else:
            project.take_back(project.named(call) if call else project.last(), manner)

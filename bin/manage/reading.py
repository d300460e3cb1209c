"""What the commands that read the history share."""

from __future__ import annotations

import contextlib
import gc
import sqlite3
from collections.abc import Iterator

import click

from rtk.bin.manage import terminal
from rtk.core.paths import working_dir
from rtk.safety.history.timeline import NoSuchPoint, Timeline
from rtk.safety.undo.pathspec import BadPathspec


class PathsAfterDashes(click.Command):
    """Keeps what follows `--` apart, so that the ID may be left out."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at = args.index("--") if "--" in args else len(args)
        ctx.meta["paths"] = args[at + 1 :]
        return super().parse_args(ctx, args[:at])


@contextlib.contextmanager
def opened_timeline() -> Iterator[Timeline]:
    """The history of the current folder's project. An expected failure becomes one line."""
    cwd = working_dir()
    if not cwd:
        raise click.ClickException("the current folder has been removed")
    gc.disable()  # it would go through the many entries again and again, and find nothing
    try:
        with contextlib.closing(Timeline(cwd)) as timeline:
            yield timeline
    except (NoSuchPoint, BadPathspec) as error:
        raise click.ClickException(terminal.inert(str(error))) from None
    except sqlite3.Error as error:
        raise click.ClickException(f"the history cannot be read: {error}") from None
    finally:
        gc.enable()

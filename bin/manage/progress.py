"""Going through the transcripts, with a progress bar."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import click
from rich.console import Console
from rich.progress import Progress

from rtk.hooks.turns.learning import transcripts


def read_transcripts(read: Callable[[Path, transcripts.Report], None], sizes: dict[Path, int]) -> None:
    """The bar goes to standard error, and only to a terminal. A file that cannot be read is skipped."""
    console = Console(stderr=True)
    behind = 0
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("reading transcripts", total=sum(sizes.values()))

        def report(offset: int) -> None:
            progress.update(task, completed=behind + offset)

        for path, size in sizes.items():
            try:
                read(path, report)
            except OSError as error:
                click.echo(f"skipped {path}: {error.strerror}", err=True)
            report(size)
            behind += size

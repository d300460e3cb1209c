"""Tables for the management commands."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence

import click
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rtk.bin.manage.terminal import inert


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells are plain text, never markup. Off a terminal no cell is wrapped."""
    rows = list(rows)
    grid = Table(box=None, pad_edge=False, header_style="bold")
    for at, heading in enumerate(headings):
        numbers = bool(rows) and all(isinstance(row[at], int) for row in rows)
        grid.add_column(heading, justify="right" if numbers else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(f"{cell:,}" if isinstance(cell, int) else inert(str(cell))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(grid)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))

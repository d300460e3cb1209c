"""The options with which `rtk discover` and `rtk cost` choose among the transcripts."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path

import click

from rtk.core.paths import inside, project_root, working_dir

_THIS_PROJECT = "\0"


def selection_options(function: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option(
            "-p",
            "--project",
            is_flag=False,
            flag_value=_THIS_PROJECT,
            metavar="[TEXT]",
            help="Only the current project, or folders whose path holds TEXT.",
        ),
        click.option("-a", "--all", "everywhere", is_flag=True, help="Every project, which is the default."),
        click.option("-s", "--since", type=click.IntRange(0), metavar="DAYS", help="Only the last DAYS."),
        click.option("-f", "--format", "form", type=click.Choice(["text", "json"]), default="text"),
    ]
    for option in reversed(options):
        function = option(function)
    return function


class Selection:
    def __init__(self, project: str | None, everywhere: bool, since: int | None) -> None:
        self._project = None if everywhere else project
        self._root = project_root(working_dir())
        self.start = 0 if since is None else time.time() - min(since, 100_000) * 86400

    def has_folder(self, folder: str) -> bool:
        if self._project == _THIS_PROJECT:
            return inside(folder, self._root)
        return not self._project or self._project in folder

    def has_file(self, path: Path) -> bool:
        """A database's newest rows can be in its write-ahead log."""
        return any(each.stat().st_mtime >= self.start for each in (path, Path(f"{path}-wal")) if each.exists())

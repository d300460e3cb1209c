"""`rtk off` and `rtk on`. Both write the user's own config, so that no repository can switch the rules off."""

from __future__ import annotations

import os
from typing import Any

import click

from rtk.bin.manage.config import edit
from rtk.core.config import Config, user_file
from rtk.core.exclusions import is_off
from rtk.core.paths import inside, project_root, working_dir

_everywhere = click.option("-g", "--global", "--everywhere", "everywhere", is_flag=True, help="In every project.")
_project = click.option("--project", is_flag=True, help="In this project, which is the default.", expose_value=False)


@click.command()
@_everywhere
@_project
def off(everywhere: bool) -> None:
    """Switch the hooks off from the next call on: nothing is condensed, corrected or saved.

    \b
    Examples:
      rtk off
      rtk off --global
    """
    root = project_root(os.path.realpath(working_dir()))
    if everywhere:
        _store("enabled", False)
    else:
        _store("disabled_projects", sorted({*_projects(), root}))
    place, again = ("everywhere", "rtk on --global") if everywhere else (f"in {root}", "rtk on")
    click.echo(f"rtk is off {place}, and saves nothing for undo; `{again}` switches it back on")


@click.command()
@_everywhere
@_project
def on(everywhere: bool) -> None:
    """Switch the hooks back on from the next call on.

    \b
    Examples:
      rtk on
      rtk on --global
    """
    here = os.path.realpath(working_dir())
    lifted = [project for project in _projects() if everywhere or inside(here, project)]
    if lifted:
        _store("disabled_projects", [project for project in _projects() if project not in lifted])
    if everywhere:
        _store("enabled", None)
    config = Config(here)
    if is_off(config, here):
        origin = config.origins.get("hooks.enabled") or config.origins["hooks.disabled_projects"]
        remedy = f"unset {origin}" if origin in os.environ else "run `rtk on --global`"
        raise click.ClickException(f"rtk is still off, by {origin}; {remedy}")
    click.echo("rtk is on " + ("everywhere" if everywhere else f"in {', '.join(lifted) or project_root(here)}"))


def _projects() -> list[str]:
    """From the file alone, so that no variable's value is written into it."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("RTK_")}
    return Config("", env).words("hooks.disabled_projects")


def _store(name: str, value: list[str] | bool | None) -> None:
    def change(document: Any) -> None:
        hooks = document.setdefault("hooks", {})
        if not isinstance(hooks, dict):
            raise click.ClickException(f"{user_file(os.environ)}: hooks is not a table")
        if value in (None, []):
            hooks.pop(name, None)
        else:
            hooks[name] = value

    edit(user_file(os.environ), change)

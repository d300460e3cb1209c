"""`rtk config`."""

from __future__ import annotations

import difflib
import os
from collections.abc import Callable
from typing import Any

import click

from rtk.core.config import KEYS, UPSTREAM_KEYS, VERSION, Config, project_file, project_may_set, user_file
from rtk.core.files import FileProblem, Locked, read_authored, read_bytes, write_atomically
from rtk.core.paths import project_root, working_dir

_project = click.option("--project", is_flag=True, help="The project's .rtk/config.toml.")


def _known(context: click.Context, parameter: click.Parameter, name: str) -> str:
    if (known := UPSTREAM_KEYS.get(name.lower(), name.lower())) in KEYS:
        return known
    close = difflib.get_close_matches(name.lower(), KEYS, 1)
    raise click.BadParameter(
        f"unknown key {name}; " + (f"did you mean {close[0]}?" if close else "see `rtk config list`")
    )


_key = click.argument(
    "key", callback=_known, shell_complete=lambda c, p, start: [k for k in KEYS if k.startswith(start)]
)


@click.group("config", invoke_without_command=True)
@click.option("--create", is_flag=True, help="Make the file, if there is none.")
@click.pass_context
def command(context: click.Context, create: bool) -> None:
    """Read and change settings.

    \b
    Examples:
      rtk config list
      rtk config set hooks.exclude_commands 'curl,git log'
      rtk config set --project gdb.mode suggest
    """
    if create:
        edit(_path(False), lambda document: None)
        click.echo(_path(False))
    elif context.invoked_subcommand is None:
        context.invoke(list_, project=False)


def _shown(value: object) -> str:
    return ",".join(value) if isinstance(value, list) else str(value).lower()


def _loaded() -> Config:
    config = Config(working_dir())
    for problem in config.problems:
        click.echo(f"warning: {problem}", err=True)
    return config


@command.command("list", epilog="Example: rtk config list")
@_project
def list_(project: bool) -> None:
    """Show each value, and where it comes from."""
    from rtk.bin.manage.output import table

    config = _loaded()
    rows = [
        (name, _shown(config.values[name]), config.origins.get(name, "default"), key.meaning)
        for name, key in KEYS.items()
    ]
    table(("key", "value", "from", "meaning"), [row for row in rows if not project or row[2] == _path(True)])


@command.command(epilog="Example: rtk config get gdb.mode")
@_key
@_project
def get(key: str, project: bool) -> None:
    """Print the value that applies here. Where it comes from goes to standard error."""
    config = _loaded()
    click.echo(_shown(config.values[key]))
    click.echo(f"(from {config.origins.get(key, 'default')})", err=True)


@command.command("set", epilog="Example: rtk config set discovery.search_dirs .rtk,.custom")
@_key
@click.argument("value")
@_project
def set_(key: str, value: str, project: bool) -> None:
    """Set a key. A list is written with commas."""
    import tomlkit

    try:
        checked = KEYS[key].checked(value)
    except ValueError as error:
        raise click.ClickException(f"{key}: {error}") from None
    if project and not project_may_set(key, checked):
        raise click.ClickException(f"{key} cannot be set by a project; leave out --project")
    section, _, name = key.partition(".")

    def change(document: Any) -> None:
        if not isinstance(document.setdefault(section, tomlkit.table()), dict):
            raise click.ClickException(f"{_path(project)}: {section} is not a table")
        document[section][name] = checked

    edit(_path(project), change)


@command.command(epilog="Example: rtk config unset gdb.mode")
@_key
@_project
def unset(key: str, project: bool) -> None:
    """Go back to the default for a key."""
    section, _, name = key.partition(".")
    if os.path.exists(_path(project)):
        edit(
            _path(project),
            lambda document: isinstance(document.get(section), dict) and document[section].pop(name, None),
        )


def _path(project: bool) -> str:
    if not project:
        return user_file(os.environ)
    cwd = os.getcwd()
    return project_file(cwd, os.environ) or f"{project_root(cwd)}/.rtk/config.toml"


def edit(path: str, change: Callable[[Any], object]) -> None:
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    os.makedirs(os.path.dirname(path), exist_ok=True)
    with Locked(os.path.dirname(path)):
        exists = os.path.exists(path)
        try:
            document = tomlkit.parse(read_authored(path) if exists else f"version = {VERSION}\n")
        except TOMLKitError as error:
            raise FileProblem(f"{error}; the file is left untouched", getattr(error, "line", 0), path) from None
        change(document)
        text = tomlkit.dumps(document)
        crlf = exists and b"\r\n" in read_bytes(path)
        write_atomically(path, (text.replace("\n", "\r\n") if crlf else text).encode())

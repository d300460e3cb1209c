"""`rtk trust`."""

from __future__ import annotations

import os
import sys

import click

from rtk.core import trust
from rtk.core.clients import running
from rtk.core.config import Config
from rtk.core.discovery import Discovery
from rtk.core.files import read_authored
from rtk.core.paths import working_dir


@click.command("trust")
@click.argument("paths", metavar="[FILE]...", nargs=-1, type=click.Path(exists=True))
@click.option("--list", "listing", is_flag=True, help="Show this project's files, and whether each is trusted.")
@click.option("--revoke", is_flag=True, help="Withdraw the trust.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask for confirmation.")
def command(paths: tuple[str, ...], listing: bool, revoke: bool, yes: bool) -> None:
    """Trust this project's rule, skill and filter files, for as long as their content stays the same.

    \b
    Examples:
      rtk trust
      rtk trust .rtk/rtk.deploy.md
      rtk trust --revoke
    """
    cwd = working_dir()
    discovery = Discovery(cwd, os.environ, Config(cwd))
    found = [each for each in discovery.rules() + discovery.skills() + discovery.filters() if each.scope == "project"]
    if listing:
        click.echo(
            "\n".join(f"{'trusted' if each.trusted else 'untrusted':<10}{each.path}" for each in found) or "none"
        )
        return
    chosen = [os.path.abspath(path) for path in paths if not os.path.isdir(path)]
    chosen = chosen or [each.path for each in found if each.trusted == revoke]
    if revoke:
        trust.record(dict.fromkeys(chosen))
        click.echo(f"withdrew the trust in {len(chosen)} file(s)")
        return
    if running():
        raise click.ClickException("an agent cannot grant trust; run `rtk trust` in a terminal of your own")
    texts = {path: read_authored(path) for path in chosen}
    for path, text in texts.items():
        shown = "".join(char if char.isprintable() or char in "\n\t" else ascii(char)[1:-1] for char in text)
        click.echo(f"# {path}\n{shown}")
    if texts and sys.stdin.isatty() and not yes:
        click.confirm("These files can run commands and hide output. Trust them?", abort=True)
    trust.record(texts)
    click.echo(f"trusted {len(texts)} file(s)" if texts else "nothing here waits for trust")

"""`rtk skills`."""

from __future__ import annotations

import contextlib
import os
import sqlite3
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import click

from rtk.core import ledger
from rtk.core.config import Config
from rtk.core.discovery import Discovery
from rtk.core.paths import working_dir
from rtk.core.shell.words import quote
from rtk.hooks.turns.skills import database, files
from rtk.hooks.turns.skills.skill import DEFAULTS, Skill


@contextlib.contextmanager
def opened() -> Iterator[sqlite3.Connection]:
    try:
        with contextlib.closing(database.connect()) as connection:
            yield connection
    except sqlite3.Error as error:
        problem = f"{database.path_of()}: {error}"
        if "locked" in str(error):
            problem += "; try again"
        elif not isinstance(error, sqlite3.OperationalError):
            problem += "; move it away, and `rtk learn` builds it anew"
        raise click.ClickException(problem) from None


def described(skill: Skill) -> str:
    if skill.output:
        return skill.message
    commands = " | ".join(skill.fields["command"])
    repair = skill.replace or commands
    if skill.folder:
        repair = f"cd {quote(skill.folder)} && {repair}"
    return commands if repair == commands else f"{commands} -> {repair}"


def _action(skill: Skill) -> str:
    return "remedy" if skill.output else "rewrite" if skill.rewrites else "hint"


@dataclass
class _Entry:
    skill: Skill
    source: str
    state: str
    fired: int


def _all() -> dict[str, _Entry]:
    """In the order in which they are tried."""
    cwd, learned = working_dir(), database.load(os.environ)
    fired = Counter(row["name"] for row in ledger.rows() if row["kind"] in ("corrected", "hint", "remedy"))
    entries: dict[str, _Entry] = {}

    def add(skill: Skill, source: str, obstacle: str) -> None:
        state = obstacle or ("on" if learned.is_on(skill) else "disabled")
        entries.setdefault(skill.name, _Entry(skill, source, state, fired[skill.name]))

    for skill in learned.skills():
        add(skill, f"learned in {skill.cwd}", "" if skill.enabled else "retired")
    found = Discovery(cwd, os.environ, Config(cwd)).skills()
    for file in sorted(found, key=lambda file: not file.trusted):  # an untrusted skill hides none
        for problem in files.check(file.path):
            click.echo(problem, err=True)
        for skill in files.load(file.path):
            add(skill, "built-in" if file.scope == "built-in" else file.path, "" if file.trusted else "untrusted")
    return dict(sorted(entries.items(), key=lambda item: -item[1].skill.priority))


def _named(name: str) -> _Entry:
    if (entry := _all().get(name)) is None:
        raise click.ClickException(f"there is no skill {name}; `rtk skills list` shows them")
    return entry


def _as_toml(entries: list[_Entry]) -> str:
    import tomlkit

    tables = [{key: value for key, value in entry.skill.fields.items() if value != DEFAULTS[key]} for entry in entries]
    return tomlkit.dumps({"version": 1, "skill": tables})


@click.group("skills")
def command() -> None:
    """Manage the repairs and hints that prevent failed commands.

    \b
    Examples:
      rtk skills list
      rtk skills disable python3
      rtk skills export > skills.toml
    """


@command.command("list", epilog="Example: rtk skills list")
def list_() -> None:
    """List the skills in the order in which they are tried, and how often each fired."""
    from rtk.bin.manage.output import table

    rows = [
        (name, each.state, _action(each.skill), each.fired, each.source, described(each.skill))
        for name, each in _all().items()
    ]
    table(("name", "state", "action", "fired", "from", "what"), rows)


@command.command(epilog="Example: rtk skills show python3")
@click.argument("name")
def show(name: str) -> None:
    """Print one skill."""
    entry = _named(name)
    click.echo(f"# {entry.source}; {entry.state}; fired {entry.fired} time(s)")
    click.echo(_as_toml([entry]), nl=False)


def _switch(name: str, on: bool) -> None:
    if _named(name).state == "untrusted" and on:
        raise click.ClickException(f"{name} is in a project's file; read it, then run `rtk trust`")
    with opened() as connection, connection:
        connection.execute("REPLACE INTO switches VALUES (?, ?)", (name, on))
        if on:
            connection.execute("UPDATE skills SET retired = 0, failures = 0 WHERE name = ?", (name,))
    click.echo(f"{name} is {'enabled' if on else 'disabled'}")


@command.command(epilog="Example: rtk skills enable learned-make-3fa2c1d0")
@click.argument("name")
def enable(name: str) -> None:
    """Switch a skill on. A learned hint is applied by itself from now on."""
    _switch(name, True)


@command.command(epilog="Example: rtk skills disable python3")
@click.argument("name")
def disable(name: str) -> None:
    """Switch a skill off."""
    _switch(name, False)


@command.command(epilog="Example: rtk skills export > skills.toml")
@click.argument("names", metavar="[NAME]...", nargs=-1)
def export(names: tuple[str, ...]) -> None:
    """Print skills as a TOML file: those named, or else all that are on."""
    entries = [_named(name) for name in names] or [entry for entry in _all().values() if entry.state == "on"]
    click.echo(_as_toml(entries), nl=False)

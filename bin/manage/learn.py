"""`rtk learn`."""

from __future__ import annotations

import contextlib
import json
import time
from dataclasses import asdict, dataclass
from difflib import SequenceMatcher
from pathlib import Path

import click

from rtk.bin.manage.progress import read_transcripts
from rtk.bin.manage.skills import described, opened
from rtk.core.clients import DEFAULT
from rtk.core.files import write_atomically
from rtk.core.paths import inside, project_root, working_dir
from rtk.core.shell.words import quote
from rtk.hooks.turns.learning import transcripts
from rtk.hooks.turns.learning.learning import Learner
from rtk.hooks.turns.skills import database

_RULES_FILE = f"{DEFAULT.project}/rules/cli-corrections.md"
_RULES_TITLE = "# CLI corrections"


@dataclass
class _Correction:
    wrong: str
    right: str
    folder: str
    occurrences: int
    confidence: float


@click.command("learn")
@click.option("-a", "--all", "everywhere", is_flag=True, help="Report on every project, not only the current one.")
@click.option("-p", "--project", metavar="TEXT", help="Report on the projects whose path holds TEXT.")
@click.option("-s", "--since", type=click.IntRange(0), metavar="DAYS", help="Only transcripts this recent [30].")
@click.option("-f", "--format", "form", type=click.Choice(["text", "json"]))
@click.option("-w", "--write-rules", is_flag=True, help=f"Write the report to {_RULES_FILE}.")
@click.option("--min-confidence", type=click.FloatRange(0, 1), help="1 where only the folder or launcher differs.")
@click.option("--min-occurrences", type=click.IntRange(1), metavar="N", help="Only repairs seen this often [1].")
def command(
    everywhere: bool,
    project: str | None,
    since: int | None,
    form: str | None,
    write_rules: bool,
    min_confidence: float | None,
    min_occurrences: int | None,
) -> None:
    """Find failed commands and their repairs in the clients' transcripts. A repair seen three times becomes a skill.

    With any option, it reports the repairs and learns nothing.

    \b
    Examples:
      rtk learn && rtk skills list
      rtk learn --since 7 --write-rules
    """
    if not (everywhere or write_rules) and {project, since, form, min_confidence, min_occurrences} == {None}:
        _learn()
        return
    root = project_root(working_dir())
    found = [
        each
        for each in _corrections(30 if since is None else since, min_occurrences or 1)
        if project is None or project in each.folder
        if everywhere or project is not None or inside(each.folder, root)
        if each.confidence >= (min_confidence or 0)
    ]
    if form == "json":
        click.echo(json.dumps({"corrections": [asdict(each) for each in found]}, indent=1))
    else:
        lines = [f"{each.wrong} -> {each.right} ({each.occurrences}x in {each.folder})" for each in found]
        click.echo("\n".join(lines) or "no corrections found")
    if write_rules and found:
        _write_rules(Path(root, _RULES_FILE), found)


def _learn() -> None:
    found = transcripts.find()
    if not found:
        click.echo("no transcripts found, so there is nothing to learn from")
        return
    with opened() as connection:
        learner = Learner(connection)
        read_transcripts(learner.read, found)
        names = set(learner.learned)
        new = [skill for skill in database.Learned(connection).skills() if skill.name in names and skill.enabled]
    for skill in new:
        click.echo(f"learned {skill.name} ({skill.fields['action']}): {described(skill)}")
    for name in learner.retirement.retired:
        click.echo(f"retired {name}")
    click.echo(f"read {learner.calls:,} new command(s) in {len(found):,} transcript(s); {len(new):,} new skill(s)")


def _corrections(days: int, occurrences: int) -> list[_Correction]:
    recent = {}
    for path, size in transcripts.find().items():
        with contextlib.suppress(OSError):
            if time.time() - path.stat().st_mtime <= days * 86400:
                recent[path] = size
    with contextlib.closing(database.in_memory()) as connection:
        read_transcripts(Learner(connection, occurrences).read, recent)
        rows = [row for row in database.Learned(connection).rows if not row["retired"]]
    found = []
    for row in rows:
        wrong, right = row["trigger"], row["replacement"] or row["trigger"]
        confidence = 1.0 if row["automatic"] else round(SequenceMatcher(None, wrong, right).ratio(), 2)
        right = f"cd {quote(row['folder'])} && {right}" if row["folder"] else right
        found.append(_Correction(wrong, right, row["cwd"], row["seen"], confidence))
    return found


def _write_rules(path: Path, found: list[_Correction]) -> None:
    """The commands stand in an indented block, so that none of their text is read as Markdown."""
    rows = [
        f"    # in {quote(each.folder)}\n    {each.wrong}  ->  {each.right}"
        for each in found
        if each.folder.isprintable()
    ]
    text = f"{_RULES_TITLE}\n\nFrom `rtk learn`. Each command on the left failed, and worked as on the right.\n\n"
    try:
        if path.exists() and not path.read_bytes().lower().startswith(_RULES_TITLE.lower().encode()):
            raise click.ClickException(f"{path} was not written by `rtk learn`; move it away first")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(str(path), (text + "\n".join(rows) + "\n").encode())
    except OSError as error:
        raise click.ClickException(f"{path}: {error.strerror}") from None
    click.echo(f"wrote {path}", err=True)

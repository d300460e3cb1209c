"""`rtk discover`."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path

import click

from rtk.bin.manage.output import table
from rtk.bin.manage.progress import read_transcripts
from rtk.bin.manage.reach import Replay
from rtk.core.paths import inside, project_root, working_dir
from rtk.hooks.history import transcripts

_MOST_ROWS = 15


@click.command("discover")
@click.option("--project", is_flag=True, help="Only calls made in the current project.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
def command(project: bool, form: str) -> None:
    """Replay your transcripts: what rtk reaches, what it would save, and what has no filter. Nothing is run.

    \b
    Example:
      rtk discover --project
    """
    root = project_root(working_dir())
    replay = Replay()

    def read(path: Path, report: transcripts.Report) -> None:
        for call in transcripts.Transcript(path).calls(report):
            if not project or inside(call.cwd, root):
                replay.add(call)

    read_transcripts(read, transcripts.find())
    if form == "json":
        _print_json(replay)
    elif replay.total.calls:
        _print_text(replay)
    else:
        click.echo("no shell calls found in the transcripts of Claude Code or Gemini CLI")


def _print_json(replay: Replay) -> None:
    report = {
        "calls": replay.total.calls,
        "tokens": replay.total.tokens,
        "tokens_reached": replay.tokens_reached,
        "tokens_saved": replay.total.saved,
        "tokens_already_condensed": replay.already.tokens,
        "tokens_held_back": replay.held_back.tokens,
        "reached": {label: asdict(part) for label, part in replay.by_saving()},
        "unfiltered": {label: asdict(part) for label, part in replay.by_cost()},
    }
    click.echo(json.dumps(report, indent=1))


def _print_text(replay: Replay) -> None:
    total = replay.total
    share_reached, share_saved = (part / max(total.tokens, 1) for part in (replay.tokens_reached, total.saved))
    click.echo(f"{total.calls:,} shell calls printed {total.tokens:,} tokens; rtk reaches {share_reached:.0%} of them")
    click.echo(f"the filters would save {total.saved:,} tokens ({share_saved:.0%} of all)")
    click.echo(f"already condensed: {replay.already.tokens:,} tokens")
    click.echo(f"piped, redirected or excluded: {replay.held_back.tokens:,} tokens")
    if reached := replay.by_saving()[:_MOST_ROWS]:
        click.echo()
        table(("reached", "calls", "tokens", "saved"), [(name, s.calls, s.tokens, s.saved) for name, s in reached])
    if unfiltered := replay.by_cost()[:_MOST_ROWS]:
        click.echo()
        table(("no filter", "calls", "tokens"), [(name, s.calls, s.tokens) for name, s in unfiltered])

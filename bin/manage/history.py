"""`rtk history`."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice

import click

from rtk.bin.manage import terminal
from rtk.bin.manage.listing import Listed, Listing, as_json
from rtk.bin.manage.reading import opened_timeline
from rtk.safety.history import spans
from rtk.safety.history.caller import is_agent
from rtk.safety.history.timeline import Timeline
from rtk.safety.undo.pathspec import Pathspecs

_MOST_FOR_AGENT = 30
_MOST_IN_PIPE = 200
_SECONDS = {"seconds": 1, "secs": 1, "minutes": 60, "mins": 60, "hours": 3600, "days": 86400, "weeks": 604800}


def _moment(context: click.Context, option: click.Parameter, text: str | None) -> float:
    """`10m`, `2 hours ago` or `2026-03-01 14:00`, as a time."""
    if text is None:
        return 0
    if found := re.fullmatch(r"(\d+(?:\.\d+)?)[ .]*([a-z]+)(?:[ .]ago)?", text.strip().lower()):
        for unit, seconds in _SECONDS.items():
            if unit.startswith(found[2]):
                return time.time() - float(found[1]) * seconds
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise click.BadParameter(f"{text!r} is neither an age such as 10m, 2h or 3d, nor a date") from None


@click.command("history")
@click.argument("paths", metavar="[PATH...]", nargs=-1, type=click.Path(readable=False))
@click.option("--since", metavar="AGE", callback=_moment, help="Only the last 10m, 2h or 3d, or from a date on.")
@click.option("--limit", "-n", type=click.IntRange(0), metavar="N", help="At most this many entries; 0 for all.")
@click.option("--json", "in_json", is_flag=True, help="Print an array, newest first.")
def command(paths: tuple[str, ...], since: float, limit: int | None, in_json: bool) -> None:
    """List what changed in this project and who changed it, newest first.

    With paths, only their history, through renames. `rtk show ID` prints an entry's diff.

    \b
    Examples:
      rtk history
      rtk history src/app.py
      rtk history --since 10m --json
    """
    with opened_timeline() as timeline:
        wanted = Pathspecs(paths, timeline.cwd)
        timeline.catch_up()
        listed = _listed(timeline, wanted, since)
        if in_json:
            click.echo(json.dumps([as_json(timeline, *each) for each in islice(listed, limit or None)]))
        elif newest := next(listed, None):
            terminal.print_lines(
                _lines(timeline, chain([newest], listed), _default_limit() if limit is None else limit)
            )
        else:
            click.echo(_why_empty(timeline, wanted, since), err=True)


def _listed(timeline: Timeline, wanted: Pathspecs, since: float) -> Iterator[Listed]:
    if wanted:
        return (pair for pair in spans.of_paths(timeline, wanted) if pair[0].row.time >= since)
    recent = (entry for entry in reversed(timeline.entries) if entry.row.time >= since)
    return ((entry, entry.files) for entry in recent if entry.is_listed)


def _default_limit() -> int:
    """A pager asks for more as it needs them."""
    if terminal.is_for_a_person():
        return 0
    return _MOST_FOR_AGENT if is_agent() else _MOST_IN_PIPE


def _lines(timeline: Timeline, listed: Iterator[Listed], limit: int) -> Iterator[str]:
    yield from Listing(timeline).lines(islice(listed, limit or None))
    if next(listed, None):
        yield f"\nthese are the newest {limit} entries; -n 0 shows all"


def _why_empty(timeline: Timeline, wanted: Pathspecs, since: float) -> str:
    if not timeline.entries:
        return "this project has no history yet; if an agent has worked here, `rtk doctor` checks the hooks"
    subject = f" to {terminal.inert(', '.join(wanted.words))}" if wanted else ""
    return f"the history has no change{subject}" + (" in that time" if since else "")

"""`rtk recall`."""

from __future__ import annotations

import os
import re
import signal
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import islice

import click

from rtk.core import current_call, ledger, recall, tokens
from rtk.core.clients import running
from rtk.core.paths import working_dir

_SEARCH_SECONDS = 10
_MOST_LISTED = 50


@click.command("recall")
@click.argument("key", metavar="[ID]", required=False)
@click.option("--full", is_flag=True, help="The whole bare output.")
@click.option("--grep", "pattern", metavar="RE", help="The lines of the bare output that match, with their numbers.")
@click.option("--lines", "span", metavar="A-B", help="These lines of the bare output.")
@click.option("--from", "first", metavar="N", type=click.IntRange(1), help="The bare output from this line on.")
@click.option("--list", "listing", is_flag=True, help="The IDs that are stored, newest first.")
def command(
    key: str | None, full: bool, pattern: str | None, span: str | None, first: int | None, listing: bool
) -> None:
    """Print what was left out of a condensed output. Without ID: of the last one.

    \b
    Examples:
      rtk recall k3f9a
      rtk recall k3f9a --grep 'error|warning'
      rtk recall k3f9a --lines 120-180
    """
    project = _agents_project()
    if listing:
        _list(project)
        return
    if first is not None:
        if span is not None and not span.isdecimal():
            raise click.BadParameter("with --from, expected a number of lines", param_hint="--lines")
        span = f"{first}-{'' if span is None else first + int(span) - 1}"
    key = key or next((newest for _, newest, _ in _stored(project)), "")
    path = recall.locate(key, full or pattern is not None or span is not None)
    if path is None:
        raise click.ClickException(f"no stored output {key}: it is kept for {recall.LIFETIME // 86400} days")
    if project and recall.origin(path) is not None and not recall.belongs_to(path, project):
        raise click.ClickException(f"{key} was printed in another project")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    shown = tokens.Sample()
    with open(path, "rb") as file:
        for line in _selected(file, pattern, span):
            sys.stdout.buffer.write(line)
            shown.add(line)
    if ledger.reaches_model():
        ledger.add("recalled", "recall", working_dir(), key=key.lower(), shown=shown.tokens(0))
    if pattern is not None and not shown.start:
        raise click.ClickException("no line matches")


def _agents_project() -> str:
    """An agent reaches only the project in which its call began. A person reaches all, and gets ""."""
    record = current_call.current().record
    if record is None and not running():
        return ""
    return recall.project_of(record.cwd if record else working_dir())


def _stored(project: str) -> Iterator[tuple[float, str, str]]:
    """Of this project, or of all if none is given."""
    return (entry for entry in recall.stored() if not project or recall.belongs_to(entry[2], project))


def _list(project: str) -> None:
    for changed, key, path in islice(_stored(project), _MOST_LISTED):
        with open(path, "rb") as file:
            start = next(iter(file.read(200).decode(errors="replace").strip().splitlines()), "")
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(changed))
        click.echo(f"{key}  {when}  {os.path.getsize(path):>9} bytes  {click.unstyle(start)[:60]}")


def _selected(lines: Iterable[bytes], pattern: str | None, span: str | None) -> Iterable[bytes]:
    numbered: Iterable[tuple[int, bytes]] = enumerate(lines, 1)
    if span is not None:
        bounds = re.fullmatch(r"([1-9]\d*)(?:[-,:](\d*))?", span)
        first, last = (
            (int(bounds[1]), int(bounds[1] if bounds[2] is None else bounds[2] or sys.maxsize)) if bounds else (1, 0)
        )
        if last < first:
            raise click.BadParameter("expected A-B, counted from 1, with A not above B", param_hint="--lines")
        numbered = ((number, line) for number, line in numbered if first <= number <= last)
    if pattern is None:
        return (line for _, line in numbered)
    try:
        search = re.compile(pattern).search
    except re.error as error:
        raise click.BadParameter(f"not a regular expression: {error}", param_hint="--grep") from None
    signal.signal(signal.SIGVTALRM, _too_slow)
    signal.setitimer(signal.ITIMER_VIRTUAL, _SEARCH_SECONDS)
    return (b"%d:%s" % (number, line) for number, line in numbered if search(line.decode(errors="replace")))


def _too_slow(number: int, frame: object) -> None:
    raise click.ClickException(f"the search took more than {_SEARCH_SECONDS} s; try a simpler pattern")

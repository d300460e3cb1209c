"""`rtk show`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import click

from rtk.bin.manage import terminal
from rtk.bin.manage.completion import complete_points
from rtk.bin.manage.diffs import print_diffs, tell_left_out
from rtk.bin.manage.listing import Listing
from rtk.bin.manage.reading import PathsAfterDashes, opened_timeline
from rtk.safety.history import points, spans
from rtk.safety.history.entry import Entry, relative
from rtk.safety.history.files import FileChange
from rtk.safety.history.patch import FileDiff, is_binary
from rtk.safety.history.timeline import NoSuchPoint, Timeline
from rtk.safety.save.trash import located
from rtk.safety.undo.pathspec import Pathspecs


class _Span(NamedTuple):
    """What is to be shown. `heading` is for a terminal, and `if_empty` is said where no file has changed."""

    entries: Sequence[Entry]
    changes: list[FileChange]
    heading: list[str]
    if_empty: str


@click.command("show", cls=PathsAfterDashes)
@click.argument("words", metavar="[ID[:PATH]] [-- PATH...]", nargs=-1, shell_complete=complete_points)
@click.option(
    "--from", "start", metavar="POINT", shell_complete=complete_points, help="The diff from that point to now."
)
@click.option("--stat", is_flag=True, help="Only name the files, with the lines added and removed.")
@click.pass_context
def command(context: click.Context, /, words: tuple[str, ...], start: str | None, stat: bool) -> None:
    """Print the diff of an entry of `rtk history`, or of the newest change. Piped, it is a patch for `git apply`.

    A prompt's diff is all that was done for it. ID:PATH prints that file as it was before the entry.
    A POINT is an ID, `prompt` (the last one whose changes still stand) or `green` (when the failing tests last passed).

    \b
    Examples:
      rtk show k3f9a2m -- src
      rtk show k3f9a2m:src/app.py
      rtk show --from green
    """
    name, *paths = [start, *words] if start is not None else words or [None]
    paths += context.meta["paths"]
    with opened_timeline() as timeline:
        wanted = Pathspecs(map(str, paths), timeline.cwd)
        if start is not None:
            _print(timeline, _since(timeline, start), wanted, stat)
        elif name and ":" in name:
            if wanted or stat:
                raise click.UsageError("ID:PATH goes with no further path, and not with --stat")
            _show_file(timeline, *name.split(":", 1))
        else:
            _print(timeline, _of_entry(timeline, name, wanted), wanted, stat)


def _point(timeline: Timeline, name: str) -> points.Point:
    try:
        return points.resolve(timeline, name, timeline.conversation())
    except NoSuchPoint as error:
        if os.path.lexists(name) and name not in points.NAMED:
            raise NoSuchPoint(f"{name} is a path, and no ID; `rtk history {name}` lists its changes") from error
        raise


def _newest(timeline: Timeline, wanted: Pathspecs) -> Entry:
    """An agent's own, as for `rtk undo`."""
    changed = (entry for entry, _ in spans.of_paths(timeline, wanted)) if wanted else reversed(timeline.entries)
    for entry in changed:
        if (timeline.is_callers(entry) or not timeline.own_conversation) and entry.changes:
            return entry
    raise NoSuchPoint("there is no change to show; `rtk history` lists what was done")


def _of_entry(timeline: Timeline, name: str | None, wanted: Pathspecs) -> _Span:
    if name is None:
        timeline.catch_up()
    entry = _newest(timeline, wanted) if name is None else _point(timeline, name).entry
    entries = spans.entries_for(timeline, entry)
    heading = []
    if terminal.is_for_a_person():
        listing = Listing(timeline)
        heading = [listing.heading(entry)] if entry.kind == "prompt" else list(listing.entry_lines(entry, entry.files))
    return _Span(entries, spans.made_by(entries), heading, f"{entry.key} changed no file")


def _since(timeline: Timeline, name: str) -> _Span:
    timeline.catch_up()
    point = _point(timeline, name)
    title = terminal.inert(f"from {point.title} to now")
    heading = [click.style(title, fg="yellow")]
    if name.lower() in points.NAMED and not terminal.is_for_a_person():
        click.echo(title, err=True)
    changes = spans.changes_since(timeline, point)
    return _Span(timeline.since(point.order), changes, heading, f"no file differs {title}")


def _print(timeline: Timeline, span: _Span, wanted: Pathspecs, stat: bool) -> None:
    entries, changes, heading, if_empty = span
    chosen = [each for each in changes if any(wanted.matches(timeline.place(path).rstrip("/")) for path in each.paths)]
    if wanted and not chosen:
        raise click.ClickException(terminal.inert(f"{if_empty} that matches {', '.join(wanted.words)}"))
    left_out: dict[str, list[str]] = {}
    if chosen and stat:
        terminal.print_lines(map(Listing(timeline).file_line, chosen))
    elif chosen:
        print_diffs(_diffs(timeline, chosen, left_out), timeline.root, paged=True, heading=[*heading, ""])
    else:
        notes = [f"; git: {note}" for entry in entries for note in entry.git_notes]
        click.echo(terminal.inert(if_empty + "".join(notes[-3:])), err=True)
    for reason, paths in left_out.items():
        tell_left_out(paths, reason)
    for entry in entries:
        if entry.row.unsaved:
            click.echo(terminal.inert(f"{entry.key} may have changed more: {entry.row.unsaved}"), err=True)


def _diffs(timeline: Timeline, changes: list[FileChange], left_out: dict[str, list[str]]) -> Iterator[FileDiff]:
    for change in changes:
        try:
            _check_readable(timeline, change.paths)
            yield change.diff()
        except OSError as error:
            left_out.setdefault(error.strerror or str(error), []).extend(change.paths)


def _check_readable(timeline: Timeline, paths: Sequence[str]) -> None:
    for path in paths:
        if path in timeline.denied:
            raise PermissionError(0, "the client denies reading it")
        if os.path.isabs(path) and timeline.own_conversation and path not in timeline.callers_paths_outside:
            raise PermissionError(0, "it is outside the project")


def _show_file(timeline: Timeline, name: str, word: str) -> None:
    """As in git, the path is from the project's root, unless it begins with a dot and a slash."""
    if not word:
        raise click.UsageError(f"name a file after the colon, as in {name}:README.md")
    timeline.catch_up()
    point = _point(timeline, name)
    folders = [timeline.cwd] if word.startswith(("./", "../")) else [timeline.root, timeline.cwd]
    for folder in dict.fromkeys(folders):
        path = relative(located(os.path.join(folder, os.path.expanduser(word))), timeline.root)
        earlier_name = spans.name_before(point, path)
        try:
            _check_readable(timeline, [path, earlier_name])
            if side := spans.file_at(timeline, point, earlier_name):
                _print_file(side.version().data)
                return
        except OSError as error:
            if isinstance(error, BrokenPipeError):
                raise
            raise click.ClickException(terminal.inert(f"{word} cannot be shown, as {error.strerror}")) from None
    raise click.ClickException(terminal.inert(f"the history has no file {word} from {point.title}"))


def _print_file(data: bytes) -> None:
    if not terminal.is_for_a_person():
        click.echo(data, nl=False)
    elif is_binary(data):
        raise click.ClickException("the file is binary; redirect it with > FILE")
    else:
        text = data.decode(errors="surrogateescape").replace("\r\n", "\n").removesuffix("\n")
        terminal.print_lines(map(terminal.inert, text.split("\n")))

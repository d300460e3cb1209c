"""What several entries come to: all that was done for a prompt, all since a point, and one file's part in them."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator
from itertools import pairwise

from rtk.core.paths import inside
from rtk.safety.history.entry import Entry, relative
from rtk.safety.history.files import FileChange, Side, is_same, net, on_disk, with_renames
from rtk.safety.history.points import Point
from rtk.safety.history.timeline import Timeline
from rtk.safety.undo.pathspec import Pathspecs


def entries_for(timeline: Timeline, entry: Entry) -> list[Entry]:
    """For a prompt, all that was done for it."""
    if entry.kind != "prompt":
        return [entry]
    return [each for each in timeline.since(entry.order) if each.prompt is entry]


def made_by(entries: Iterable[Entry]) -> list[FileChange]:
    """Their changes as one. What others did to the same files in between is left out."""
    by_path: dict[str, list[FileChange]] = {}
    for entry in entries:
        for change in entry.changes:
            by_path.setdefault(change.path, []).append(change)
    whole: list[FileChange] = []
    in_steps: list[FileChange] = []
    for path in sorted(by_path):
        steps = _joined(by_path[path])
        (whole if len(steps) == 1 else in_steps).extend(steps)
    return sorted(with_renames(whole) + in_steps, key=lambda change: change.path)


def _joined(changes: list[FileChange]) -> list[FileChange]:
    """One file's changes, as few as can be. They stay apart where another's change to the same lines is between."""
    gaps = [at for at, (one, other) in enumerate(pairwise(changes), 1) if not is_same(one.after, other.before)]
    steps = [step for start, end in pairwise([0, *gaps, len(changes)]) for step in net(changes[start:end])]
    while len(steps) > 1 and (merged := _merged(*steps[-2:])):
        steps[-2:] = [merged]
    return steps


def _merged(earlier: FileChange, later: FileChange) -> FileChange | None:
    """Both changes, on top of what another did between them."""
    from rtk.safety.undo.merge import without_change  # it starts git, which few diffs need

    if not (earlier.before and earlier.after and later.before):
        return None
    try:
        texts = [side.version().data for side in (later.before, earlier.before, earlier.after)]
        base = without_change(texts[0], texts[1], texts[2], tempfile.gettempdir())
    except OSError:
        return None
    return None if base is None else later._replace(before=Side(earlier.before.state, data=base))


def changes_since(timeline: Timeline, point: Point) -> list[FileChange]:
    """From then to now, whoever made them."""
    changes = net(change for entry in timeline.since(point.order) for change in entry.changes)
    return with_renames([change._replace(after=_now(timeline, change)) for change in changes])


def _now(timeline: Timeline, change: FileChange) -> Side | None:
    """No scan follows a file outside the project."""
    is_followed = not os.path.isabs(change.path) and (change.after is None or change.after.state.is_stored)
    return change.after if is_followed else on_disk(timeline.place(change.path))


def name_before(point: Point, path: str) -> str:
    """The path, or its old name if the entry just after the point has renamed it."""
    renames = point.entry.files if point.entry.order == point.order else []
    return next((each.old_path for each in renames if each.path == path and each.old_path), path)


def file_at(timeline: Timeline, point: Point, path: str) -> Side | None:
    """None if there was no such file, or the history knows nothing of it."""
    keys = timeline.touching(path.__eq__)
    later = (entry for entry in timeline.since(point.order) if entry.key in keys)
    for change in (change for entry in later for change in entry.changes):
        if change.path == path:
            return change.before
    place = timeline.place(path)
    for source in timeline.sources:
        state = source.database.state(relative(place, source.root)) if inside(place, source.root) else None
        if state and not state.is_folder:
            return Side(state, source.database)
    return None


def of_paths(timeline: Timeline, wanted: Pathspecs) -> Iterator[tuple[Entry, list[FileChange]]]:
    """Newest first, each entry with its changes to these paths, and to the names that they had earlier."""
    earlier_names: set[str] = set()

    def is_wanted(path: str) -> bool:
        return path in earlier_names or wanted.matches(timeline.place(path).rstrip("/"))

    keys = timeline.touching(is_wanted)
    for entry in reversed(timeline.entries):
        files = [each for each in entry.files if any(map(is_wanted, each.paths))] if entry.key in keys else []
        if not files:
            continue
        yield entry, files
        if renamed := {each.old_path for each in files if each.old_path and not is_wanted(each.old_path)}:
            earlier_names |= renamed
            keys |= timeline.touching(renamed.__contains__)

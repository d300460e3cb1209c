"""Which entries of a call's savers its checkpoint makes needless. The checkpoint knows the call's net effect."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from rtk.core.paths import inside, upward
from rtk.safety.checkpoint.attribution import Checkpoint
from rtk.safety.checkpoint.coverage import is_in_git_dir
from rtk.safety.records import is_kind, paths_of
from rtk.safety.trash import is_present
from rtk.safety.undo.changed_since import everything_in
from rtk.safety.undo.checkpoint_files import is_whole

if TYPE_CHECKING:
    from rtk.safety.journal import Entry

_CLOCK_TICK = 0.02


class Overlap:
    def __init__(self, checkpoint: Checkpoint, entries: Sequence[Entry]) -> None:
        self._checkpoint = checkpoint
        self._moved_to = {entry["path"] for entry in entries if is_kind(entry, "moved")}

    @cached_property
    def _gaps(self) -> tuple[set[str], set[str]]:
        """The paths that the checkpoint did not hold, and the folders above them."""
        checkpoint = self._checkpoint
        gaps = {path for path, state in checkpoint.files_before.items() if state.is_folder and not state.is_held}
        gaps |= {path for path, change in checkpoint.own.items() if not is_whole(path, change.before)}
        gaps |= {
            path
            for path, change in checkpoint.own.items()
            if change.after and change.after.is_folder and not change.after.is_held
        }
        return gaps, {folder for path in gaps for folder in upward(path)}

    def _name(self, place: str) -> str:
        return place.removeprefix(f"{self._checkpoint.root}/")

    def _holds(self, path: str) -> bool:
        gaps, above = self._gaps
        return path not in above and not (gaps and any(folder in gaps for folder in upward(path)))

    def judges(self, entry: Entry) -> bool:
        """Whether the checkpoint can tell that this repository has changed since."""
        return "git_dir" in entry and f"{self._name(entry['git_dir'])}/HEAD" in self._checkpoint.files_before

    def covers(self, entry: Entry) -> bool:
        call = self._checkpoint.call
        if call.outcome == "denied" or (call.last is not None and entry["time"] > (call.ended or 0)):
            return False
        if is_kind(entry, "git", "stashes"):
            changed = (self._name(f"{entry['root']}/{path}") for path in entry.get("after", {}).get("paths", ()))
            return self.judges(entry) and all(map(self._holds, changed))
        return bool(paths := paths_of(entry)) and all(self._covers_path(path, entry) for path in paths)

    def _covers_path(self, place: str, entry: Entry) -> bool:
        path = self._name(place)
        if path in self._checkpoint.own:
            return self._holds(path)
        if not inside(place, self._checkpoint.root) or place == self._checkpoint.root or is_in_git_dir(f"{path}/"):
            return False
        if not self._holds(path) or path in self._checkpoint.others:
            return False
        if path in self._checkpoint.files_before or "saved" not in entry or place in self._moved_to:
            return True
        return not self._has_older_files(entry["saved"])  # made in this call, unless it was moved in from elsewhere

    def _has_older_files(self, saved: str) -> bool:
        started = self._checkpoint.call.started - _CLOCK_TICK
        return any(facts.st_mtime < started for _, facts in everything_in(saved))

    def is_better(self, entry: Entry) -> bool:
        """A file that went whole and unchanged is best moved back: it keeps its owner, links and attributes."""
        change = self._checkpoint.own.get(self._name(entry.get("path", "")))
        if not is_kind(entry, "removed") or not (change and change.before and not change.after and is_present(entry)):
            return False
        started = self._checkpoint.call.started
        unchanged = all(facts.st_mtime < started for _, facts in everything_in(entry["saved"]))
        return unchanged and os.lstat(entry["saved"]).st_ino == change.before.inode


def needed(entries: Sequence[Entry], overlaps: Sequence[Overlap]) -> dict[str, bool]:
    """The entries to replay, by ID. True for one whose conflicts a checkpoint judges."""
    covered = {entry["id"]: next((each for each in overlaps if each.covers(entry)), None) for entry in entries}
    replayed = {e["id"]: any(each.judges(e) for each in overlaps) for e in entries if not covered[e["id"]]}
    tops: set[str] = set()
    above: set[str] = set()
    fresh = [entry for entry in entries if entry["id"] in replayed]
    while fresh:  # an entry for a related path has to be taken back in its turn too
        tops.update(path for entry in fresh for path in paths_of(entry))
        above.update(folder for entry in fresh for path in paths_of(entry) for folder in upward(path))
        fresh = [
            entry
            for entry in entries
            if entry["id"] not in replayed
            and any(path in above or not tops.isdisjoint(upward(path)) for path in paths_of(entry))
        ]
        replayed |= dict.fromkeys((entry["id"] for entry in fresh), True)
    for entry in entries:
        if entry["id"] not in replayed and (overlap := covered[entry["id"]]) and overlap.is_better(entry):
            replayed[entry["id"]] = True
    return replayed

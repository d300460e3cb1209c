"""Finding how a project differs from what was last seen of it. Nothing is read here but folders and dates.

A scan has two steps. `changed_folders` does one `lstat` for each known file, and compares one hash for each folder.
`Walk` then lists the few folders whose hash differs.
"""

from __future__ import annotations

import contextlib
import os
import stat
import time
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from rtk.safety import project
from rtk.safety.save.checkpoint.coverage import Coverage
from rtk.safety.save.checkpoint.files import UNSETTLED, Files, Listing
from rtk.safety.save.checkpoint.state import (
    ENTERED,
    FOREIGN,
    NOT_HELD,
    WAITING,
    State,
    is_dataless,
    is_recent,
    state_of,
)

_OPEN_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_PIN_FOLDER = _OPEN_FOLDER | getattr(os, "O_PATH", 0)  # quicker on Linux, and enough to look up names
_BETWEEN_LOOKS_AT_THE_CLOCK = 256  # files

# A name leads to another inode only if its folder has changed. Some file systems keep no true ctime.
_file_dates = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size")
_folder_dates = attrgetter("st_ctime_ns", "st_mtime_ns", "st_ino")


class TooSlow(Exception):
    pass


class TooLarge(Exception):
    pass


def changed_folders(root: str, listings: Iterable[tuple[bytes, Listing]], deadline: float) -> list[str]:
    """Each writing call runs this loop twice over the whole project, so it does nothing else."""
    lstat, clock, dates = os.lstat, time.monotonic, _file_dates
    top = os.fsencode(root) + b"/"
    changed = []
    for folder, (names, signature) in listings:
        if names is None or signature == UNSETTLED:
            changed.append(folder)
            continue
        if clock() > deadline:
            raise TooSlow
        try:
            descriptor = os.open(folder if folder[:1] == b"/" else top + folder, _PIN_FOLDER)
        except OSError:
            changed.append(folder)
            continue
        try:
            if len(names) > _BETWEEN_LOOKS_AT_THE_CLOCK:
                found = _dates_of_many(descriptor, names, deadline)
            else:
                found = [dates(lstat(name, dir_fd=descriptor)) for name in names]
            if hash((_folder_dates(os.fstat(descriptor)), *found)) != signature:
                changed.append(folder)
        except OSError:
            changed.append(folder)
        finally:
            os.close(descriptor)
    return [os.fsdecode(folder) for folder in changed]


def _dates_of_many(descriptor: int, names: list[bytes], deadline: float) -> list[tuple[int, int, int]]:
    found = []
    for start in range(0, len(names), _BETWEEN_LOOKS_AT_THE_CLOCK):
        if time.monotonic() > deadline:
            raise TooSlow
        some = names[start : start + _BETWEEN_LOOKS_AT_THE_CLOCK]
        found += [_file_dates(os.lstat(name, dir_fd=descriptor)) for name in some]
    return found


class Found(NamedTuple):
    """A path whose dates differ. It `is_news` unless its folder had never been listed."""

    old: State | None
    new: State | None
    time: float  # the latest at which it can have changed
    is_news: bool


class Walk:
    """`found` has each path that differs, and `folders` are those still to be listed.

    A folder stays entered or closed while it exists, so that a changed ignore rule does not look like files that came
    or went.
    """

    def __init__(self, files: Files, coverage: Coverage, most_paths: int) -> None:
        self.found: dict[str, Found] = {}
        self.folders: list[str] = []
        self._files, self._coverage, self._most_paths = files, coverage, most_paths

    def list_next(self, deadline: float) -> None:
        """After `TooSlow` the folder is as it was, so a later scan lists it."""
        folder = self.folders.pop()
        listing = self._files.listings.get(os.fsencode(folder))
        if listing is None:  # it went with its parent
            return
        is_news = listing[0] is not None
        if folder and is_news and folder not in self.found:
            self._compare_mode(folder)
        try:
            own, present = self._read_folder(folder, deadline)
        except (FileNotFoundError, NotADirectoryError):
            if folder:  # its parent has changed too, and tells what has taken its place
                return
            own, present = None, {}
        except OSError:  # hidden from us, which is not the same as gone
            self._files.set_listing(folder, listing[0] or [])
            return
        known = self._files.in_folder(folder)
        for path, facts in present.items():
            self.compare(path, known.get(path), facts, is_news)
        for path in known.keys() - present.keys():
            self.remove(path, known[path], own.st_ctime if own else time.time())
        self._note_listing(folder, own, present)

    def _compare_mode(self, folder: str) -> None:
        """Its parent's dates do not show that."""
        with contextlib.suppress(OSError):
            old, facts = self._files.get(folder), os.lstat(self._coverage.place(folder))
            if old and stat.S_ISDIR(facts.st_mode) and old.mode != facts.st_mode:
                self.compare(folder, old, facts)

    def _read_folder(self, folder: str, deadline: float) -> tuple[os.stat_result, dict[str, os.stat_result]]:
        prefix = f"{folder}/" if folder else ""
        is_choosy = ".git" in folder or folder.startswith("/") or folder.endswith(".rtk")
        present: dict[str, os.stat_result] = {}
        descriptor = os.open(self._coverage.place(folder), _OPEN_FOLDER)
        try:
            own = os.fstat(descriptor)
            for count, name in enumerate(os.listdir(descriptor), 1):
                if count % _BETWEEN_LOOKS_AT_THE_CLOCK == 0 and time.monotonic() > deadline:
                    raise TooSlow
                if count > self._most_paths:
                    raise TooLarge
                path = prefix + name
                if (is_choosy or name.endswith("-shm")) and not self._coverage.sees(path):
                    continue
                try:
                    present[path] = os.lstat(name, dir_fd=descriptor)
                except FileNotFoundError:
                    continue
        finally:
            os.close(descriptor)
        return own, present

    def _note_listing(self, folder: str, own: os.stat_result | None, present: dict[str, os.stat_result]) -> None:
        files = {path: facts for path, facts in present.items() if not stat.S_ISDIR(facts.st_mode)}
        dates = list(map(_file_dates, files.values()))
        signature = UNSETTLED
        if own and not is_recent(own.st_ctime_ns) and not (dates and is_recent(max(dates)[0])):
            signature = hash((_folder_dates(own), *dates))
        name_at = len(folder) + 1 if folder else 0
        names = os.fsencode("\0".join([path[name_at:] for path in files])).split(b"\0") if files else []
        self._files.set_listing(folder, names, signature)

    def compare(self, path: str, old: State | None, facts: os.stat_result, is_news: bool = True) -> None:
        mode = facts.st_mode
        if stat.S_ISDIR(mode):
            self._compare_folder(path, old, facts, is_news)
            return
        dates = (mode, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_ino)
        if old and old[:5] == dates:
            return
        if old and old.is_folder:
            self.remove(path, old, facts.st_ctime)
        if stat.S_ISREG(mode) or stat.S_ISLNK(mode):
            content = _content_of_cloud_file(old, facts) if is_dataless(facts) else WAITING
            self.found[path] = Found(old, State(*dates, content), facts.st_ctime, is_news)
        elif old:
            self.found[path] = Found(old, None, facts.st_ctime, is_news)

    def _compare_folder(self, path: str, old: State | None, facts: os.stat_result, is_news: bool) -> None:
        if old and old.is_folder and (old.is_held or old.inode == facts.st_ino):
            reason = None if old.is_held else old.size
        else:
            reason = FOREIGN if is_dataless(facts) else self._coverage.why_closed(path)
        new = self._folder_state(path, old, facts, reason)
        if new.content == ENTERED and not (old and old.content == ENTERED):
            self._files.set_listing(path, [] if is_news else None)
            self.folders.append(path)
        if new != old:
            self.found[path] = Found(old, new, facts.st_ctime, is_news)

    def _folder_state(self, path: str, old: State | None, facts: os.stat_result, reason: int | None) -> State:
        state = state_of(facts, ENTERED if reason is None else NOT_HELD)
        if reason is None and not f"/{path}".endswith("/.git"):
            return state
        identity = project.identity(self._coverage.place(path))
        is_known = old and old.is_folder and project.is_same(identity, f"{old.inode:x}-{old.mtime:x}")
        return state._replace(size=reason or 0, mtime=old.mtime if old and is_known else project.birth_in(identity))

    def reclassify(self, path: str, old: State) -> None:
        """Enter or close the folder, as the rules now say. What is in it is no news."""
        try:
            facts = os.lstat(self._coverage.place(path))
        except OSError:
            return
        reason = FOREIGN if is_dataless(facts) else self._coverage.why_closed(path)
        if not stat.S_ISDIR(facts.st_mode) or (reason is None) == old.is_held:
            return
        if reason is None:
            self._files.set_listing(path, None)
            self.folders.append(path)
        else:
            self.remove(path, old, facts.st_ctime, is_news=False)
        self.found[path] = Found(old, self._folder_state(path, old, facts, reason), facts.st_ctime, is_news=True)

    def remove(self, path: str, old: State, when: float, is_news: bool = True) -> None:
        gone = self._files.under(path) if old.content == ENTERED else {path: old}
        for each, state in gone.items():
            self.found[each] = Found(state, None, when, is_news)
            if state.content == ENTERED:
                self._files.drop_listing(each)


def _content_of_cloud_file(old: State | None, facts: os.stat_result) -> bytes:
    """It is never read. What was stored before it was evicted is still right."""
    was_evicted = old is not None and old.is_stored and (old.size, old.mtime) == (facts.st_size, facts.st_mtime_ns)
    return old.content if old and was_evicted else NOT_HELD

"""The one place in which an undo changes files. All that it overwrites is saved, so that it can be taken back."""

from __future__ import annotations

import contextlib
import filecmp
import os
import shutil
import stat
from collections.abc import Callable, Sequence

from rtk.core.paths import inside, is_real_folder, upward
from rtk.safety.change import Change, Place, noted
from rtk.safety.save.checkpoint.state import State
from rtk.safety.save.copies import Copy, clone, delete, unchanged
from rtk.safety.save.journal import Journal
from rtk.safety.save.trash import drop_stale_note, is_present, put_away
from rtk.safety.undo import sqlite_files
from rtk.safety.undo.open_files import OpenFiles


def saved_pairs(change: Change, parts: Sequence[str] = (), merges: bool = False) -> list[tuple[str, str]]:
    """Each saved file that has to go back, with its path. `parts` are paths inside a saved folder, if not all of it.

    Some of a folder that was copied may have survived the command, so it is compared file by file.
    """
    if not is_present(change):
        return []
    is_copy = change.place == Place.COPY
    tops = [(change.kept + path[len(change.path) :], path) for path in parts or [change.path]]
    todo = [pair for pair in tops if os.path.lexists(pair[0])]
    found = []
    while todo:
        saved, path = todo.pop()
        if (merges or is_copy) and is_real_folder(saved) and is_real_folder(path):
            if os.access(saved, os.R_OK | os.X_OK):
                todo += [(f"{saved}/{name}", f"{path}/{name}") for name in os.listdir(saved)]
        elif not (is_copy and _is_as_saved(saved, path)):
            found.append((saved, path))
    return found


def _is_as_saved(saved: str, path: str) -> bool:
    """`cp -p` can keep both size and date."""
    if not unchanged(saved, path):
        return False
    if not stat.S_ISREG(os.lstat(saved).st_mode) or os.path.samefile(saved, path) or not os.access(path, os.R_OK):
        return True
    return filecmp.cmp(saved, path, shallow=False)


class Restorer:
    def __init__(self, journal: Journal, open_files: OpenFiles) -> None:
        self.journal = journal
        self._open_files = open_files

    def restore(
        self,
        change: Change,
        content: Callable[[], bytes] | None = None,
        parts: Sequence[str] = (),
        merges: bool = False,
    ) -> None:
        """Make the path what it was before the change, wherever the old content is. It can be repeated."""
        if change.is_saved:
            self._restore_saved(change, parts, merges)
        elif change.place == Place.MOVED:
            self._move_back(change)
        elif change.place == Place.SAME:
            self._set_mode(change.path, change.mode)
        elif change.before is None:
            self._remove(change)
        elif change.before.is_folder:
            self._make_folder(change.path)
        elif content:
            self._write(change.path, change.before, content())

    def is_open_database(self, path: str) -> bool:
        is_open = any(not holder.is_stale for holder in self._open_files.holders(path))
        return sqlite_files.is_database(path) and (is_open or sqlite_files.is_locked(path))

    def fill_database(self, source: str, path: str) -> None:
        """Through SQLite itself, since a program that has the database open keeps pages and a log of its own."""
        saved = self.journal.slot_for(path)
        sqlite_files.copy(path, saved)
        self.journal.record(noted(path, Place.COPY, saved, inode=os.lstat(path).st_ino))
        sqlite_files.copy(source, path)

    def _is_read_by_others(self, path: str) -> bool:
        """Whether a program would miss a new file of this name. One that runs or maps it would crash on a write."""
        uses = {holder.use for holder in self._open_files.holders(path) if not holder.is_stale}
        is_writable = os.path.isfile(path) and not os.path.islink(path) and os.access(path, os.W_OK)
        return is_writable and "maps" not in uses and (bool(uses) or sqlite_files.is_database(path))

    def clear(self, path: str) -> None:
        """Save what stands in the way, and take it away."""
        if os.path.lexists(path) and not put_away(path, self.journal, use_trash=False):
            Copy(path, self.journal, link=True)
            delete(path)

    def _make_way(self, path: str) -> None:
        parent = existing = os.path.dirname(path)
        while not os.path.lexists(existing):
            existing = os.path.dirname(existing)
        if not os.path.isdir(existing):
            self.clear(existing)
        self.clear(path)
        os.makedirs(parent, exist_ok=True)

    def _remove(self, change: Change) -> None:
        self.clear(change.path)
        for folder in upward(os.path.dirname(change.path)) if change.within else ():  # those that were made for it
            if inside(change.within, folder) or not os.path.isdir(folder) or os.listdir(folder):
                break
            os.rmdir(folder)

    def _make_folder(self, path: str) -> None:
        if not is_real_folder(path):
            self._make_way(path)
            self.journal.record(noted(path, Place.NOWHERE))
            os.mkdir(path, 0o700)

    def _set_mode(self, path: str, mode: int) -> None:
        if os.path.exists(path) and not os.path.islink(path):
            self.journal.record(noted(path, Place.SAME, mode=stat.S_IMODE(os.lstat(path).st_mode)))
            os.chmod(path, stat.S_IMODE(mode))

    def _move_back(self, change: Change) -> None:
        now_at = change.kept
        is_the_file = os.path.lexists(now_at) and os.lstat(now_at).st_ino == change.inode
        if is_the_file or (os.path.lexists(now_at) and not os.path.lexists(change.path)):
            self._make_way(change.path)
            self.journal.record(noted(now_at, Place.MOVED, change.path, inode=os.lstat(now_at).st_ino))
            shutil.move(now_at, change.path)
        os.lstat(change.path)

    def _restore_saved(self, change: Change, parts: Sequence[str], merges: bool) -> None:
        for saved, path in saved_pairs(change, parts, merges):
            facts = os.lstat(saved)
            was_written_into = change.place == Place.COPY and path == change.path and facts.st_ino != change.inode
            is_same_file = was_written_into and _is_writable_file(path, change.inode)
            if sqlite_files.is_database(saved) and self.is_open_database(path):
                self.fill_database(saved, path)
                continue
            if stat.S_ISREG(facts.st_mode) and (is_same_file or self._is_read_by_others(path)):
                self._put_in_place(saved, path)
                with contextlib.suppress(PermissionError):
                    shutil.copystat(saved, path)
            else:
                self._put(saved, path)
            if not is_real_folder(path) and os.lstat(path).st_size < facts.st_size:
                raise OSError(0, "it came back shorter than it was saved")
        if change.trash_note:
            drop_stale_note(change)

    def _write(self, path: str, wanted: State, data: bytes) -> None:
        new = self.journal.slot_for(path)
        if stat.S_ISLNK(wanted.mode):
            os.symlink(data, new)
        else:
            with open(new, "xb") as file:
                file.write(data)
        has_other_names = _is_writable_file(path, wanted.inode) and os.lstat(path).st_nlink > 1
        if stat.S_ISREG(wanted.mode) and (has_other_names or self._is_read_by_others(path)):
            self._put_in_place(new, path)
            os.chmod(path, stat.S_IMODE(wanted.mode))
            os.unlink(new)
            return
        exists = os.path.lexists(path)
        with contextlib.suppress(OSError):
            owner = os.lstat(path if exists else os.path.dirname(path))
            os.chown(new, owner.st_uid, owner.st_gid, follow_symlinks=False)
        if not stat.S_ISLNK(wanted.mode):
            os.chmod(new, stat.S_IMODE(wanted.mode))
        if not exists:  # otherwise `make` must see a change
            os.utime(new, ns=(wanted.mtime, wanted.mtime), follow_symlinks=False)
        self._put(new, path)

    def _put_in_place(self, saved: str, path: str) -> None:
        """Into the same file, which may have other names."""
        Copy(path, self.journal, link=False)
        shutil.copyfile(saved, path)

    def _put(self, saved: str, path: str) -> None:
        if os.path.lexists(path) and not (is_real_folder(path) or is_real_folder(saved)):
            Copy(path, self.journal, link=True)  # so that the path is never empty, whenever rtk is killed
        else:
            self._make_way(path)
            self.journal.record(noted(path, Place.NOWHERE))
        try:
            os.rename(saved, path)
        except OSError:  # another file system: the path appears whole or not at all
            temporary = f"{os.path.dirname(path)}/.rtk-{os.urandom(6).hex()}"
            try:
                clone(saved, temporary, link=True)
                os.rename(temporary, path)
            finally:
                delete(temporary)
            with contextlib.suppress(OSError):
                delete(saved)


def _is_writable_file(path: str, inode: int) -> bool:
    """Whether it is still the same file. `cp -l` and git put another there."""
    if not os.path.lexists(path):
        return False
    facts = os.lstat(path)
    return stat.S_ISREG(facts.st_mode) and facts.st_ino == inode and os.access(path, os.W_OK)

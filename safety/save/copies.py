"""Saving files while they stay in place, for commands that then run as they are."""

from __future__ import annotations

import contextlib
import os
import shutil
import stat

from rtk.core.paths import is_real_folder
from rtk.safety.change import Place, noted
from rtk.safety.save.journal import CannotSave, Journal
from rtk.safety.save.trash import put_away
from rtk.safety.stores import same_mount


def clone(source: str, target: str, link: bool) -> None:
    """With `link`, files are hard links where they can be, which serves if the originals are only unlinked."""
    folders, todo = [], [(source, target)]
    while todo:
        old, new = todo.pop()
        facts = os.lstat(old)
        if stat.S_ISDIR(facts.st_mode):
            os.mkdir(new, 0o700)
            folders.append((old, new))
            if os.access(old, os.R_OK | os.X_OK):  # what cannot be listed cannot be removed either
                todo += [(f"{old}/{name}", f"{new}/{name}") for name in os.listdir(old)]
        elif not (link and _linked(old, new)):
            _copy_entry(old, new, facts)
    for old, new in reversed(folders):
        _copy_owner(os.lstat(old), new)
        shutil.copystat(old, new)


def _linked(old: str, new: str) -> bool:
    try:
        os.link(old, new, follow_symlinks=False)
    except OSError:
        return False
    return True


def _copy_entry(old: str, new: str, facts: os.stat_result) -> None:
    if stat.S_ISLNK(facts.st_mode):
        os.symlink(os.readlink(old), new)
    elif stat.S_ISREG(facts.st_mode):
        shutil.copyfile(old, new)
    else:
        os.mknod(new, facts.st_mode, facts.st_rdev)
    _copy_owner(facts, new)
    shutil.copystat(old, new, follow_symlinks=False)


def _copy_owner(facts: os.stat_result, path: str) -> None:
    with contextlib.suppress(OSError):
        os.chown(path, facts.st_uid, facts.st_gid, follow_symlinks=False)


def delete(path: str) -> None:
    """One of rtk's own saves, read-only folders and all."""
    if not is_real_folder(path):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)
        return
    os.chmod(path, 0o700)
    for parent, folders, _ in os.walk(path):
        for name in folders:
            if not os.path.islink(f"{parent}/{name}"):
                with contextlib.suppress(OSError):
                    os.chmod(f"{parent}/{name}", 0o700)
    shutil.rmtree(path)


def unchanged(saved: str, path: str) -> bool:
    """Whether all that was saved is still in place."""
    todo = [(saved, path)]
    while todo:
        old, new = todo.pop()
        try:
            before, now = os.lstat(old), os.lstat(new)
            if stat.S_ISDIR(before.st_mode) and stat.S_ISDIR(now.st_mode):
                if os.access(old, os.R_OK | os.X_OK):
                    todo += [(f"{old}/{name}", f"{new}/{name}") for name in os.listdir(old)]
            elif (before.st_mode, before.st_size, before.st_mtime_ns) != (now.st_mode, now.st_size, now.st_mtime_ns):
                return False
        except OSError:
            return False
    return True


def _signature(path: str, linked: bool) -> tuple[int, int] | None:
    """`cp -p` can keep both size and date, so the change time counts, unless our own links keep changing it."""
    try:
        facts = os.lstat(path)
    except OSError:
        return None
    return facts.st_ino, facts.st_mtime_ns if linked else facts.st_ctime_ns


class Copy:
    """A save made before a command. With `unless_held`, none is made of a file that the call's checkpoint has."""

    def __init__(self, path: str, journal: Journal, link: bool, unless_held: bool = False) -> None:
        self.path, self._journal, self._linked = path, journal, link
        self.saved = ""
        try:
            if unless_held and journal.is_held(path):
                self._linked = False
                self._before = _signature(path, False)
                self._entry = _claim(path, journal)
                return
            self._before = _signature(path, link)
            self.saved = journal.slot_for(path)
            clone(path, self.saved, link)
            self._entry = journal.record(noted(path, Place.COPY, self.saved, inode=os.lstat(path).st_ino))
        except (OSError, CannotSave) as error:
            with contextlib.suppress(OSError):
                delete(self.saved)
            raise CannotSave(f"{path} cannot be saved ({getattr(error, 'strerror', None) or error})") from None

    def keep_if_changed(self, to_trash: bool = False) -> bool:
        """After the command: forget the copy if nothing was lost. True if something was."""
        if _signature(self.path, self._linked) == self._before and (not self.saved or unchanged(self.saved, self.path)):
            self.forget()
            return False
        parent = os.path.dirname(self.path)
        if to_trash and not os.path.lexists(self.path) and same_mount(os.path.dirname(self.saved), parent):
            with contextlib.suppress(OSError, CannotSave):  # the trash notes where it took a file from
                os.rename(self.saved, self.path)
                try:
                    if put_away(self.path, self._journal):
                        self._journal.cancel(self._entry)
                finally:
                    if os.path.lexists(self.path):
                        os.rename(self.path, self.saved)
        return True

    def forget(self) -> None:
        if self._entry:
            self._journal.cancel(self._entry)
        with contextlib.suppress(OSError):  # pruning takes what is left
            delete(self.saved)


def _claim(path: str, journal: Journal) -> str:
    """Naming the path tells undo whose change it is. Where nothing can be written, the checkpoint still holds it."""
    try:
        return journal.record(noted(path, Place.CHECKPOINT))
    except CannotSave:
        return ""

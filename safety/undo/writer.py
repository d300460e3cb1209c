"""Changing files for an undo. All that it overwrites goes into a record of its own, so that it can be taken back."""

from __future__ import annotations

import contextlib
import os

from rtk.safety.copies import Copy, clone, delete
from rtk.safety.journal import Journal
from rtk.safety.trash import put_away


class Writer:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal

    def clear(self, path: str) -> None:
        """Save what stands in the way, and take it away."""
        if os.path.lexists(path) and not put_away(path, self.journal, use_trash=False):
            Copy(path, self.journal, link=True)
            delete(path)

    def make_way(self, path: str) -> None:
        parent = existing = os.path.dirname(path)
        while not os.path.lexists(existing):
            existing = os.path.dirname(existing)
        if not os.path.isdir(existing):
            self.clear(existing)
        self.clear(path)
        os.makedirs(parent, exist_ok=True)

    def bring_back(self, saved: str, path: str) -> None:
        self.make_way(path)
        self.journal.add("created", path=path)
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

    def move(self, source: str, target: str) -> None:
        import shutil

        self.make_way(target)
        self.journal.add("moved", source=source, path=target, inode=os.lstat(source).st_ino)
        shutil.move(source, target)

    def set_mode(self, path: str, mode: int) -> None:
        self.journal.add("mode", path=path, mode=os.lstat(path).st_mode & 0o7777)
        os.chmod(path, mode & 0o7777)

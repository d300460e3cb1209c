"""Taking back the entries that savers have written for files."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rtk.core.paths import inside, is_real_folder, upward
from rtk.safety.copies import Copy, unchanged
from rtk.safety.records import is_kind
from rtk.safety.trash import drop_stale_note, is_present
from rtk.safety.undo.changed_since import ChangedSince
from rtk.safety.undo.step import Conflict, Effect
from rtk.safety.undo.writer import Writer

if TYPE_CHECKING:
    from rtk.safety.journal import Entry

CHANGED_SINCE = "has changed since"


class _FileStep:
    """`later` is None where a checkpoint judges what has changed."""

    def __init__(self, entry: Entry, later: ChangedSince | None) -> None:
        self._entry, self._later = entry, later
        self._path: str = entry["path"]

    def _at_risk(self) -> list[str]:
        return [self._path]

    def conflicts(self) -> list[Conflict]:
        changed = [path for path in self._at_risk() if self._later and self._later.has_changed(path)]
        return [Conflict(path, CHANGED_SINCE) for path in changed]


class Saved(_FileStep):
    """A path that was `removed` whole, or `copied` or `overwritten` before a command. `part` are paths inside it."""

    def __init__(self, entry: Entry, later: ChangedSince | None, part: Sequence[str] = (), merge: bool = False) -> None:
        super().__init__(entry, later)
        self._present = is_present(entry)
        self._merge = merge or not is_kind(entry, "removed")  # some of a folder may have survived the command
        self._tops = [(entry["saved"] + path[len(self._path) :], path) for path in part or [self._path]]

    def _pairs(self) -> list[tuple[str, str]]:
        found, todo = [], [pair for pair in self._tops if self._present and os.path.lexists(pair[0])]
        while todo:
            saved, path = todo.pop()
            if self._merge and is_real_folder(saved) and is_real_folder(path):
                if os.access(saved, os.R_OK | os.X_OK):
                    todo += [(f"{saved}/{name}", f"{path}/{name}") for name in os.listdir(saved)]
            elif not is_kind(self._entry, "copied") or not unchanged(saved, path):
                found.append((saved, path))
        return found

    def _at_risk(self) -> list[str]:
        return [path for _, path in self._pairs()]

    def _is_in_place(self) -> bool:
        """As after a kill before the step, or during an undo of it."""
        try:
            written = os.lstat(self._path).st_mtime_ns
        except OSError:
            return False
        known = self._entry.get("identity")
        return bool(
            written == known[1] if known else written <= self._entry["time"] * 1e9 or is_real_folder(self._path)
        )

    def effects(self) -> list[Effect]:
        if not self._present:
            return [] if self._is_in_place() else [Effect("lack", self._path, "no longer in the trash")]
        return [Effect("restore", path) for saved, path in self._tops if os.path.lexists(saved)]

    def carry_out(self, writer: Writer) -> None:
        for saved, path in self._pairs():
            before = os.lstat(saved)
            if is_kind(self._entry, "overwritten") and self._is_the_same_file():
                Copy(path, writer.journal, link=False, kind="overwritten")
                shutil.copyfile(saved, path)  # into the same file, which may have other names
                with contextlib.suppress(PermissionError):
                    shutil.copystat(saved, path)
            else:
                writer.bring_back(saved, path)
            if not is_real_folder(path) and os.lstat(path).st_size < before.st_size:
                raise OSError(0, "it came back shorter than it was saved")
        if "info" in self._entry:
            drop_stale_note(self._entry)

    def _is_the_same_file(self) -> bool:
        """`cp -l` puts another there."""
        path = self._path
        return os.path.isfile(path) and os.lstat(path).st_ino == self._entry["inode"] and os.access(path, os.W_OK)


class Created(_FileStep):
    def effects(self) -> list[Effect]:
        return [Effect("remove", self._path)] if os.path.lexists(self._path) else []

    def carry_out(self, writer: Writer) -> None:
        writer.clear(self._path)
        for folder in upward(os.path.dirname(self._path)):  # those that were made for it
            if inside(self._entry.get("within", folder), folder) or not os.path.isdir(folder) or os.listdir(folder):
                break
            os.rmdir(folder)


class Moved(_FileStep):
    def _at_risk(self) -> list[str]:
        return [self._path, self._entry["source"]]

    def effects(self) -> list[Effect]:
        return [Effect("restore", self._entry["source"])]

    def carry_out(self, writer: Writer) -> None:
        source, path = self._entry["source"], self._path
        if os.path.lexists(path) and (not os.path.lexists(source) or os.lstat(path).st_ino == self._entry["inode"]):
            writer.move(path, source)
        os.lstat(source)


class Mode(_FileStep):
    def _at_risk(self) -> list[str]:
        return []

    def effects(self) -> list[Effect]:
        return [Effect("restore", self._path)]

    def carry_out(self, writer: Writer) -> None:
        if os.path.exists(self._path) and not os.path.islink(self._path):
            writer.set_mode(self._path, self._entry["mode"])

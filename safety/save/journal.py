"""Writing undo records: `undo/v1/ID.jsonl` for each shell call, with saved files beside it in `ID.d`.

An entry is written before the step that it describes, so a kill at any point loses nothing. The entries
are of version 2, which a call's first one states; `safety/version1.py` reads the earlier ones.
"""

from __future__ import annotations

import errno
import json
import os
import stat
import time

from rtk.core import current_call
from rtk.core.paths import inside, is_repository, project_root, upward, working_dir
from rtk.safety import project, sealed, sequence, stores
from rtk.safety.change import Place

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any, Literal

    from rtk.safety.change import Change

    Entry = dict[str, Any]
    GitKind = Literal["git", "refs", "index", "stashes", "backup"]
    NoteKind = Literal[
        "command", "cancel", "amend", "overwrote", "finished", "announced", "undoing", "undone", "objects",
        "request",
    ]  # fmt: skip
    Kind = Literal["change"] | GitKind | NoteKind

NOTES = frozenset("command cancel amend overwrote finished announced undoing undone objects request".split())
"""Kinds of entries that are no step to take back."""

_CLOCK_TICK = 0.02  # seconds by which a file's date can lag
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


class CannotSave(Exception):
    """The command must not run. The message gives the cause."""


class Journal:
    """Appends to the record of the current call. `doomed` are paths that the command may remove."""

    def __init__(self, description: str, doomed: Sequence[str] = (), key: str = "") -> None:
        call = current_call.CurrentCall(key, None, []) if key else current_call.current()
        self.key, self._origins = call.id, call.origins
        self._checkpoints = call.record.checkpoints if call.record else []
        self.client, self.session = (call.record.client, call.record.session) if call.record else ("", "")
        self._may_move_files_in = bool(call.record and "mv" in call.record.text.replace(";", " ").split())
        self.tags: dict[str, str] = {}  # further fields for each entry
        self.checkpointed = bool(self._checkpoints)
        self.saved: list[str] = []  # the places that this process has saved to
        self.measured = 0  # bytes on disk of further saves, whose size was known
        self.cwd = working_dir()
        self.saves = 0
        self.store = ""
        self._description = description[:200]
        self.doomed = doomed
        self._file = -1
        self._root = ""

    def _stores(self) -> Iterator[str]:
        for store in stores.candidates():
            if not any(inside(store, path) for path in self.doomed):
                yield store

    @property
    def continues(self) -> bool:
        """Whether the same call has a checkpoint, or an earlier command of it has saved something."""
        return self.checkpointed or bool(self._files())

    def _files(self) -> list[str]:
        return [path for store in stores.existing(self.cwd) if os.path.exists(path := f"{store}/{self.key}.jsonl")]

    def should_announce(self, quiet: bool = False) -> bool:
        """True once in a call. With `quiet`, never if the after-hook is there to judge what was lost."""
        if self.saves <= 0 or (quiet and self.checkpointed):
            return False
        try:
            for path in self._files():
                with open(path, "rb") as file:
                    if b'{"kind": "announced"' in file.read():
                        return False
            self.add("announced")
        except (OSError, CannotSave):
            return True
        return True

    def open(self) -> None:
        if self.store:
            return
        problem = "no folder is left to keep it in"
        origins = [project_root(folder) for folder in self._origins if folder]
        self._root = project_root(self.cwd)
        if self.checkpointed and not is_repository(self._root):
            self._root = next((root for root in origins if inside(self.cwd, root)), self._root)
        place = {"cwd": self.cwd, "origins": origins, "root": self._root, "identity": project.identity(self._root)}
        whose = {"client": self.client, "session": self.session}
        for store in self._stores():
            try:
                stores.make(store)
                order = sequence.next_stamp()
                self._file = os.open(f"{store}/{self.key}.jsonl", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
                self._write(
                    [{"kind": "command", "version": 2, "text": self._description, "order": order} | place | whose]
                )
                self.store = store
                return
            except OSError as error:
                problem = f"{store}: {error.strerror}"
                if error.errno in _DISK_FULL:  # scattering saves would hide that
                    break
        raise CannotSave(f"the undo record cannot be written ({problem})")

    def can_write(self) -> bool:
        try:
            self.open()
        except CannotSave:
            return False
        return True

    def is_held(self, path: str) -> bool:
        """Whether the call's checkpoint has this file as it is now, so that it need not be saved again."""
        for checkpoint in self._checkpoints:
            root, gaps = checkpoint["root"], checkpoint["gaps"]
            if gaps is not None and inside(path, root) and not any(inside(path, f"{root}/{gap}") for gap in gaps):
                is_state = "/.git/" not in path or path.endswith("/.git/index")
                is_file = stat.S_ISREG(os.lstat(path).st_mode)
                return is_file and is_state and _is_untouched(path, root, checkpoint["time"] - _CLOCK_TICK)
        return False

    def holds_repository(self, root: str, index_file: str) -> bool:
        """Whether it has the index, the refs and every tracked file. No folder that it leaves out has tracked files."""
        gaps = next((each["gaps"] for each in self._checkpoints if each["root"] == root), None)
        if gaps is None or self._may_move_files_in or not all(os.path.isdir(f"{root}/{gap}") for gap in gaps):
            return False
        return os.path.isfile(index_file) and self.is_held(index_file)

    def record(self, change: Change) -> str:
        """Returns the entry's own ID."""
        return self.add("change", **change.fields())

    def record_all(self, changes: Sequence[Change]) -> list[str]:
        return self.add_all("change", [change.fields() for change in changes]) if changes else []

    def add(self, kind: Kind, **fields: object) -> str:
        """Returns the entry's own ID."""
        return self.add_all(kind, [fields])[0]

    def add_all(self, kind: Kind, rows: Sequence[Entry]) -> list[str]:
        self.open()
        entries = [{"kind": kind, "id": os.urandom(6).hex(), **fields, **self.tags} for fields in rows]
        try:
            self._write(entries)
        except OSError as error:
            raise CannotSave(f"the undo record cannot be written ({self.store}: {error.strerror})") from None
        if kind not in NOTES:
            self.saves += len(entries)
        self.saved += [entry["saved"] for entry in entries if "saved" in entry]
        self.saved += [entry["kept"] for entry in entries if entry.get("place") in (Place.TAKEN, Place.COPY)]
        return [entry["id"] for entry in entries]

    def cancel(self, entry: str) -> None:
        """The step did not happen. If even this cannot be written, undo finds nothing to do for it."""
        try:
            self.add("cancel", of=entry)
            self.saves -= 1
        except CannotSave:
            return

    def finish(self) -> None:
        """The command has ended, so whatever changes from now on is later work."""
        try:
            self.add("finished", root=self._root, branch=project.branch(self._root))
        except CannotSave:
            return

    def _write(self, entries: list[Entry]) -> None:
        data = lines(entries)
        if os.write(self._file, data) != len(data):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def slot(self) -> str:
        """A free path for a saved file."""
        self.open()
        os.makedirs(folder := f"{self.store}/{self.key}.d", 0o700, exist_ok=True)
        return f"{folder}/{os.urandom(6).hex()}"

    def slot_for(self, path: str) -> str:
        """A free path for the copy of this file or folder. That of a denied file is in the sealed folder."""
        if not (sealed.covers(path) and os.access(sealed.folder(), os.W_OK)):
            return self.slot()
        self.open()
        os.makedirs(folder := f"{sealed.folder()}/{self.key}.d", 0o700, exist_ok=True)
        return f"{folder}/{os.urandom(6).hex()}"


def _is_untouched(path: str, root: str, since: float) -> bool:
    """Moving a folder in changes its own date, and none of its files'."""
    below_root = (each for each in upward(path) if inside(each, root) and each != root)
    return all(os.lstat(each).st_ctime < since for each in below_root)


def lines(entries: list[Entry]) -> bytes:
    """The line end comes first, so that an entry has a line of its own even after a torn one."""
    now = time.time()
    return "".join("\n" + json.dumps({**entry, "time": now}) for entry in entries).encode()

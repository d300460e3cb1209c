"""Whether a call has discarded uncommitted work. An edit or a move discards none. Git is not started."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import struct
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice

from rtk.core.ignore import IgnoreRules
from rtk.safety import project
from rtk.safety.change import Change
from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.save.checkpoint.coverage import is_by_product, is_in_git_dir
from rtk.safety.save.checkpoint.state import State

_MOST_LOOKED_AT = 100
_SMALLEST_SHARE_KEPT = 0.5
_DATABASES = (".db", ".sqlite", ".sqlite3", ".duckdb", "-wal")  # they change in place all the time


def worth_looking_at(rows: list[Change]) -> list[Change]:
    """Of thousands of deleted files, the youngest are enough to tell whether work was lost."""
    deleted = sorted((row for row in rows if not row.after), key=lambda row: -row.before.mtime if row.before else 0)
    work = (row.path for row in deleted if row.before and row.before.size and not is_by_product(row.path))
    paths = {*islice(work, _MOST_LOOKED_AT), *(row.path for row in rows if row.after)}
    return [row for row in rows if row.path in paths or is_in_git_dir(row.path)]


class Losses:
    """`files` is the project after the call."""

    def __init__(self, checkpoint: Checkpoint, files: Mapping[str, State], env: Mapping[str, str]) -> None:
        self._checkpoint, self._files, self._env = checkpoint, files, env
        self._content = checkpoint.database.content
        self._git_dir = project.git_dir(checkpoint.root)

    def paths(self) -> Iterator[str]:
        changes = self._checkpoint.own.values()
        moved = {change.after.content for change in changes if change.after and not change.before}
        moved |= {change.after.content for change in changes if change.after and len(changes) > 1}
        candidates = [
            (change, change.before)
            for change in changes
            if change.before and change.before.is_stored and change.before.size and change.before.content not in moved
            if not (is_in_git_dir(change.path) or is_by_product(change.path) or change.path in self._checkpoint.unsure)
        ]
        for change, before in sorted(candidates, key=lambda pair: -pair[1].mtime)[:_MOST_LOOKED_AT]:
            with contextlib.suppress(OSError):
                if self._is_lost(change, before) and not self._is_ignored(change.path):
                    yield change.path

    def unheld(self) -> Iterator[tuple[str, bool]]:
        """Changed files whose old content is not known, each with whether it is gone or has lost most of its size."""
        changes, call = self._checkpoint.own.values(), self._checkpoint.call
        inodes = {change.after.inode for change in changes if change.after and not change.before}
        files = (each for each in changes if each.before and each.before.size and not each.before.is_held)
        for change in islice(files, _MOST_LOOKED_AT):
            path, before, after = change.path, change.before, change.after
            if not before or before.inode in inodes:
                continue
            if is_in_git_dir(path) or is_by_product(path) or path in self._checkpoint.unsure:
                continue
            if (after and (after.size, after.mtime) == (before.size, before.mtime)) or self._is_in_index(before):
                continue
            is_gone = (after.size if after else 0) < before.size * _SMALLEST_SHARE_KEPT
            if self._rules.ignores(path, folder=False):
                if is_gone and not before.mode & 0o100:  # a program is built again
                    yield path, True
            elif is_gone or not (path.endswith(_DATABASES) or ">>" in call.command):
                yield path, is_gone

    def _is_in_index(self, state: State) -> bool:
        """The index has the date of a file that is unchanged."""
        date = struct.pack(">II", *divmod(state.mtime % (2**32 * 10**9), 10**9))
        entry = re.escape(date) + rb"(?s:....)" + re.escape(struct.pack(">I", state.inode % 2**32))
        return bool(self._git_dir and re.search(entry, self._index_before))

    @cached_property
    def _rules(self) -> IgnoreRules:
        return IgnoreRules(self._checkpoint.root, self._env)

    def _is_ignored(self, path: str) -> bool:
        return not os.path.basename(path).startswith(".env") and self._rules.ignores(path, folder=False)

    def _is_lost(self, change: Change, before: State) -> bool:
        after = change.after
        if after and (after.content == before.content or not (after.is_stored or after.is_folder)):
            return False
        old = self._content(before.content)
        new = self._content(after.content) if after and after.is_stored else b""
        if new.startswith(old) or (self._git_dir and _object_id(old) in self._index_after):
            return False
        return (_is_replaced(old, new) or self._is_reverted(new)) and not self._is_in_git(before, _object_id(old))

    def _is_reverted(self, new: bytes) -> bool:
        return bool(new) and bool(self._git_dir) and _object_id(new) in self._index_after

    def _is_in_git(self, before: State, object_id: bytes) -> bool:
        if not self._git_dir:
            return False
        name = object_id.hex()
        try:
            written = os.stat(f"{project.common_dir(self._git_dir)}/objects/{name[:2]}/{name[2:]}").st_mtime_ns
        except OSError:  # behind a filter the ID differs
            return object_id in self._index_before or self._is_in_index(before)
        only_staged = object_id in self._index_before and written > self._last_commit
        return not only_staged or bool(re.search(r"\b(commit|stash|continue)\b", self._checkpoint.call.command))

    def _git_file(self, folder: str, name: str, before: bool) -> State | None:
        path = f"{folder}/{name}".removeprefix(f"{self._checkpoint.root}/")
        change = self._checkpoint.own.get(path) if before else None
        return change.before if change else self._files.get(path)

    def _read(self, state: State | None) -> bytes:
        return self._content(state.content) if state and state.is_stored else b""

    @cached_property
    def _index_before(self) -> bytes:
        return self._read(self._git_file(self._git_dir, "index", before=True))

    @cached_property
    def _index_after(self) -> bytes:
        with contextlib.suppress(OSError), open(f"{self._git_dir}/index", "rb") as file:
            return file.read()  # quicker than its chunks, and after a call they are the same
        return b""

    @cached_property
    def _last_commit(self) -> float:
        """When HEAD last moved before the call. What was committed by then is older."""
        head = self._git_file(self._git_dir, "HEAD", before=True)
        ref, common = os.fsdecode(self._read(head)).strip().removeprefix("ref: "), project.common_dir(self._git_dir)
        states = [head, *(self._git_file(common, name, True) for name in (ref, "packed-refs", "reftable/tables.list"))]
        return max((state.mtime for state in states if state), default=0)


def _object_id(data: bytes) -> bytes:
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).digest()


def is_edited(saved: str, path: str) -> bool:
    """Whether the file still has most of what its saved copy has, as after `sed -i`."""
    if not (os.path.isfile(saved) and os.path.isfile(path)):
        return False
    with contextlib.suppress(OSError), open(saved, "rb") as old, open(path, "rb") as new:
        return not _is_replaced(old.read(1 << 16), new.read(1 << 16))
    return False


def _is_replaced(old: bytes, new: bytes) -> bool:
    """By words, which a formatter keeps."""
    words = set(re.findall(rb"\w+", old[: 1 << 15]))
    kept = words.intersection(re.findall(rb"\w+", new[: 1 << 16]))
    return not new or len(kept) < len(words) * _SMALLEST_SHARE_KEPT

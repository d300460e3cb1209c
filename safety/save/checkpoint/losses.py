"""Whether a call has discarded uncommitted work. An edit or a move discards none. Git is not started."""

from __future__ import annotations

import contextlib
import os
import re
import struct
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice

from rtk.core.git_files import common_dir, git_dir
from rtk.core.ignore import IgnoreRules
from rtk.safety.change import Change
from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.save.checkpoint.coverage import MAY_BE_WORK, is_by_product, is_in_git_dir
from rtk.safety.save.checkpoint.sqlite_units import DATABASE_ENDINGS
from rtk.safety.save.checkpoint.state import State

_MOST_LOOKED_AT = 100
_SMALLEST_SHARE_KEPT = 0.5


def worth_looking_at(rows: list[Change]) -> list[Change]:
    """Of thousands of deleted files, the youngest are enough to tell whether work was lost."""
    deleted = sorted((row for row in rows if not row.after), key=lambda row: -row.before.mtime if row.before else 0)
    work = (row.path for row in deleted if row.before and row.before.size and not is_by_product(row.path))
    unheld = (row.path for row in deleted if row.before and row.before.size and not row.before.is_held)
    paths = {*islice(work, _MOST_LOOKED_AT), *islice(unheld, _MOST_LOOKED_AT), *(row.path for row in rows if row.after)}
    return [row for row in rows if row.path in paths or is_in_git_dir(row.path)]


class Losses:
    """Of a call that has just ended, or, with `files`, of one after which the project had these states."""

    def __init__(self, checkpoint: Checkpoint, files: Mapping[str, State] | None, env: Mapping[str, str]) -> None:
        self._checkpoint, self._env = checkpoint, env
        self._state_after = checkpoint.database.state if files is None else files.get
        self._content = checkpoint.database.content
        self._git_dir = git_dir(checkpoint.root)

    def paths(self) -> Iterator[str]:
        """A source that went during a test run counts too, since an editor's save does not look like that."""
        emptied = [each for each in self._checkpoint.unexpected.values() if not (each.after and each.after.size)]
        changes = [*self._checkpoint.own.values(), *emptied]
        moved = {change.after.content for change in changes if change.after and not change.before}
        moved |= {change.after.content for change in changes if change.after and len(changes) > 1}
        candidates = [
            (change, change.before)
            for change in changes
            if change.before and change.before.is_stored and change.before.size and change.before.content not in moved
            if not (is_in_git_dir(change.path) or is_by_product(change.path) or change.path in self._checkpoint.unsure)
        ]
        arrived = [change for change in changes if change.after and change.after.is_stored and not change.before]
        by_name = {os.path.basename(change.path): change.after for change in arrived}
        by_inode = {change.after.inode: change.after for change in arrived if change.after}
        for change, before in sorted(candidates, key=lambda pair: -pair[1].mtime)[:_MOST_LOOKED_AT]:
            successor = (
                None if change.after else by_inode.get(before.inode) or by_name.get(os.path.basename(change.path))
            )
            with contextlib.suppress(OSError):
                if self._is_ignored(change.path) or not self._is_lost(change, before):
                    continue
                if not successor or _is_replaced(self._content(before.content), self._content(successor.content)):
                    yield change.path  # and it was not moved and then edited

    def unheld(self) -> Iterator[tuple[str, bool]]:
        """Changed paths whose old content is not known, each with whether it is gone or has lost most of its size."""
        changes = self._checkpoint.own.values()
        arrived = {change.after.inode: change.after for change in changes if change.after and not change.before}
        unknown = ((each, each.before) for each in changes if each.before and not each.before.is_held)
        for change, before in islice(unknown, _MOST_LOOKED_AT):
            path, after, moved = change.path, change.after, arrived.get(before.inode)
            if not before.size or (moved and moved.mtime == before.mtime):  # also a folder that a tool makes again
                continue
            is_expendable = is_by_product(path) and (after is not None or not path.endswith(MAY_BE_WORK))
            if is_in_git_dir(path) or is_expendable or path in self._checkpoint.unsure:
                continue
            if before.is_folder:
                if not (after and (after.inode, after.mtime) == (before.inode, before.mtime)):
                    yield path, True
            elif self._is_damaged(change, before):
                yield path, (after.size if after else 0) < before.size * _SMALLEST_SHARE_KEPT

    def _is_damaged(self, change: Change, before: State) -> bool:
        path, after = change.path, change.after
        if (after and (after.size, after.mtime) == (before.size, before.mtime)) or self._is_in_index(before):
            return False
        if before.mode & 0o100 and self._rules.ignores(path, folder=False):  # a program is built again
            return False
        is_gone = (after.size if after else 0) < before.size * _SMALLEST_SHARE_KEPT
        only_grows = path.endswith(DATABASE_ENDINGS) or ">>" in self._checkpoint.call.command
        return is_gone or not only_grows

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
        if self._is_indexed(before):
            return False
        is_only_in_git = not self._checkpoint.database.contents.has(before.content)
        if is_only_in_git and self._is_in_git(before, before.content):
            return False  # reading git's objects is slow
        old = self._content(before.content)
        new = self._content(after.content) if after and after.is_stored else b""
        if new.startswith(old):
            return False
        return (_is_replaced(old, new) or self._is_reverted(after)) and not self._is_in_git(before, before.content)

    def _is_indexed(self, state: State) -> bool:
        return bool(self._git_dir) and state.content in self._index_after

    def _is_reverted(self, after: State | None) -> bool:
        return after is not None and after.is_stored and bool(after.size) and self._is_indexed(after)

    def _is_in_git(self, before: State, object_id: bytes) -> bool:
        if not self._git_dir:
            return False
        name = object_id.hex()
        try:
            written = os.stat(f"{common_dir(self._git_dir)}/objects/{name[:2]}/{name[2:]}").st_mtime_ns
        except OSError:  # behind a filter the ID differs
            return object_id in self._index_before or self._is_in_index(before)
        only_staged = object_id in self._index_before and written > self._last_commit
        return not only_staged or bool(re.search(r"\b(commit|stash|continue)\b", self._checkpoint.call.command))

    def _git_file(self, folder: str, name: str, before: bool) -> State | None:
        path = f"{folder}/{name}".removeprefix(f"{self._checkpoint.root}/")
        change = self._checkpoint.own.get(path) if before else None
        return change.before if change else self._state_after(path)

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
        ref, common = os.fsdecode(self._read(head)).strip().removeprefix("ref: "), common_dir(self._git_dir)
        states = [head, *(self._git_file(common, name, True) for name in (ref, "packed-refs", "reftable/tables.list"))]
        return max((state.mtime for state in states if state), default=0)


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

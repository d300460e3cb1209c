"""What a checkpoint knows of one path."""

from __future__ import annotations

import errno
import hashlib
import os
import stat
import struct
import time
from typing import NamedTuple

NOT_HELD = b""  # a file over a limit, or a folder that is not entered
WAITING = b"?"  # a file that there has been no time to store yet
ENTERED = b"/"

# Why a folder is not entered. Its state has one of these as its size.
REGENERABLE, TOO_LARGE, FOREIGN = range(3)

_TICK, _COARSE_TICK = 20_000_000, 2_000_000_000  # ns in which a file can change again under the same date
_DATALESS = 0x40000000  # macOS's SF_DATALESS
_LAYOUT = struct.Struct("<IQqqQ")
_LATEST = 2**63 - 1


class State(NamedTuple):
    """`content` is git's ID for the bytes, or one of the marks above. With a `ctime` of 0 the dates prove nothing.

    A folder has no dates. If it is not held whole, `mtime` is its birth, which tells a move from a new folder.
    """

    mode: int
    size: int
    mtime: int
    ctime: int
    inode: int
    content: bytes

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)

    @property
    def is_stored(self) -> bool:
        return len(self.content) > 1

    @property
    def is_held(self) -> bool:
        return self.content not in (NOT_HELD, WAITING)

    @property
    def is_closed(self) -> bool:
        """A folder that is not entered."""
        return self.content == NOT_HELD and self.is_folder

    @property
    def is_regenerable(self) -> bool:
        return self.is_closed and self.size == REGENERABLE


def state_of(facts: os.stat_result, content: bytes) -> State:
    if stat.S_ISDIR(facts.st_mode):
        return State(facts.st_mode, 0, 0, 0, facts.st_ino, content)
    return State(facts.st_mode, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_ino, content)


def same(one: State | None, other: State | None) -> bool:
    """In kind, mode and content. Where the content is not known, size, date and inode stand for it."""
    if one is None or other is None or one.mode != other.mode:
        return one is other
    if one.is_held and other.is_held:
        return one.content == other.content and (not one.is_folder or one.mtime == other.mtime)
    return (one.size, one.mtime, one.inode) == (other.size, other.mtime, other.inode)


def begin_digest(size: int) -> hashlib._Hash:
    return hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)


def digest_of(data: bytes | memoryview) -> bytes:
    """The ID of a git blob, so that git's index can name the content of a file that was never read."""
    digest = begin_digest(len(data))
    digest.update(data)
    return digest.digest()


def tick_of(ctime: int) -> int:
    """How coarse the file system's dates are, in ns."""
    return _TICK if ctime % 1_000_000_000 else _COARSE_TICK


def is_recent(ctime: int) -> bool:
    """Whether the file could change again and keep this date."""
    return abs(time.time_ns() - ctime) < tick_of(ctime)


def is_dataless(facts: os.stat_result) -> bool:
    """Whether it is only in the cloud, so that reading or listing it would download it."""
    return bool(getattr(facts, "st_flags", 0) & _DATALESS)


EMPTY = digest_of(b"")


def read(path: str) -> tuple[os.stat_result, bytes]:
    """A file's bytes or a link's target. It never follows a link, nor waits on a FIFO that has taken the place."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        if error.errno != errno.ELOOP:
            raise
        return os.lstat(path), os.fsencode(os.readlink(path))
    try:
        facts = os.fstat(descriptor)
        return facts, os.read(descriptor, facts.st_size) if stat.S_ISREG(facts.st_mode) and facts.st_size else b""
    finally:
        os.close(descriptor)


def packed(state: State | None) -> bytes | None:
    if state is None:
        return None
    mode, size, mtime, ctime, inode, content = state
    if abs(mtime) > _LATEST:
        mtime = max(-_LATEST, min(mtime, _LATEST))
    return _LAYOUT.pack(mode, size, mtime, ctime, inode) + content


def unpacked(data: bytes) -> State:
    return State._make((*_LAYOUT.unpack_from(data), data[_LAYOUT.size :]))

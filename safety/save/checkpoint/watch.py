"""Which paths may have changed, from Linux's inotify, so that the resident need not look at every file."""

from __future__ import annotations

import ctypes
import errno
import os
import struct

import psutil

from rtk.core.paths import inside

_EVENTS = 0x3CE | 0x01000000 | 0x02000000  # written, attributes, moved, created, deleted; a folder, and no link to one
_OVERFLOW, _WATCH_ENDED = 0x4000, 0x8000
_HEADER = struct.Struct("iIII")
_LOCAL = frozenset("ext2 ext3 ext4 xfs btrfs f2fs zfs bcachefs tmpfs overlay ecryptfs".split())


class Watch:
    """The kernel queues an event before the change returns, so the queue is complete whenever it is read."""

    def __init__(self, libc: ctypes.CDLL, descriptor: int) -> None:
        self._libc, self._descriptor = libc, descriptor
        self._folders: dict[int, str] = {}

    @classmethod
    def start(cls, root: str) -> Watch | None:
        """None where there is no inotify, or another machine may write to the files."""
        libc = ctypes.CDLL(None, use_errno=True)
        if not hasattr(libc, "inotify_init1"):
            return None
        kinds = {mount.mountpoint: mount.fstype for mount in psutil.disk_partitions(all=True)}
        own = max((point for point in kinds if inside(root, point)), key=len, default="")
        if not all(kinds.get(point) in _LOCAL for point in [own, *(p for p in kinds if inside(p, root))]):
            return None
        descriptor = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        return cls(libc, descriptor) if descriptor >= 0 else None

    def add(self, path: str, name: str) -> None:
        """Call it before the folder is listed. Out of watches, it gives back those that it has, for other programs."""
        if self._descriptor >= 0:
            number = self._libc.inotify_add_watch(self._descriptor, os.fsencode(path), _EVENTS)
            if number >= 0:
                self._folders[number] = name
            elif ctypes.get_errno() not in (errno.ENOENT, errno.ENOTDIR, errno.EACCES):
                self.close()

    def take(self) -> set[str] | None:
        """The paths with news since the last call, or None if any may have changed."""
        paths: set[str] = set()
        complete = self._descriptor >= 0
        while self._descriptor >= 0:
            try:
                data = os.read(self._descriptor, 1 << 16)
            except BlockingIOError:
                break
            at = 0
            while at < len(data):
                number, mask, _, length = _HEADER.unpack_from(data, at)
                at += _HEADER.size + length
                if mask & _OVERFLOW:
                    complete = False
                elif mask & _WATCH_ENDED:
                    self._folders.pop(number, None)
                elif length and (folder := self._folders.get(number)) is not None:
                    name = os.fsdecode(data[at - length : at].rstrip(b"\0"))
                    paths.add(f"{folder}/{name}" if folder else name)
        return paths if complete else None

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1

"""The tracked files that are unchanged since git stored them. Git's index names their content."""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Iterator, Mapping

from rtk.core.git_files import GitConfig, bytes_in, git_dir
from rtk.safety.save.checkpoint.state import State, digest_of, read

_HEADER = 12
_DATES = struct.Struct(">4I4xI12xI20s")  # ctime and mtime in seconds and ns, inode, size, and the object's ID
_FLAGS_AT = 60
_EXTENDED, _STAGE = 0x40, 0x30
_LONGEST_NAME = 0xFFF  # that the flags can give
_BITS_32 = 0xFFFFFFFF
_FILTERS = re.compile(rb"(?m)^[^#\n]*[ \t](filter=|ident\b|working-tree-encoding=)")
_LINE_ENDS = re.compile(rb"(?m)^[^#\n]*[ \t](text|eol|crlf)\b")


class UnreadableIndex(Exception):
    pass


def entries_of(index: bytes) -> Iterator[tuple[bytes, int]]:
    """Each merged path, and where its entry begins. dulwich takes many times as long as a scan for this."""
    if index[:4] != b"DIRC" or len(index) < _HEADER:
        raise UnreadableIndex
    version, count = struct.unpack_from(">II", index, 4)
    at, name = _HEADER, b""
    try:
        for _ in range(count):
            flags = index[at + _FLAGS_AT]
            name_at = at + _FLAGS_AT + (4 if flags & _EXTENDED else 2)
            if version == 4:  # a path is given as a change to the one before
                dropped, name_at = _varint(index, name_at)
                end = index.index(0, name_at)
                name, following = name[: len(name) - dropped] + index[name_at:end], end + 1
            else:
                end = index.index(0, name_at)
                name, following = index[name_at:end], at + ((end - at + 8) & ~7)
            if min(len(name), _LONGEST_NAME) != (flags & 0x0F) << 8 | index[at + _FLAGS_AT + 1]:
                raise UnreadableIndex  # as with SHA-256, whose entries are longer
            if not flags & _STAGE:
                yield name, at
            at = following
    except (IndexError, ValueError):
        raise UnreadableIndex from None


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = data[at] & 0x7F
    while data[at] & 0x80:
        at += 1
        value = (value + 1) << 7 | data[at] & 0x7F
    return value, at + 1


class CleanFiles:
    """Of the work tree at `tree`."""

    def __init__(self, tree: str, env: Mapping[str, str]) -> None:
        self._tree = tree
        config = GitConfig(tree, env)
        self._written, self._index = 0, b""
        self._entries: dict[int, int] = {}  # by the name's hash, which is smaller; the inode and the dates confirm it
        attribute_files = [config.info_file("attributes"), config.user_file("attributesfile", "attributes")]
        attribute_files += ["/etc/gitattributes", f"{tree}/.gitattributes"]
        try:
            facts, self._index = read(f"{git_dir(tree)}/index")
            self._written = facts.st_mtime_ns
            for name, at in entries_of(self._index):
                self._entries[hash(name)] = at
                if name.endswith(b"/.gitattributes"):
                    attribute_files.append(f"{tree}/{os.fsdecode(name)}")
        except (OSError, UnreadableIndex):
            self._entries.clear()
        if config.value("objectformat", "extensions") not in ("", "sha1"):
            self._entries.clear()
        attributes = b"\n".join(map(bytes_in, attribute_files))
        self._has_filters = bool(_FILTERS.search(attributes))
        self._converts_line_ends = bool(_LINE_ENDS.search(attributes)) or config.is_on("autocrlf")

    def content_of(self, name: str, seen: State) -> bytes | None:
        """The ID of the blob that has exactly this file's bytes. `name` is relative to the work tree."""
        at = self._entries.get(hash(os.fsencode(name)))
        if at is None or seen.is_link or not seen.ctime:
            return None
        changed, changed_ns, written, written_ns, inode, size, object_id = _DATES.unpack_from(self._index, at)
        noted = (size, written * 10**9 + written_ns, changed * 10**9 + changed_ns, inode)
        is_unchanged = noted == (seen.size, seen.mtime, seen.ctime, seen.inode & _BITS_32)
        if not is_unchanged or seen.ctime >= self._written:  # it may have changed again within the clock's tick
            return None
        if (self._has_filters or self._converts_line_ends) and self._is_converted(name, object_id):
            return None
        return bytes(object_id)

    def _is_converted(self, name: str, object_id: bytes) -> bool:
        try:
            _, data = read(f"{self._tree}/{name}")
        except OSError:
            return True
        if self._has_filters or b"\r" in data:
            return digest_of(data) != object_id
        return False

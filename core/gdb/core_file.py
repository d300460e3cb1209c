"""What the notes of a 64-bit Linux core dump say, read without starting anything."""

from __future__ import annotations

import os
import stat
import struct
from enum import IntEnum

MOST_BYTES = 256 << 20
_MOST_NOTES = 16 << 20
_ENTRY_POINT = 9  # AT_ENTRY


class Note(IntEnum):
    THREAD = 1
    PROCESS = 3
    AUXILIARY = 6
    FILES = 0x46494C45
    SIGNAL = 0x53494749


class CoreFile:
    """`command` has at most 80 characters. `program` and `files` are the paths that were mapped."""

    def __init__(self, path: str, facts: os.stat_result, notes: dict[int, bytes], full_size: int) -> None:
        self.path, self.time, self.owner = path, facts.st_mtime, facts.st_uid
        self.is_cut = facts.st_size < full_size
        self.signal, self.pid, self.session = struct.unpack_from("12xh18xi8xi", notes[Note.THREAD])
        self.command = os.fsdecode(notes.get(Note.PROCESS, b"")[56:].partition(b"\0")[0]).strip()
        table = notes.get(Note.FILES, bytes(16))
        count = struct.unpack_from("Q", table)[0]
        names = map(os.fsdecode, table[16 + 24 * count :].split(b"\0"))
        mapped = list(zip(struct.iter_unpack("3Q", table[16 : 16 + 24 * count]), names, strict=False))
        entry = dict(struct.iter_unpack("2Q", notes.get(Note.AUXILIARY, b""))).get(_ENTRY_POINT, 0)
        self.program = next((name for (start, end, _), name in mapped if start <= entry < end), "")
        self.files = list(dict.fromkeys(name for _, name in mapped))


def read(path: str) -> CoreFile | None:
    """None for anything else."""
    try:
        file = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            facts = os.fstat(file)
            return CoreFile(path, facts, *_notes(file)) if stat.S_ISREG(facts.st_mode) else None
        finally:
            os.close(file)
    except (OSError, ValueError, KeyError, OverflowError, struct.error):
        return None


def _notes(file: int) -> tuple[dict[int, bytes], int]:
    """The first of each kind, and the size that the file should have."""
    magic, kind, table_at, count = struct.unpack("5s11xH14xQ16xH6x", os.pread(file, 64, 0))
    if (magic, kind) != (b"\x7fELF\x02", 4):
        raise ValueError
    found: dict[int, bytes] = {}
    segments = list(struct.iter_unpack("I4xQ16xQ16x", os.pread(file, 56 * count, table_at)))
    for segment, offset, size in segments:
        data, at = os.pread(file, min(size, _MOST_NOTES), offset) if segment == 4 else b"", 0
        while at + 12 <= len(data):
            name_size, content_size, note = struct.unpack_from("3I", data, at)
            is_ours = data[at + 12 : at + 17] == b"CORE\0"
            at += 12 + name_size + -name_size % 4
            if is_ours:
                found.setdefault(note, data[at : at + content_size])
            at += content_size + -content_size % 4
    return found, max(offset + size for _, offset, size in segments)

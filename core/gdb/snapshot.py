"""A core dump of a stopped 64-bit process, for gdb to read.

gdb could attach instead, but Yama (as on Ubuntu) allows that only to an ancestor. And unlike the kernel's dump, this
one has the stacks even when it is cut short.
"""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Sequence
from typing import IO, NamedTuple

from rtk.core.gdb import ptrace
from rtk.core.gdb.core_file import MOST_BYTES, Note

_MOST_OF_A_STACK = 1 << 20
_PAGE = os.sysconf("SC_PAGE_SIZE")
_MOST_SEGMENTS = 60_000
_MAPPING = re.compile(rb"(?m)^(\w+)-(\w+) (\S+) (\w+) \S+ \d+ *(.*)\n(?:.*\n)*?Anonymous: +(\d+)")


class _Mapping(NamedTuple):
    start: int
    end: int
    offset: int
    path: bytes
    only_in_memory: bool


def nameless_file() -> IO[bytes]:
    if hasattr(os, "memfd_create"):  # a sandbox may have no folder to write to
        return open(os.memfd_create("rtk-gdb"), "w+b")
    import tempfile  # the Pythons of conda and uv are built for a C library without memfd_create

    return tempfile.TemporaryFile()


def _read(thread: int, name: str, size: int = -1) -> bytes:
    with open(f"/proc/{thread}/{name}", "rb") as file:
        return file.read(size)


def _mappings(thread: int) -> list[_Mapping]:
    found = []
    for start, end, mode, offset, path, anonymous in _MAPPING.findall(_read(thread, "smaps")):
        only_in_memory = mode.startswith(b"r") and (path == b"[vdso]" or anonymous != b"0")
        found.append(_Mapping(int(start, 16), int(end, 16), int(offset, 16), path, only_in_memory))
    return found


def _spans(mappings: Sequence[_Mapping], stack_pointers: Sequence[int]) -> list[tuple[int, int]]:
    """The top of each stack, then the other mappings from the smallest up, as far as the limit."""
    stacks: list[tuple[int, int]] = []
    others: list[tuple[int, int]] = []
    for each in (each for each in mappings if each.only_in_memory):
        # After an overflow the pointer is below its stack.
        inside = [at for at in stack_pointers if each.start - _MOST_OF_A_STACK < at < each.end]
        if inside and each.end - each.start > _MOST_OF_A_STACK and each.path == b"[stack]":
            start = max(each.start, min(inside) // _PAGE * _PAGE - _PAGE)
            stacks.append((start, min(each.end, start + 8 * _MOST_OF_A_STACK)))
        else:
            (stacks if inside and each.end - each.start <= 64 << 20 else others).append((each.start, each.end))
    chosen, room = [], MOST_BYTES
    for start, end in stacks + sorted(others, key=lambda span: span[1] - span[0]):
        if end - start <= room:
            chosen.append((start, end))
            room -= end - start
    return sorted(chosen[:_MOST_SEGMENTS])


def _note(kind: Note, content: bytes) -> bytes:
    return struct.pack("III8s", 5, len(content), kind, b"CORE") + content + bytes(-len(content) % 4)


def _notes(registers: dict[int, bytes], signal_info: bytes, mappings: Sequence[_Mapping]) -> bytes:
    first = next(iter(registers))
    number = struct.unpack_from("i", signal_info)[0] if signal_info else 0
    threads = [
        _note(Note.THREAD, struct.pack("i8xh18xi76x", number, number, thread) + saved + bytes(8))
        for thread, saved in registers.items()
    ]
    files = [each for each in mappings if each.path.startswith(b"/")]
    table = b"".join(struct.pack("3Q", each.start, each.end, each.offset // _PAGE) for each in files)
    command = _read(first, "cmdline", 79).replace(b"\0", b" ")
    process = [
        _note(Note.PROCESS, struct.pack("24xi28x80s", int(ptrace.status_field(first, "Tgid")), command)),
        _note(Note.SIGNAL, signal_info) if signal_info else b"",
        _note(Note.AUXILIARY, _read(first, "auxv")),
        _note(Note.FILES, struct.pack("2Q", len(files), _PAGE) + table + b"".join(each.path + b"\0" for each in files)),
    ]
    return b"".join([threads[0], *process, *threads[1:]])


def write(file: IO[bytes], threads: Sequence[int], signal_info: bytes = b"") -> None:
    """The first thread is the one with the signal. Raises OSError or ValueError."""
    registers = {thread: saved for thread in threads if (saved := ptrace.registers(thread))}
    if not registers:
        raise ValueError("it cannot be traced here")
    first = next(iter(registers))
    header = _read(first, "exe", 24)
    if header[4] != 2:
        raise ValueError("it is a 32-bit program")
    mappings = _mappings(first)
    spans = _spans(mappings, [ptrace.stack_pointer(saved) for saved in registers.values()])
    notes = _notes(registers, signal_info, mappings)
    at = 64 + 56 * (len(spans) + 1)
    file.write(header[:16] + struct.pack("H", 4) + header[18:])
    file.write(struct.pack("3QI6H", 0, 64, 0, 0, 64, 56, len(spans) + 1, 0, 0, 0))
    file.write(struct.pack("II6Q", 4, 0, at, 0, 0, len(notes), 0, 4))
    at += len(notes)
    for start, end in spans:
        file.write(struct.pack("II6Q", 1, 6, at, start, 0, end - start, end - start, 1))
        at += end - start
    file.write(notes)
    with open(f"/proc/{first}/mem", "rb", buffering=0) as memory:
        for start, end in spans:
            try:
                data = os.pread(memory.fileno(), end - start, start)
            except OSError:
                data = b""
            file.write(data.ljust(end - start, b"\0"))
    file.flush()

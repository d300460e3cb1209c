"""What an executable's header says, read without starting anything."""

from __future__ import annotations

import os
import stat
import struct

_MOST_TABLE = 1 << 20
_SANITIZERS = (b"__asan_init", b"__tsan_init", b"__msan_init", b"__lsan_init", b"__hwasan_init", b"liblsan.so")

_PLAIN_LIBRARIES = (b"libc.", b"libm.", b"libstdc++.", b"libc++", b"libgcc_s.", b"ld-linux", b"ld-musl")
_MOVES_ON = tuple(
    b"exec fexec posix_spawn system popen wordexp dlopen dlmopen syscall daemon chdir fchdir "
    b"_ZNSt10filesystem12current_path".split()
)
_NOTICES_A_TRACER = tuple(
    b"pthread_create thrd_create _ZNSt6thread GOMP_ __kmpc aio_ clone fork vfork prctl getppid alarm ualarm setitimer "
    b"timer epoll_ sigtimedwait sigwait semop semtimedop setsockopt setsid setpg tcsetpgrp".split()
)


class Executable:
    """`imports` has the names of its libraries and of their functions; `symbols` its own names too."""

    def __init__(self, sections: set[bytes], imports: bytes, symbols: bytes, privileged: bool) -> None:
        self._imports = imports.split(b"\0")
        self.has_debug_info = bool(sections & {b".debug_info", b".zdebug_info"})
        self.sanitized = any(mark in names for names in (imports, symbols) for mark in _SANITIZERS)
        is_tracer = b"ptrace" in self._imports
        # A sanitizer and Go's runtime report a crash better than gdb, and tracing takes privileges away.
        self.traceable = not (self.sanitized or privileged or is_tracer or b".go.buildinfo" in sections)

    @property
    def _stays(self) -> bool:
        """For certain it runs no other program, and keeps its folder."""
        libraries = [name for name in self._imports if b".so" in name]
        known = bool(libraries) and all(name.startswith(_PLAIN_LIBRARIES) for name in libraries)
        return known and not any(name.startswith(_MOVES_ON) for name in self._imports)

    @property
    def is_plain(self) -> bool:
        """For certain one thread, with no child, no timer and no wait that a tracer can disturb."""
        return self.traceable and self._stays and not any(name.startswith(_NOTICES_A_TRACER) for name in self._imports)


def examine(path: str) -> Executable | None:
    """None for anything but an ELF program."""
    try:
        facts = os.stat(path)
        if not stat.S_ISREG(facts.st_mode) or not os.access(path, os.X_OK):
            return None
        file = os.open(path, os.O_RDONLY)
        try:
            return _examine(file, bool(facts.st_mode & (stat.S_ISUID | stat.S_ISGID)))
        finally:
            os.close(file)
    except (OSError, ValueError, IndexError, OverflowError, struct.error):
        return None


def _examine(file: int, privileged: bool) -> Executable | None:
    header = os.pread(file, 64, 0)
    if header[:4] != b"\x7fELF":
        return None
    order, word = "<" if header[5] == 1 else ">", "Q" if header[4] == 2 else "I"
    kind, *_, offset, _, _, _, _, size, count, names_at = struct.unpack_from(f"{order}HHI3{word}I6H", header, 16)
    if kind not in (2, 3):
        return None
    table = os.pread(file, min(size * count, _MOST_TABLE), offset)
    rows = [struct.unpack_from(f"{order}II4{word}", table, at * size) for at in range(count)]

    def content(row: tuple[int, ...]) -> bytes:
        return os.pread(file, min(row[5], _MOST_TABLE), row[4])

    names = content(rows[names_at]) if rows else b""
    sections = {names[row[0] : names.find(b"\0", row[0])]: row for row in rows}
    imports, symbols = (content(sections[name]) if name in sections else b"" for name in (b".dynstr", b".strtab"))
    return Executable(set(sections), imports, symbols, privileged)

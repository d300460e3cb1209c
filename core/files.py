"""Reading files as people save them, and replacing them whole or not at all."""

from __future__ import annotations

import os
import stat
import time

BUILT_IN = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + "/rules"
_USUAL_SIZE = 64 << 10  # a buffer for the largest allowed file costs more than reading a usual one


class FileProblem(Exception):
    """A file cannot be used. The message names the cause, and `line` the place if there is one."""

    def __init__(self, message: str, line: int = 0, path: str = "") -> None:
        super().__init__(message)
        self.message, self.line, self.path = message, line, path

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line) if part)
        return f"{place}: {self.message}" if place else self.message


def described(error: OSError | FileProblem, path: str) -> str:
    """Why a file cannot be used, with its line where there is one."""
    if isinstance(error, FileProblem):
        return str(FileProblem(error.message, error.line, path))
    return f"{path}: {error.strerror}"


def read_bytes(path: str, most: int = 8 << 20) -> bytes:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # a FIFO in a file's place must not hang the hook
    try:
        with open(descriptor, "rb", closefd=False) as file:
            data = file.read(min(most, _USUAL_SIZE) + 1) or b""
            if _USUAL_SIZE < len(data) <= most:
                data += file.read(most + 1 - len(data)) or b""
    finally:
        os.close(descriptor)
    if len(data) > most:
        raise FileProblem(f"larger than the limit of {most >> 10} KB", path=path)
    return data


def read_left_file(path: str, most: int) -> bytes:
    """The start of a file that a sandboxed command has left, or nothing. It could have put a link to any file there."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            facts = os.fstat(file.fileno())
            is_plain = stat.S_ISREG(facts.st_mode) and facts.st_nlink == 1
            return file.read(most) if is_plain else b""
    except OSError:
        return b""


def read_text(path: str, most: int = 8 << 20) -> str:
    """A file of another tool's, or one that rtk ships or writes. Those are UTF-8."""
    return _with_plain_line_ends(read_bytes(path, most).decode("utf-8-sig", "replace"))


def read_authored(path: str) -> str:
    """A config, rule, skill or filter file, which a person may have saved as UTF-8, UTF-16 or Windows-1252."""
    if path.startswith(BUILT_IN):
        return read_text(path)
    from bs4.dammit import UnicodeDammit  # it tries the encodings in order; statistical detectors garble short UTF-8

    decoded = UnicodeDammit(read_bytes(path), user_encodings=["utf-8", "windows-1252"])
    return _with_plain_line_ends(decoded.unicode_markup or "")


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_atomically(path: str, data: bytes, mode: int | None = None, durable: bool = True) -> None:
    """Follows a link. Keeps the owner and, unless one is given, the mode."""
    path = os.path.realpath(path) if os.path.islink(path) else path
    temporary = os.path.join(os.path.dirname(path), f".rtk-{os.urandom(6).hex()}.tmp")
    before = os.stat(path) if os.path.exists(path) else None
    if mode is None and before:
        mode = before.st_mode & 0o7777
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode or 0o666), "wb") as file:
            file.write(data)
            file.flush()
            if before and os.geteuid() == 0:
                os.fchown(file.fileno(), before.st_uid, before.st_gid)
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            if durable:
                os.fsync(file.fileno())
        os.replace(temporary, path)
    except BaseException:
        if os.path.lexists(temporary):
            os.unlink(temporary)
        raise


def expire(folder: str, seconds: int) -> None:
    """Delete the folder's files that are older than this."""
    try:
        for entry in os.scandir(folder):
            if time.time() - entry.stat().st_mtime > seconds:
                os.unlink(entry.path)
    except OSError:  # another process is at it, or the next one will be
        return


def digest(key: str) -> str:
    """A file name for any text."""
    import hashlib  # slow to import

    return hashlib.sha256(key.encode("utf-8", "replace")).hexdigest()[:16]


def checksum(key: str) -> str:
    """The weaker name that releases gave to a checkpoint's database and to a running conversation's prelude."""
    import zlib

    data = key.encode("utf-8", "replace")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


class Locked:
    """Holds a folder against other rtk processes. The lock ends with the process, however that ends."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def __enter__(self) -> None:
        import fcntl

        self._descriptor = os.open(self._folder, os.O_RDONLY)
        fcntl.flock(self._descriptor, fcntl.LOCK_EX)

    def __exit__(self, *error: object) -> None:
        os.close(self._descriptor)

"""The bytes of files, by digest: in the database, in the sealed folder, or in git's objects."""

from __future__ import annotations

import contextlib
import os
import re
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

from rtk.core.files import write_atomically
from rtk.safety.save.checkpoint.objects import HeldObjects
from rtk.safety.save.checkpoint.state import EMPTY, begin_digest, digest_of

LARGEST_WHOLE = 256 << 10
"""A larger file goes in chunks of this size, so that an append or a database's new page costs one chunk."""
_DIGEST = 20
_LARGEST_COMPRESSED = 8 << 20  # compressing more would keep the hook waiting
_INDEX_BOUNDARY = re.compile(rb"\xa5[\x00-\x1f]")  # occurs by chance in the object IDs of git's index
_SMALLEST_INDEX_CHUNK, _LARGEST_INDEX_CHUNK = 8 << 10, 64 << 10


class Contents:
    def __init__(self, query: Callable[..., sqlite3.Cursor], sealed_folder: str, objects: HeldObjects) -> None:
        self._query, self.sealed_folder, self._objects = query, sealed_folder, objects

    def has(self, digest: bytes) -> bool:
        return self._query("SELECT 1 FROM contents WHERE digest = ?", digest).fetchone() is not None

    def store(self, data: bytes | memoryview, compress: bool = True) -> bytes:
        """Returns the digest."""
        digest = digest_of(data)
        if data and not self.has(digest):
            self._query("INSERT INTO contents VALUES (?, 0, ?)", digest, zlib.compress(data, int(compress)))
        return digest

    def store_large(self, file: BinaryIO, size: int) -> bytes:
        """It is never all in memory."""
        chunks = iter(lambda: file.read(min(LARGEST_WHOLE, size - file.tell())), b"")
        return self._store_chunks(chunks, size, compress=size <= _LARGEST_COMPRESSED)

    def store_index(self, data: bytes) -> bytes:
        """A new entry shifts all that follows it, so git's index is cut by its content."""
        return self._store_chunks(_index_chunks(data), len(data), compress=len(data) <= _LARGEST_COMPRESSED // 8)

    def _store_chunks(self, chunks: Iterable[bytes | memoryview], size: int, compress: bool) -> bytes:
        whole, listing = begin_digest(size), []
        for chunk in chunks:
            whole.update(chunk)
            listing.append(self.store(chunk, compress))
        self._query("INSERT OR IGNORE INTO contents VALUES (?, 1, ?)", whole.digest(), b"".join(listing))
        return whole.digest()

    def store_sealed(self, data: bytes, digest: bytes = b"") -> bytes:
        """For a file that a client denies to the model."""
        digest = digest or digest_of(data)
        if data and not os.path.exists(path := self.sealed_file(digest)):
            os.makedirs(self.sealed_folder, 0o700, exist_ok=True)
            write_atomically(path, data, 0o600, durable=False)
        return digest

    def sealed_file(self, digest: bytes) -> str:
        return f"{self.sealed_folder}/{digest.hex()}"

    def seal(self, digests: Iterable[bytes]) -> None:
        """Move what was stored before a rule denied it."""
        self._query("PRAGMA secure_delete = ON")
        for digest in filter(self.has, digests):
            for each in [digest, *self.chunks_of(digest)]:  # another file may share a chunk
                self.store_sealed(self.read(each), each)
                self._query("DELETE FROM contents WHERE digest = ?", each)

    def chunks_of(self, digest: bytes) -> list[bytes]:
        row = self._query("SELECT data FROM contents WHERE digest = ? AND chunked", digest).fetchone()
        return _split(row[0]) if row else []

    def stored_size(self, digest: bytes) -> int:
        row = self._query("SELECT length(data) FROM contents WHERE digest = ?", digest).fetchone()
        return int(row[0]) if row else 0

    def read(self, digest: bytes) -> bytes:
        if digest == EMPTY:
            return b""
        row = self._query("SELECT chunked, data FROM contents WHERE digest = ?", digest).fetchone()
        if row is None:
            return self._read_elsewhere(digest)
        try:
            return b"".join(map(self.read, _split(row[1]))) if row[0] else zlib.decompress(row[1])
        except zlib.error:
            raise OSError(5, "its saved content is damaged") from None

    def _read_elsewhere(self, digest: bytes) -> bytes:
        with contextlib.suppress(OSError), open(self.sealed_file(digest), "rb") as file:
            return file.read()
        data = self._objects.read(digest)
        if data is None:
            raise FileNotFoundError(2, "its saved content has been pruned, or is hidden from this sandbox")
        return data

    def keep_only(self, needed: set[bytes]) -> None:
        """`needed` gains the chunks of its files."""
        for (digest,) in self._query("SELECT digest FROM contents WHERE chunked").fetchall():
            if digest in needed:
                needed.update(self.chunks_of(digest))
        for (digest,) in self._query("SELECT digest FROM contents").fetchall():
            if digest not in needed:
                self._query("DELETE FROM contents WHERE digest = ?", digest)
        for name in os.listdir(self.sealed_folder) if os.path.isdir(self.sealed_folder) else ():
            if name.isalnum() and bytes.fromhex(name) not in needed:
                os.unlink(f"{self.sealed_folder}/{name}")


def _split(listing: bytes) -> list[bytes]:
    return [listing[at : at + _DIGEST] for at in range(0, len(listing), _DIGEST)]


def _index_chunks(data: bytes) -> Iterator[memoryview]:
    view, at = memoryview(data), 0
    while at < len(data):
        found = _INDEX_BOUNDARY.search(data, at + _SMALLEST_INDEX_CHUNK, at + _LARGEST_INDEX_CHUNK)
        end = found.end() if found else at + _LARGEST_INDEX_CHUNK
        yield view[at:end]
        at = end

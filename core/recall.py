"""The store behind `rtk recall`: `recall/v1/ID.out` is the bare output, `ID.cut` what was left out.

`ID.from` names the project in which it was printed. Entries of earlier releases have none.

Where the store is read-only, the same files go to the spool, and stay there.
"""

from __future__ import annotations

import contextlib
import os
import time

from rtk.core import spool
from rtk.core.paths import data_dir, home, inside, is_repository, private_dir, project_root, resolved, working_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

FOLDER = "recall/v1"
MOST_PER_FILE = 32 << 20
MOST_IN_ALL = 200 << 20
LIFETIME = 3 * 86400
ANY_KEY = "k3x9q"  # stands in a recorded call where the store would give one
_IN_MEMORY = 1 << 20
_PRUNE_EVERY_BYTES = 8 << 20
_PRUNE_EVERY_SECONDS = 3600
_BLOCK = 4096
_SPOOLED = "recall-v1"
_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"


class Entry:
    """One run's output. A store that cannot be written to is no error: nothing is cut then."""

    def __init__(self, env: Mapping[str, str] = os.environ, project: str = "") -> None:
        self.key = ""
        self._project = project
        self._env = env
        self._folder = ""
        self._held = bytearray()
        self._sizes = {"out": 0, "cut": 0}
        self._broken = self._cut_is_full = False

    @property
    def stored(self) -> bool:
        return bool(self.key) and not self._broken

    def add_bare(self, data: bytes) -> None:
        if self._broken or self._sizes["out"] > MOST_PER_FILE:
            return
        self._held += data[: MOST_PER_FILE + 1]
        if len(self._held) > _IN_MEMORY:
            self._spill()

    def keep(self, lines: Sequence[str]) -> str | None:
        data = ("\n".join(lines) + "\n").encode("utf-8", "surrogateescape")
        fits = self._sizes["cut"] + len(data) <= MOST_PER_FILE
        self._cut_is_full |= not fits  # or a later, smaller cut would leave a gap
        return self.key if not self._cut_is_full and self._append("cut", data) else None

    def close(self, wanted: bool) -> None:
        with contextlib.suppress(OSError):
            if wanted or self._sizes["cut"]:
                self._spill()
                if self.key:
                    _prune_when_due(self._folder, sum(self._sizes.values()))
            elif self.key:
                _delete(self._folder, self.key)
                self.key = ""

    def _spill(self) -> None:
        if self._sizes["out"] > MOST_PER_FILE:
            return
        self._append("out", bytes(self._held))
        self._held.clear()
        if self._sizes["out"] > MOST_PER_FILE:
            self._append("out", b"\n[rtk: the output past this point was too large to keep]\n")

    def _append(self, kind: str, data: bytes) -> bool:
        if self._broken:
            return False
        try:
            if not self.key:
                self._reserve()
            # Opened anew each time: an entry that is never closed must not cost the resident a descriptor.
            file = os.open(f"{self._folder}/{self.key}.{kind}", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
            try:
                self._broken = os.write(file, data) != len(data)
            finally:
                os.close(file)
        except OSError:
            self._broken = True
        self._sizes[kind] += len(data)
        return not self._broken

    def _reserve(self) -> None:
        try:
            self._reserve_in(private_dir(FOLDER, self._env))
        except OSError:
            folder = f"{spool.writable(self._env)}/{_SPOOLED}"
            os.makedirs(folder, 0o700, exist_ok=True)
            self._reserve_in(folder)

    def _reserve_in(self, folder: str) -> None:
        while not self.key:
            key = "".join(_ALPHABET[byte % len(_ALPHABET)] for byte in os.urandom(5))
            with contextlib.suppress(FileExistsError):
                os.close(os.open(f"{folder}/{key}.out", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
                self._folder, self.key = folder, key
        with open(f"{folder}/{self.key}.from", "wb") as file:
            file.write(os.fsencode(self._project or project_of(working_dir())))


def store(data: bytes, project: str, env: Mapping[str, str] = os.environ) -> str | None:
    """Keep a whole output, and return its ID."""
    entry = Entry(env, project)
    entry.add_bare(data)
    entry.close(wanted=True)
    return entry.key if entry.stored else None


def _prune_when_due(folder: str, added: int) -> None:
    """Listing the store on every run would be slow, so a tally file grows by a byte for each block stored."""
    with open(f"{folder}/tally", "a+b") as tally:
        tally.write(b"." * (added // _BLOCK + 1))
        due = tally.tell() * _BLOCK > _PRUNE_EVERY_BYTES
        tally.seek(0)
        last = tally.read(10)
        if due or not last.isdigit() or time.time() - int(last) > _PRUNE_EVERY_SECONDS:
            tally.truncate(0)
            tally.write(b"%010d" % time.time())
            prune(folder)


def _entries(folder: str) -> list[tuple[float, int, str]]:
    """Time, size and name of each file, newest first."""
    found = []
    for name in os.listdir(folder):
        if name.endswith((".out", ".cut")):
            with contextlib.suppress(OSError):
                facts = os.lstat(f"{folder}/{name}")
                found.append((facts.st_mtime, max(facts.st_size, _BLOCK), name))
    return sorted(found, reverse=True)


def prune(folder: str) -> None:
    total = 0
    for changed, size, name in _entries(folder):
        total += size
        if total > MOST_IN_ALL or time.time() - changed > LIFETIME:
            _delete(folder, name[:-4])


def _delete(folder: str, key: str) -> None:
    for kind in ("out", "cut", "from"):
        with contextlib.suppress(OSError):
            os.unlink(f"{folder}/{key}.{kind}")


def expire(env: Mapping[str, str]) -> None:
    for folder in _folders(env):
        prune(folder)


def project_of(cwd: str) -> str:
    return resolved(project_root(resolved(cwd))) if cwd else ""


def origin(path: str) -> str | None:
    """The project in which the entry with this file was printed. None for an entry of an earlier release."""
    try:
        with open(f"{path[:-4]}.from", "rb") as file:
            return os.fsdecode(file.read(4096))
    except OSError:
        return None


def belongs_to(path: str, project: str, env: Mapping[str, str] = os.environ) -> bool:
    """Without a repository a project has no known root, so a folder above or below counts too, short of HOME."""
    printed_in = origin(path)
    if not (printed_in and project) or printed_in == project:
        return printed_in == project
    outer, inner = sorted((printed_in, project), key=len)
    is_shared = inside(resolved(home(env)), outer) or outer.count("/") < 2
    return inside(inner, outer) and not (is_shared or is_repository(inner) or is_repository(outer))


def _folders(env: Mapping[str, str]) -> list[str]:
    folders = [f"{data_dir(env)}/{FOLDER}", *(f"{each}/{_SPOOLED}" for each in spool.existing(env))]
    return [folder for folder in folders if os.path.isdir(folder) and os.access(folder, os.R_OK)]


def stored(env: Mapping[str, str] = os.environ) -> list[tuple[float, str, str]]:
    """The time, ID and path of each bare output, newest first."""
    files = ((changed, name, folder) for folder in _folders(env) for changed, _, name in _entries(folder))
    return sorted(
        ((at, name[:-4], f"{folder}/{name}") for at, name, folder in files if name[-4:] == ".out"), reverse=True
    )


def locate(key: str, full: bool, env: Mapping[str, str] = os.environ) -> str | None:
    """The file with what was left out; with `full`, or if nothing was cut, the one with the bare output."""
    if not (key.isascii() and key.isalnum()):
        return None
    for folder in _folders(env):
        for kind in ("out",) if full else ("cut", "out"):
            path = f"{folder}/{key.lower()}.{kind}"
            with contextlib.suppress(OSError):
                if time.time() - os.stat(path).st_mtime <= LIFETIME and not os.path.islink(path):
                    return path
    return None

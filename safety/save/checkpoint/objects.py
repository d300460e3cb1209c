"""Git's objects never change, so a hard link to each holds the commits and every clean tracked file at no cost.

Each repository of a project has a folder here, laid out like its `objects`. On another file system they are copied.
"""

from __future__ import annotations

import contextlib
import os
import re
import stat
import time
import weakref
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from rtk.core.files import digest
from rtk.safety.save.checkpoint.state import is_dataless, is_recent

if TYPE_CHECKING:
    from dulwich.object_store import DiskObjectStore

_PART = re.compile(r"[0-9a-f]{2}|pack")
_OBJECT_FILE = re.compile(r"[0-9a-f]{38,62}|.*-[0-9a-f]{40,64}\.(pack|idx|promisor)")
_SOURCE = "source"  # a file with the name of the git folder
_MOST_SPARE_COPIES = 12  # in each of the 256 folders of loose objects, and among the packs
_LARGEST_SPARE_COPY = 32 << 20
BYTES_A_SECOND = 100 << 20
"""What a hook may count on when it decides whether there is time to copy a file."""


class OutOfTime(Exception):
    pass


class HeldObjects:
    def __init__(self, top: str) -> None:
        self.top = top
        self._opened: list[DiskObjectStore] = []
        weakref.finalize(self, _close_all, self._opened)  # or dulwich complains as Python exits

    def close(self) -> None:
        _close_all(self._opened)

    def folder_for(self, git_dir: str) -> str:
        """`git_dir` is as the checkpoint names it."""
        return f"{self.top}/{digest(git_dir)}"

    def folders(self) -> list[str]:
        return [f"{self.top}/{name}" for name in names_in(self.top)]

    @staticmethod
    def git_dir_of(folder: str) -> str:
        with contextlib.suppress(OSError), open(f"{folder}/{_SOURCE}", "rb") as file:
            return os.fsdecode(file.read())
        return ""

    def read(self, object_id: bytes) -> bytes | None:
        """None if it is not held."""
        data = self._read(object_id)
        if data is None:  # a repository may have been added since
            from dulwich.object_store import DiskObjectStore  # slow to import

            self.close()
            self._opened += [DiskObjectStore(folder) for folder in self.folders()]
            data = self._read(object_id)
        return data

    def _read(self, object_id: bytes) -> bytes | None:
        for store in self._opened:
            with contextlib.suppress(Exception):  # it has no common error for an object that is missing or damaged
                return store.get_raw(object_id.hex().encode())[1]  # type: ignore[arg-type]
        return None

    def take_in(self, root: str, git_dir: str, budget: int, deadline: float, patient: bool) -> bool:
        """Hold the repository's new objects. False if some cannot be held. After `OutOfTime` it can be resumed.

        `budget` limits copies. If `patient`, a copy may end after the deadline.
        """
        source, held = f"{os.path.join(root, git_dir)}/objects", self.folder_for(git_dir)
        if not os.path.exists(f"{held}/{_SOURCE}"):
            os.makedirs(f"{held}/pack", 0o700, exist_ok=True)
            with open(f"{held}/{_SOURCE}", "wb") as file:
                file.write(os.fsencode(git_dir))
        intake = _Intake(held, budget, deadline, patient)
        parts = sorted(filter(_PART.fullmatch, names_in(source)))  # packs last: new commits are loose
        results = [intake.take_part(f"{source}/{part}", f"{held}/{part}") for part in parts]
        return all(results) and not os.path.exists(f"{source}/info/alternates")


def _close_all(stores: list[DiskObjectStore]) -> None:
    while stores:
        stores.pop().close()


def unpack(folder: str, object_ids: Iterable[bytes]) -> bool:
    """Write these objects loose, so that their pack can go. False if one cannot be read."""
    from dulwich.object_store import DiskObjectStore  # slow to import

    try:
        with contextlib.closing(DiskObjectStore(folder)) as store:
            for object_id in object_ids:
                store.add_object(store[object_id.hex().encode()])  # type: ignore[index]
    except Exception:  # it has no common error for an object that is missing or damaged
        return False
    return True


class _Intake:
    def __init__(self, held: str, budget: int, deadline: float, patient: bool) -> None:
        self._held, self._budget, self._deadline, self._patient = held, budget, deadline, patient
        self._copied: int | None = None

    def take_part(self, source: str, held: str) -> bool:
        """A held folder gets the date of its source once it has all of it, and is then not listed again."""
        try:
            facts = os.stat(source)
        except OSError:
            return True
        with contextlib.suppress(FileNotFoundError):
            if os.stat(held).st_mtime_ns == facts.st_ctime_ns:
                return True
        if is_dataless(facts):
            return False
        is_settled = not is_recent(facts.st_ctime_ns)
        os.makedirs(held, 0o700, exist_ok=True)
        names = names_in(source)
        new = filter(_OBJECT_FILE.fullmatch, set(names).difference(os.listdir(held)))
        # Objects are read-only, but a script run by root can write to them, and so to a link. A few are cheap to copy.
        prefers_copy = os.geteuid() == 0 and len(names) <= _MOST_SPARE_COPIES
        is_whole = True
        for name in sorted(new, key=lambda name: not name.endswith(".pack")):
            lacks_its_pack = (
                "." in name and not name.endswith(".pack") and not os.path.exists(f"{held}/{pack_of(name)}")
            )
            is_whole &= not lacks_its_pack and self._take(f"{source}/{name}", f"{held}/{name}", prefers_copy)
        if is_whole and is_settled:
            os.utime(held, ns=(facts.st_ctime_ns, facts.st_ctime_ns))
        return is_whole

    def _take(self, source: str, held: str, prefers_copy: bool) -> bool:
        if time.monotonic() > self._deadline:
            raise OutOfTime
        try:
            facts = os.lstat(source)
            if is_dataless(facts) or not stat.S_ISREG(facts.st_mode):
                return False
            if not (prefers_copy and facts.st_size <= _LARGEST_SPARE_COPY and self._copy(source, held)):
                os.link(source, held, follow_symlinks=False)
        except FileExistsError:
            pass
        except FileNotFoundError:  # git has just packed it, and the next scan finds the pack
            return False
        except OSError:
            return self._copy_within_limits(source, held)
        return True

    def _copy_within_limits(self, source: str, held: str) -> bool:
        if self._copied is None:
            self._copied = own_bytes(self._held)
        try:
            size = os.lstat(source).st_size
        except OSError:
            return False
        if self._copied + size > self._budget:
            return False
        if not self._patient and time.monotonic() + size / BYTES_A_SECOND > self._deadline:
            raise OutOfTime
        self._copied += size
        return self._copy(source, held)

    def _copy(self, source: str, held: str) -> bool:
        import shutil  # slow to import

        temporary = f"{self._held}/copy.tmp"
        try:
            shutil.copyfile(source, temporary)
            os.rename(temporary, held)
        except OSError:
            with contextlib.suppress(OSError):
                os.unlink(temporary)
            return False
        return True


def pack_of(name: str) -> str:
    return name.rpartition(".")[0] + ".pack"


def names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def object_files(folder: str) -> Iterator[str]:
    """Each as `PART/NAME`."""
    for part in filter(_PART.fullmatch, names_in(folder)):
        yield from (f"{part}/{name}" for name in names_in(f"{folder}/{part}"))


def own_bytes(folder: str) -> int:
    """Of the objects that git does not share."""
    total = 0
    for name in object_files(folder):
        with contextlib.suppress(OSError):
            facts = os.lstat(f"{folder}/{name}")
            total += facts.st_blocks * 512 if facts.st_nlink == 1 else 0
    return total

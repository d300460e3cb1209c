"""Which project a save belongs to. A path does not tell: folders are renamed, and replaced by others."""

from __future__ import annotations

import fcntl
import os
import sys

from rtk.core.git_files import first_line, git_dir

_GET_GENERATION = 0x80087601  # Linux's FS_IOC_GETVERSION


def identity(folder: str) -> str:
    """`INODE-BIRTH`, which a rename keeps. BIRTH is 0 where the file system tells none, and all is "" if it is gone."""
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except OSError:
        return ""
    try:
        facts = os.fstat(descriptor)
        birth = int(getattr(facts, "st_birthtime", 0) * 1e6)
        if sys.platform == "linux":
            birth = int.from_bytes(fcntl.ioctl(descriptor, _GET_GENERATION, bytes(8))[:4], "little")
    except OSError:
        birth = 0
    finally:
        os.close(descriptor)
    return f"{facts.st_ino:x}-{birth:x}"


def birth(folder: str) -> int:
    return birth_in(identity(folder))


def birth_in(known: str) -> int:
    return int(known.partition("-")[2] or "0", 16)


def is_same(now: str, known: str) -> bool:
    """Whether two identities are one folder's. macOS moves a birth back when an earlier date is set, as by `tar x`."""
    if now == known or sys.platform != "darwin" or not (now and known):
        return now == known
    (inode, born), (known_inode, known_born) = now.split("-"), known.split("-")
    return inode == known_inode and int(born, 16) < int(known_born, 16)


def renamed_to(root: str, known: str) -> str:
    """Where the folder is now, if it has another name in the same parent."""
    try:
        with os.scandir(os.path.dirname(root)) as entries:
            same_inode = [entry.path for entry in entries if known.startswith(f"{entry.inode():x}-")]
    except OSError:
        return ""
    others = [path for path in same_inode if path != root and is_unique(known)]
    return next((path for path in others if is_same(identity(path), known)), "")


def is_unique(known: str) -> bool:
    """Without a birth, a new folder may get the inode of a deleted one."""
    return bool(known) and not known.endswith("-0")


def branch(root: str) -> str | None:
    """The name of the branch, "" when detached, None where only git can tell or there is no repository."""
    head = first_line(f"{own}/HEAD") if (own := git_dir(root)) else ""
    if not head or head.endswith("/.invalid"):  # reftable
        return None
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else ""

"""Which project a save belongs to. A path does not tell: folders are renamed, and replaced by others."""

from __future__ import annotations

import fcntl
import os
import sys

from rtk.core.files import FileProblem, read_bytes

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
    return int(identity(folder).partition("-")[2] or "0", 16)


def renamed_to(root: str, known: str) -> str:
    """Where the folder is now, if it has another name in the same parent."""
    try:
        with os.scandir(os.path.dirname(root)) as entries:
            same_inode = [entry.path for entry in entries if known.startswith(f"{entry.inode():x}-")]
    except OSError:
        return ""
    return next((path for path in same_inode if path != root and is_unique(known) and identity(path) == known), "")


def is_unique(known: str) -> bool:
    """Without a birth, a new folder may get the inode of a deleted one."""
    return bool(known) and not known.endswith("-0")


def _first_line(path: str) -> str:
    try:
        return os.fsdecode(read_bytes(path, 4096)).partition("\n")[0].strip()
    except (OSError, FileProblem):
        return ""


def git_dir(root: str) -> str:
    """The work tree's own git folder, or ""."""
    if os.path.isdir(f"{root}/.git"):
        return f"{root}/.git"
    pointer = _first_line(f"{root}/.git")
    found = os.path.realpath(os.path.join(root, pointer[8:])) if pointer.startswith("gitdir: ") else ""
    return found if found and os.path.isfile(f"{found}/HEAD") else ""


def common_dir(own: str) -> str:
    """The git folder that linked worktrees share."""
    pointer = _first_line(f"{own}/commondir")
    return os.path.realpath(os.path.join(own, pointer)) if pointer else own


def branch(root: str) -> str | None:
    """The name of the branch, "" when detached, None where only git can tell or there is no repository."""
    head = _first_line(f"{own}/HEAD") if (own := git_dir(root)) else ""
    if not head or head.endswith("/.invalid"):  # reftable
        return None
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else ""

"""The folders that hold undo records and saved files. All but the first are for sandboxes and other file systems."""

from __future__ import annotations

import contextlib
import os
import stat

from rtk.core import spool
from rtk.core.paths import data_dir, home, inside, private_dir, repository_root, upward

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

_VERSION = "undo/v1"
CHECKPOINTS = "undo/checkpoints-v1"


def main(env: Mapping[str, str] = os.environ) -> str:
    return f"{data_dir(env)}/{_VERSION}"


def checkpoints(env: Mapping[str, str]) -> str:
    return f"{data_dir(env)}/{CHECKPOINTS}"


def checkpoint_names(env: Mapping[str, str]) -> list[str]:
    names = os.listdir(checkpoints(env)) if os.path.isdir(checkpoints(env)) else []
    return [name.removesuffix(".db") for name in names if name.endswith(".db")]


def delete_checkpoints(name: str, env: Mapping[str, str]) -> None:
    for suffix in (".db", ".db-wal", ".db-shm"):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(f"{checkpoints(env)}/{name}{suffix}")


def set_aside(name: str, env: Mapping[str, str]) -> None:
    """A damaged database may still hold work, so it stays until it is old."""
    with contextlib.suppress(OSError):
        os.rename(f"{checkpoints(env)}/{name}.db", f"{checkpoints(env)}/{name}.damaged")
    delete_checkpoints(name, env)


def delete_damaged(older_than: float, env: Mapping[str, str]) -> None:
    with contextlib.suppress(OSError), os.scandir(checkpoints(env)) as entries:
        for entry in entries:
            if entry.name.endswith(".damaged") and entry.stat().st_mtime < older_than:
                os.unlink(entry)


def candidates(cwd: str) -> Iterator[str]:
    """Where to save, best first."""
    yield main()
    root = repository_root(cwd)
    if root and os.path.isdir(f"{root}/.git"):
        yield f"{root}/.git/rtk/{_VERSION}"
    if cwd:
        yield f"{root or _writable_top(cwd)}/.rtk/{_VERSION}"
    try:
        yield f"{spool.writable(os.environ)}/{_VERSION}"
    except OSError:
        return


def existing(cwd: str, env: Mapping[str, str] = os.environ) -> list[str]:
    """Where a command that ran in this project may have saved."""
    local = [f"{folder}/{name}/{_VERSION}" for folder in upward(cwd) for name in (".git/rtk", ".rtk")]
    earlier = f"{env.get('TMPDIR') or '/tmp'}/rtk-{os.getuid()}"  # where the first release saved
    temporary = [f"{folder}/{_VERSION}" for folder in (*spool.existing(env), earlier)]
    return [store for store in (main(env), *local, *temporary) if _is_ours(store, env)]


def _writable_top(folder: str) -> str:
    """Without a repository, a sandbox's project is as far up as we may write."""
    while True:
        parent = os.path.dirname(folder)
        if inside(home(), parent) or not os.access(parent, os.W_OK) or not same_mount(folder, parent):
            return folder
        if os.stat(parent).st_mode & stat.S_ISVTX:  # shared, like /tmp
            return folder
        folder = parent


def shows_in_project(store: str) -> bool:
    return store.endswith(f"/.rtk/{_VERSION}")


def _is_ours(store: str, env: Mapping[str, str] = os.environ) -> bool:
    """In a shared /tmp, someone else may have made the folder."""
    base = store.removesuffix(f"/{_VERSION}")
    return os.path.isdir(store) and (base == data_dir(env) or os.lstat(base).st_uid == os.getuid())


def make(store: str) -> None:
    base = store.removesuffix(f"/{_VERSION}")
    if base == data_dir():
        private_dir(_VERSION)
    elif not os.path.isdir(store):
        os.makedirs(base, 0o700, exist_ok=True)
        os.makedirs(os.path.dirname(store), 0o700, exist_ok=True)
        with open(f"{os.path.dirname(store)}/.gitignore", "w") as ignore:
            ignore.write("*\n")
        os.makedirs(store, 0o700, exist_ok=True)
    if not _is_ours(store):
        raise PermissionError(13, "it belongs to another user", store)


def same_mount(folder: str, other: str) -> bool:
    """Two bind mounts of one device cannot rename between them, and the kernel says so before it looks for the file."""
    try:
        os.rename(f"{folder}/.rtk-absent-{os.getpid()}", f"{other}/.rtk-absent-{os.getpid()}")
    except FileNotFoundError:
        return os.path.isdir(folder) and os.path.isdir(other) and os.stat(folder).st_dev == os.stat(other).st_dev
    except OSError:
        return False
    return True


def closest_folder(path: str) -> str:
    return next((folder for folder in upward(path) if os.path.isdir(folder)), "")


def make_beside(store: str, near: str) -> bool:
    """Make the store, but only if a file in the folder `near` could be renamed into it."""
    if not same_mount(near, closest_folder(store)):
        return False
    try:
        make(store)
    except OSError:
        return False
    return True

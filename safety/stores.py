"""The folders that hold undo records and saved files. None is in a project, where `tar .` would pack them."""

from __future__ import annotations

import contextlib
import os

from rtk.core import spool
from rtk.core.paths import data_dir, private_dir, upward
from rtk.safety import sealed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

_VERSION = "undo/v1"
CHECKPOINTS = "undo/checkpoints-v1"


def main(env: Mapping[str, str] = os.environ) -> str:
    return f"{data_dir(env)}/{_VERSION}"


def checkpoints(env: Mapping[str, str]) -> str:
    return f"{data_dir(env)}/{CHECKPOINTS}"


def held_objects(name: str, env: Mapping[str, str]) -> str:
    """The folder with a project's links to git's objects."""
    return f"{checkpoints(env)}/{name}.objects"


def checkpoint_names(env: Mapping[str, str]) -> list[str]:
    names = os.listdir(checkpoints(env)) if os.path.isdir(checkpoints(env)) else []
    return [name.removesuffix(".db") for name in names if name.endswith(".db")]


def delete_checkpoints(name: str, env: Mapping[str, str]) -> None:
    for suffix in (".db", ".db-wal", ".db-shm", ".db-journal"):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(f"{checkpoints(env)}/{name}{suffix}")
    import shutil  # slow to import

    for folder in (f"{sealed.folder(env)}/{name}", held_objects(name, env)):
        shutil.rmtree(folder, ignore_errors=True)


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


def candidates() -> Iterator[str]:
    """Where to save, best first. The second is for a sandbox that makes HOME read-only."""
    yield main()
    try:
        yield f"{spool.writable(os.environ)}/{_VERSION}"
    except OSError:
        return


def existing(cwd: str, env: Mapping[str, str] = os.environ) -> list[str]:
    """Where a command that ran in this project may have saved. Earlier releases also saved inside it."""
    local = [f"{folder}/{name}/{_VERSION}" for folder in upward(cwd) for name in (".git/rtk", ".rtk")]
    earlier = f"{env.get('TMPDIR') or '/tmp'}/rtk-{os.getuid()}"  # where the first release saved
    temporary = [f"{folder}/{_VERSION}" for folder in (*spool.existing(env), earlier)]
    return [store for store in (main(env), *local, *temporary) if _is_ours(store, env)]


def _is_ours(store: str, env: Mapping[str, str] = os.environ) -> bool:
    """In a shared /tmp, someone else may have made the folder."""
    base = store.removesuffix(f"/{_VERSION}")
    return os.path.isdir(store) and (base == data_dir(env) or os.lstat(base).st_uid == os.getuid())


def make(store: str) -> None:
    base = store.removesuffix(f"/{_VERSION}")
    if base == data_dir():
        private_dir(_VERSION)
    else:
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

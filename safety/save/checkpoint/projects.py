"""Which folder a call's checkpoint covers, and which database belongs to it."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import stat
import sys
from collections.abc import Iterable, Mapping
from itertools import takewhile

from rtk.core.config import Config
from rtk.core.files import checksum
from rtk.core.paths import data_dir, home, inside, is_real_folder, is_repository, repository_root, resolved, upward
from rtk.safety import project, stores
from rtk.safety.save import trash
from rtk.safety.save.checkpoint import coverage
from rtk.safety.save.checkpoint.database import Database

_MOST_LOOKED_AT = 500


def _can_be_a_project(folder: str, env: Mapping[str, str]) -> bool:
    """HOME and /tmp hold many projects, and are none."""
    try:
        shared = os.stat(folder).st_mode & stat.S_ISVTX
    except OSError:
        return False
    return not (shared or inside(resolved(home(env)), folder) or inside(folder, data_dir(env)))


def repository_of(folder: str, env: Mapping[str, str]) -> str:
    root = repository_root(resolved(folder))
    return root if root and _can_be_a_project(root, env) else ""


def root_of(cwd: str, started_in: str, env: Mapping[str, str], session: str = "") -> str:
    """The repository; without one, the folder that the client was started in, or else `cwd`. "" if there is none."""
    if not cwd or (root := repository_of(cwd, env)):
        return cwd and root
    cwd = resolved(cwd)
    folders = (resolved(started_in or cwd), cwd)
    root = next((folder for folder in folders if inside(cwd, folder) and _can_be_a_project(folder, env)), "")
    above = takewhile(lambda folder: _can_be_a_project(folder, env), upward(os.path.dirname(root)))
    return next((folder for folder in above if session and _was_worked_in(folder, session, env)), root)


def _was_worked_in(folder: str, session: str, env: Mapping[str, str]) -> bool:
    """A client may tell only the folder that a conversation is in now, and not the one that it began in."""
    with contextlib.suppress(OSError, sqlite3.Error):
        name = name_of(folder, identity_of(folder, env), env)
        with contextlib.closing(Database(name, env)) as database:
            return bool(database.number("SELECT 1 FROM entries WHERE session = ?", session))
    return False


def identity_of(root: str, env: Mapping[str, str]) -> str:
    """The one under which the folder is known already, if its birth has moved."""
    now = project.identity(root)
    if sys.platform != "darwin":
        return now
    known = ("-".join(name.split("-")[:2]) for name in stores.checkpoint_names(env))
    return next((each for each in known if project.is_same(now, each)), now)


def name_of(root: str, identity: str, env: Mapping[str, str]) -> str:
    """By the folder's identity, so that it follows a rename; but a snapshot or a second mount has the same one."""
    own = f"{identity}-{checksum(root)}"
    if not project.is_unique(identity) or os.path.exists(f"{stores.checkpoints(env)}/{own}.db"):
        return own
    with contextlib.suppress(OSError, sqlite3.Error), contextlib.closing(Database(identity, env)) as database:
        if (known := database.setting("root")) not in ("", root) and project.is_same(project.identity(known), identity):
            return own
    return identity


def holds(cwd: str, paths: Iterable[str], config: Config, env: Mapping[str, str]) -> bool:
    """Whether a checkpoint around a call in `cwd` would hold all that is at these paths, if it is within its limits."""
    root = root_of(cwd, cwd, env)
    if not (root and config.flag("safety.checkpoints")):
        return False
    judge, todo = coverage.Coverage(root, env), [os.path.join(cwd, path) for path in paths]
    for _ in range(_MOST_LOOKED_AT):
        if not todo:
            return True
        place = trash.located(todo.pop())
        name = place[len(root) + 1 :]
        if not inside(place, root) or coverage.is_in_git_dir(f"{name}/"):
            return False
        if not all(map(judge.enters, upward(name if is_real_folder(place) else os.path.dirname(name)))):
            return False
        if is_real_folder(place):
            todo += [f"{place}/{child}" for child in os.listdir(place)]
        elif os.path.lexists(place) and os.lstat(place).st_size > coverage.largest(name):
            return False
    return False


def budget(root: str, config: Config) -> int:
    """Bytes for the copy of the project as it is."""
    most = coverage.MOST_BYTES if is_repository(root) else coverage.MOST_BYTES_WITHOUT_GIT
    return min(most, config.number("safety.keep_mb") << 19)

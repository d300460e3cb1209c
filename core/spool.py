"""A private folder among the temporary files, for what cannot be stored where a sandbox makes HOME read-only."""

from __future__ import annotations

import os
import stat
from binascii import crc32

from rtk.core.paths import data_dir, home, inside, project_root, resolved, working_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


def name(env: Mapping[str, str]) -> str:
    """Each user and each store has a spool of its own."""
    return f"rtk-{os.getuid()}-{crc32(os.fsencode(data_dir(env))):08x}"


def _candidates(env: Mapping[str, str]) -> list[str]:
    """A hook runs outside the sandbox, so it must also know the TMPDIR that a client sets inside."""
    user = os.getuid()
    given = (env.get(variable, "").rstrip("/") for variable in ("TMPDIR", "CLAUDE_CODE_TMPDIR"))
    bases = [folder for folder in (*given, "/tmp") if folder.startswith("/")]
    own = name(env)
    return list(dict.fromkeys(f"{base}{below}/{own}" for below in ("", f"/claude-{user}", "/claude") for base in bases))


def _is_private(path: str) -> bool:
    """Anyone can make a name in /tmp."""
    try:
        facts = os.lstat(path)
    except OSError:
        return False
    return stat.S_ISDIR(facts.st_mode) and facts.st_uid == os.getuid() and not facts.st_mode & 0o077


def _is_in_project(path: str, env: Mapping[str, str]) -> bool:
    """As where TMPDIR names a folder of the project. HOME, the folders above it and /tmp are no projects."""
    root = project_root(working_dir())
    if not root or not inside(resolved(os.path.dirname(path)), root):
        return False
    return not (inside(resolved(home(env)), root) or os.stat(root).st_mode & stat.S_ISVTX)


def existing(env: Mapping[str, str]) -> list[str]:
    return [path for path in _candidates(env) if os.access(path, os.F_OK) and _is_private(path)]


def writable(env: Mapping[str, str]) -> str:
    """Made if need be. Raises OSError where there is none to be had."""
    for path in _candidates(env):
        if _is_in_project(path, env):
            continue
        try:
            os.mkdir(path, 0o700)
        except FileExistsError:
            pass
        except OSError:
            continue
        if _is_private(path) and os.access(path, os.W_OK):
            return path
    raise PermissionError("no temporary folder can be written to")

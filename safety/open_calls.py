"""The calls that a before-hook has announced and no after-hook has ended: one small file each, in `undo/calls-v1`.

The agent's shell knows no call ID, so a saver finds its call here by the command's text. A sandbox can read the folder.
"""

from __future__ import annotations

import contextlib
import json
import os
import time

from rtk.core.files import digest
from rtk.core.paths import data_dir, private_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

FOLDER = "undo/calls-v1"
SHELL_MARK = "shell-started"  # touched by each of the agent's shells
_FOLLOWED = "+"
_LONGEST_LIFE = 86400


def _skeleton(text: str) -> str:
    """What survives a client's quoting, and the `< /dev/null` that it may put in."""
    return "".join(filter(str.isalnum, text)).replace("devnull", "")


class OpenCall:
    """`followed`: its session has begun another call since, so it was denied or interrupted, or runs in parallel."""

    def __init__(self, folder: str, name: str) -> None:
        self._path = f"{folder}/{name}"
        self.followed = name.endswith(_FOLLOWED)
        started, self.session, self.call_id, self.key = name.removesuffix(_FOLLOWED).split("-")
        self.started = int(started) / 1e6

    def read(self) -> tuple[str, dict[str, str]]:
        """The command's skeleton, and the root of each checkpoint by its name."""
        try:
            with open(self._path, "rb") as file:
                text, roots = json.load(file)
        except (OSError, ValueError):
            return "", {}
        return text, roots

    def mark_followed(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.rename(self._path, self._path + _FOLLOWED)
            self._path += _FOLLOWED

    def close(self) -> None:
        for path in (self._path, self._path + _FOLLOWED):
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path)


def announce(key: str, session: str, call_id: str, command: str, roots: dict[str, str], env: Mapping[str, str]) -> None:
    name = f"{time.time_ns() // 1000}-{digest(session)}-{digest(call_id)}-{key}"
    with open(f"{private_dir(FOLDER, env)}/{name}", "w") as file:
        file.write(json.dumps([_skeleton(command[:4000]), roots]))


def listed(env: Mapping[str, str]) -> list[OpenCall]:
    """Newest first."""
    folder = f"{data_dir(env)}/{FOLDER}"
    try:
        names = sorted(os.listdir(folder), reverse=True)
    except OSError:
        return []
    return [OpenCall(folder, name) for name in names if name.count("-") == 3 and name.partition("-")[0].isdigit()]


def forget_old(calls: list[OpenCall]) -> None:
    for call in calls:
        if call.started < time.time() - _LONGEST_LIFE:
            call.close()


def carried_by(command_lines: str) -> OpenCall | None:
    """The call whose text these processes were started with: the longest such text, and of those the newest."""
    best, longest = None, 0
    if calls := listed(os.environ):
        carried = _skeleton(command_lines)
        for call in calls:
            text = call.read()[0]
            if len(text) > longest and text in carried:
                best, longest = call, len(text)
    return best


def last_shell_start(env: Mapping[str, str]) -> float:
    try:
        return os.stat(f"{data_dir(env)}/{FOLDER}/{SHELL_MARK}").st_mtime
    except OSError:
        return 0.0

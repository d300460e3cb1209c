"""What the history may show to whoever typed this rtk command. rtk widens no agent's view."""

from __future__ import annotations

import os
import stat
from collections.abc import Mapping

from rtk.core import clients, current_call
from rtk.core.paths import inside, resolved
from rtk.safety import sealed


def is_agent(env: Mapping[str, str] = os.environ) -> bool:
    return bool(clients.running(env))


def is_visiting(root: str) -> bool:
    """Whether an agent has left the project that its client was started in, for the one at `root`."""
    record = current_call.current().record
    if not (record and record.project):
        return False
    own = resolved(record.project)
    return not (inside(own, root) or inside(root, own))


class Denied:
    """The files that the caller may not read. A person may read them all."""

    def __init__(self, root: str, env: Mapping[str, str] = os.environ) -> None:
        self._root = root
        self._applies = is_agent(env)
        self._patterns = sealed.patterns(env) if self._applies else []

    def __contains__(self, path: str) -> bool:
        if not (self._applies and path):
            return False
        place = os.path.join(self._root, path)
        return sealed.matches_any(self._patterns, place) or _is_hidden_by_sandbox(place)


def _is_hidden_by_sandbox(place: str) -> bool:
    """A sandbox refuses to open a denied file, or mounts /dev/null over it."""
    try:
        facts = os.lstat(place)
        if stat.S_ISREG(facts.st_mode):
            os.close(os.open(place, os.O_RDONLY | os.O_NONBLOCK))
    except OSError as error:
        return isinstance(error, PermissionError)
    return stat.S_ISCHR(facts.st_mode)

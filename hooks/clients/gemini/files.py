"""Which file Gemini CLI's file tools mean by a name. Its hooks get the name as the model wrote it."""

from __future__ import annotations

import os
from collections import deque

_MOST_FOLDERS = 500  # the client stops at 50, but does not count those that git ignores
_NEVER_SEARCHED = (".git", "node_modules", ".venv")


def candidates(name: str, project: str, searches: bool) -> list[str]:
    """The client may drop a leading `@`. With `searches`, it looks for a missing file in the folders near the top."""
    spellings = [name, name[1:].lstrip("/")] if name.startswith("@") else [name]
    paths = [os.path.join(project, spelling) for spelling in spellings]
    if not searches or os.path.isabs(name) or any(map(os.path.exists, paths)):
        return paths
    return paths + _ending_in(spellings[-1], project)


def _ending_in(name: str, project: str) -> list[str]:
    found, waiting = [], deque([project])
    for _ in range(_MOST_FOLDERS):
        if not waiting:
            break
        try:
            entries = list(os.scandir(waiting.popleft()))
        except OSError:
            continue
        for entry in entries:
            if entry.is_dir(follow_symlinks=False) and entry.name not in _NEVER_SEARCHED:
                waiting.append(entry.path)
            elif entry.name == os.path.basename(name) and entry.path.endswith(name):
                found.append(entry.path)
    return found

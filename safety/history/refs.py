"""What changes to git's own files mean, in a few words each."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rtk.safety.history.files import FileChange, Side

_STAGES = re.compile(r"\bgit\b[^|;&\n]*\s(add|stage|rm|reset|restore|apply|update-index|read-tree)\b")
_SHORT_ID = 7
_KINDS = {"refs/heads/": "branch", "refs/tags/": "tag"}


def described(changes: Iterable[FileChange]) -> list[str]:
    """Without the index, which many commands rewrite as it was."""
    before: dict[str, str] = {}
    after: dict[str, str] = {}
    notes = []
    for change in sorted(changes, key=lambda change: not change.path.endswith("/packed-refs")):  # a loose ref wins
        if change.path.endswith(("/index", "/logs/refs/stash")) or "/hooks/" in change.path:
            continue
        if change.path.endswith("/reftable/tables.list"):
            notes.append("refs changed")
        before |= _refs(change.path, change.before)
        after |= _refs(change.path, change.after)
    moved = [name for name in sorted(before.keys() | after.keys()) if before.get(name) != after.get(name)]
    return notes + [note for name in moved if (note := _note(name, before.get(name, ""), after.get(name, "")))]


def has_staged(command: str, changes: Iterable[FileChange]) -> bool:
    """Comparing two indexes is too slow for a listing, so the command tells whether the change means anything."""
    return any(change.path.endswith("/index") for change in changes) and bool(_STAGES.search(command))


def _refs(path: str, side: Side | None) -> dict[str, str]:
    is_packed = path.endswith("/packed-refs")
    name = "HEAD" if path.endswith("/HEAD") and "/refs/" not in path else path[path.find("/refs/") + 1 :]
    if not (side and (is_packed or name == "HEAD" or name.startswith("refs/"))):
        return {}
    try:
        text = side.version().data.decode(errors="surrogateescape")
    except OSError:
        return {}
    if not is_packed:
        return {name: text.strip()}
    rows = (line.partition(" ") for line in text.splitlines() if line[:1].isalnum())
    return {ref: commit for commit, _, ref in rows}


def _note(name: str, old: str, new: str) -> str:
    if name == "refs/stash":
        return "stash changed"
    if name == "HEAD":
        if not (old and new):
            return "repository made" if new else "repository removed"
        return f"switched to {_short(new)}"
    for prefix, kind in _KINDS.items():
        if name.startswith(prefix):
            return f"{kind} {name.removeprefix(prefix)} " + (f"at {_short(new)}" if new else "deleted")
    return ""


def _short(target: str) -> str:
    return target.removeprefix("ref: refs/heads/") if target.startswith("ref: ") else target[:_SHORT_ID]

"""Whether a command, a script or a target sounds destructive. A false alarm costs only a correction."""

from __future__ import annotations

import re

from rtk.hooks.folders.declared import reached

_DESTRUCTIVE = (
    r"(?i)(?<![a-z])(?:rmi?|del|rimraf|down|drop\w*|seed)(?![a-z])"
    r"|clean|clobber|reset|delete|remove|destroy|purge|prune|wipe|nuke|erase|teardown|uninstall|truncate|flush"
    r"|deploy|publish|migrat|rollback|downgrade|force|renew"
)
_REMOVES = r"(?i)\b(?:rm|rmdir|rimraf|shred|clean|delete|destroy|drop(?:db)?|reset|prune|down)\b"


def is_destructive(words: list[str]) -> bool:
    return re.search(_DESTRUCTIVE, " ".join(words)) is not None


def removes_files(names: list[str], bodies: dict[str, str]) -> bool:
    """Whether one of these scripts or targets does, or any that it leads to."""
    return any(re.search(_REMOVES, body) for body in reached(names, bodies))

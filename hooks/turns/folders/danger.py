"""Whether a command sounds destructive. A false alarm costs only a correction."""

from __future__ import annotations

import re

_DESTRUCTIVE = (
    r"(?i)(?<![a-z])(?:rmi?|del|rimraf|down|drop\w*|seed)(?![a-z])"
    r"|clean|clobber|reset|delete|remove|destroy|purge|prune|wipe|nuke|erase|teardown|uninstall|truncate|flush"
    r"|deploy|publish|migrat|rollback|downgrade|force|renew"
)


def is_destructive(words: list[str]) -> bool:
    return re.search(_DESTRUCTIVE, " ".join(words)) is not None

"""Where rtk keeps its copies of files that a client's rules deny to the model.

A sandbox hides such a file, but can read most of rtk's store. So its copies go to one folder, which `rtk init` has the
sandbox hide too. The hooks note the rules' patterns, for savers and for `rtk undo`, which see no client.
"""

from __future__ import annotations

import os

from rtk.core.files import FileProblem, read_bytes, write_atomically
from rtk.core.paths import data_dir, private_dir, resolved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

FOLDER = "undo/sealed-v1"
_PATTERNS = "undo/denied-v1"  # regular expressions, parted by NUL
_MOST_PATTERNS = 1000


def folder(env: Mapping[str, str] = os.environ) -> str:
    return f"{data_dir(env)}/{FOLDER}"


def patterns(env: Mapping[str, str] = os.environ) -> list[str]:
    try:
        return os.fsdecode(read_bytes(f"{data_dir(env)}/{_PATTERNS}")).split("\0")
    except (OSError, FileProblem):
        return []


def remember(denied: Sequence[str], env: Mapping[str, str]) -> None:
    """A rule that has gone stays noted, which does no harm."""
    known = patterns(env) if denied else []
    new = [pattern for pattern in denied if pattern not in known]
    if new:
        private_dir(FOLDER, env)
        text = "\0".join([*new, *known][:_MOST_PATTERNS])
        write_atomically(f"{data_dir(env)}/{_PATTERNS}", os.fsencode(text), 0o600, durable=False)


def matches_any(denied: Sequence[str], path: str) -> bool:
    if not denied:
        return False
    import re  # a guarded rm otherwise starts without it

    spellings = {os.path.normpath(path), resolved(path)}
    return any(re.fullmatch(pattern, each) for pattern in denied for each in spellings)


def covers(path: str) -> bool:
    """Whether the path is denied, or is a folder that holds a denied file."""
    denied = patterns()
    if not denied or matches_any(denied, path):
        return bool(denied)
    import re

    any_denied = re.compile("|".join(f"(?:{pattern.removeprefix('(?s)')})" for pattern in denied), re.DOTALL)
    return any(any_denied.fullmatch(f"{parent}/{name}") for parent, _, names in os.walk(path) for name in names)

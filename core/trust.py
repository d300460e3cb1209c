"""Which project files the user has read and trusted. Trust is tied to a file's content."""

from __future__ import annotations

import os

from rtk.core.cache import parsed
from rtk.core.files import FileProblem, Locked, read_authored, write_atomically
from rtk.core.paths import data_dir, private_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_FILE = "trusted-v1.json"


def _digest(text: str) -> str:
    import hashlib

    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


def _parse(text: str) -> dict[str, str]:
    import json

    return dict(json.loads(text))


def _trusted(env: Mapping[str, str]) -> dict[str, str]:
    try:
        return parsed(f"{data_dir(env)}/{_FILE}", _parse)
    except (OSError, ValueError, TypeError, FileProblem):
        return {}


def is_trusted(path: str, env: Mapping[str, str]) -> bool:
    digest = _trusted(env).get(os.path.realpath(path))
    try:
        return digest is not None and digest == parsed(path, _digest, read=read_authored)
    except (OSError, FileProblem):
        return False


def record(texts: Mapping[str, str | None]) -> None:
    """Trust each file as long as it has this text. None withdraws the trust."""
    import json

    with Locked(private_dir()):
        known = dict(_trusted(os.environ))
        for path, text in texts.items():
            known.pop(os.path.realpath(path), None)
            if text is not None:
                known[os.path.realpath(path)] = _digest(text)
        write_atomically(f"{data_dir()}/{_FILE}", json.dumps(known, indent=1).encode(), 0o600)

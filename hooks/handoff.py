"""What the hook before a call leaves for the hook after it, as a JSON object in `calls/v1`."""

from __future__ import annotations

import contextlib
import json
import os
import zlib

from rtk.core.files import digest, expire, read_bytes, read_text
from rtk.core.paths import data_dir, private_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rtk.hooks.request import Request

_FOLDER = "calls/v1"
_LIFETIME = 86400  # a refused call has no hook after it


def leave(request: Request, call_id: str, **facts: object) -> None:
    with contextlib.suppress(OSError):
        folder = private_dir(_FOLDER, request.env)
        request.caller.deferred.append(lambda: expire(folder, _LIFETIME))
        with open(f"{folder}/{digest(request.session + call_id)}", "w") as file:
            file.write(json.dumps(facts))


def collect(request: Request) -> dict[str, Any]:
    path = f"{data_dir(request.env)}/{_FOLDER}/{digest(request.session + request.call_id)}"
    try:
        facts: dict[str, Any] = json.loads(read_bytes(path))
        os.unlink(path)
    except (OSError, ValueError):
        return {"notes": _released_notes(request)}
    return facts


def _released_notes(request: Request) -> list[str]:
    """The first release left only notes, in `notes/v1`."""
    key = (request.session + request.command).encode("utf-8", "replace")
    path = f"{data_dir(request.env)}/notes/v1/{zlib.crc32(key):08x}"
    try:
        text = read_text(path)
        os.unlink(path)
    except OSError:
        return []
    return text.removeprefix("rtk: ").split("\nrtk: ")

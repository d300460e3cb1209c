"""Gemini CLI runs no hook in an untrusted folder, and still obeys rtk's policy file there."""

from __future__ import annotations

import os

from rtk.core.files import FileProblem, read_text
from rtk.core.paths import inside
from rtk.hooks.clients.gemini.rules import settings_dir
from rtk.hooks.install import jsonc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


def is_untrusted(folder: str, env: Mapping[str, str]) -> bool:
    forced = "false" if env.get("GEMINI_RESTRICTED_MODE") == "true" else env.get("GEMINI_CLI_TRUST_WORKSPACE")
    if forced in ("true", "false"):
        return forced == "false"
    try:
        levels = jsonc.load(read_text(f"{settings_dir(env)}/trustedFolders.json"))
    except (OSError, FileProblem):
        return False
    covering = [
        path
        for path, level in levels.items()
        if inside(folder, os.path.realpath(os.path.dirname(path) if level == "TRUST_PARENT" else path))
    ]
    return bool(covering) and levels[max(covering, key=len)] == "DO_NOT_TRUST"

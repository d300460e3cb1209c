"""The format of `apply_patch`, the file tool that Codex, OpenCode and Copilot CLI give to OpenAI's models."""

from __future__ import annotations

import re

_HEADER = r"(?m)^[ \t]*\*\*\* (?:Add File|Update File|Delete File|Move to):(.+)$"


def files_in(patch: str) -> list[str]:
    """A move gives both names. A line of context that looks like a header only adds a file that does not change."""
    return [name.strip() for name in re.findall(_HEADER, patch)]

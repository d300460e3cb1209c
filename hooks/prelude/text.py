"""Shell text, which stands in `.sh` files beside the feature that it serves."""

from __future__ import annotations

import os
import re
from functools import cache

from rtk.core.files import BUILT_IN, read_bytes


@cache
def shipped_text(name: str) -> str:
    """A `.sh` file under `hooks`, without its comments."""
    text = read_bytes(f"{os.path.dirname(BUILT_IN)}/hooks/{name}").decode()
    return re.sub(r"(?m)^ *(?:# .*)?\n", "", text)


def filled(name: str, /, **values: str) -> str:
    """That file with each `@NAME@` replaced, in one pass."""
    return re.sub(r"@([A-Z_]+)@", lambda found: values[found[1].lower()], shipped_text(name))

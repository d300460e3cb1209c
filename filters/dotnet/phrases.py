"""The SDK speaks the user's language. phrases.json has its messages in all 14, from the resources of SDK 9.0.203."""

from __future__ import annotations

import json
import os
import re

with open(os.path.join(os.path.dirname(__file__), "phrases.json"), encoding="utf-8") as _file:
    PHRASES: dict[str, list[str]] = json.load(_file)


def phrase(*names: str, value: str = r"\d{1,12}") -> str:
    """A pattern for these messages in any language, where `value` stands for what is filled in."""
    templates = (re.split(r"\{\d[^}]*\}", each) for name in names for each in PHRASES[name])
    return "(?:" + "|".join(value.join(map(re.escape, parts)) for parts in templates) + ")"

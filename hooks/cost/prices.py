"""The price ratios: `rules/prices.toml`, overlaid by `cost.prices` in the config."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable
from typing import NamedTuple

from rtk.core.config import price_entry
from rtk.core.files import BUILT_IN, read_text

# What providers and clients put around a model's name, as in `us.anthropic.claude-opus-4-5-20251101-v1:0[1m]`.
_PROVIDER = r"^(?:.*/)?(?:(?:\w+\.)?anthropic\.)?"
_RELEASE = r"(?:[-@]20\d\d-?\d\d-?\d\d|-preview(?:-customtools)?)?(?:-v\d(?::\d)?)?(?:\[1m\])?$"


class Price(NamedTuple):
    """Of one token."""

    input: float
    cache_read: float
    cache_write: float
    hour_write: float
    output: float


UNKNOWN = Price(0, 0, 0, 0, 0)
"""For a model that is not listed. Its requests are no part of any share."""


def plain_name(model: str) -> str:
    name = re.sub(_PROVIDER, "", model.lower())
    return re.sub(_RELEASE, "", name, count=1).replace(".", "-")


class Prices(dict[str, Price]):
    """By a model's name, as a transcript spells it."""

    def __init__(self, overrides: Iterable[str] = ()) -> None:
        rows = tomllib.loads(read_text(f"{BUILT_IN}/prices.toml"))["models"]
        listed = [*rows.items(), *map(price_entry, overrides)]
        self._listed = {plain_name(model): Price(*figures) for model, figures in listed}

    def __missing__(self, model: str) -> Price:
        self[model] = self._listed.get(plain_name(model), UNKNOWN)
        return self[model]

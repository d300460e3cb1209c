"""The filter that a YAML file declares."""

from __future__ import annotations

import os
from importlib import import_module

from rtk.core.discovery import filter_files
from rtk.core.paths import working_dir
from rtk.filters.contract import Condenser, Filter, Noise, Run
from rtk.filters.declared.catalog import in_charge
from rtk.filters.declared.shapes import ANY, SHAPES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from rtk.filters.declared.spec import Spec
    from rtk.filters.table import Call


def select(call: Call) -> Filter | None:
    found = in_charge(call.tool, call.args, filter_files(working_dir(), os.environ))
    if found is None:
        return None
    file, spec = found
    return declared(spec, built_in=file.scope == "built-in")


def declared(spec: Spec, built_in: bool = False) -> Filter:
    def condensers(run: Run) -> Iterator[Condenser]:
        if spec["noise"] and built_in and not spec["keep"]:  # tested to be anchored and linear, so no timer
            yield Noise(run, "|".join(f"(?:{source})" for _, source in spec["noise"]))
        elif spec["noise"] or spec["keep"]:
            from rtk.filters.declared.noise import TimedNoise

            yield TimedNoise(run, spec["noise"], spec["keep"])
        for module, name in (SHAPES[shape] for shape in spec["shapes"] if shape != ANY):
            condenser = getattr(import_module(f"rtk.filters.{module}"), name)(run)
            condenser.certain = ANY not in spec["shapes"]  # a test runner then needs no evidence
            yield condenser

    return Filter(condensers, by_shape=ANY in spec["shapes"])

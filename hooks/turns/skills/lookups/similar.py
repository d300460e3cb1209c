"""What to offer for a script or target that does not exist."""

from __future__ import annotations

import difflib
import re

from rtk.core.shell.words import quote
from rtk.hooks.turns.folders.declared import declared
from rtk.hooks.turns.folders.index import SearchArea

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.hooks.turns.folders.declared import Reader
    from rtk.hooks.turns.skills.lookups import Symptom

_MOST_NEAREST = 4
_MOST_LISTED = 10


def alternatives(symptom: Symptom, folder: str, files: list[str], reader: Reader) -> str:
    """The nearest names, or else another project that has this one, or else what there is."""
    wanted = symptom.captured["name"]
    names = [name for name in declared(folder, files, reader) if re.fullmatch(r"\w[\w:./ -]{0,60}", name)]
    if wanted in names:  # the message is about another project
        return ""
    parts = set(re.split(r"[\W_]+", wanted.lower()))
    related = [name for name in names if parts & set(re.split(r"[\W_]+", name.lower()))]
    if nearest := list(dict.fromkeys(difflib.get_close_matches(wanted, names, _MOST_NEAREST, 0.7) + related)):
        return "the nearest: " + ", ".join(map(quote, nearest[:_MOST_NEAREST]))
    area = SearchArea(folder, symptom.call.project, symptom.env)
    for ring, _ in area.rings():
        if others := [each for each in ring if wanted in declared(each, files, reader) and area.admits(each)]:
            return "it is defined in " + ", ".join(map(symptom.spelled, others[:_MOST_NEAREST]))
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return f"there are: {', '.join(map(quote, names[:_MOST_LISTED]))}{more}" if names else ""

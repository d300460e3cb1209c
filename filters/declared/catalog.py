"""Which filter file is in charge of a command. The hook imports this, so it stays light."""

from __future__ import annotations

from rtk.core.cache import parsed
from rtk.core.files import read_authored
from rtk.filters.declared.spec import exempts, names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from rtk.core.discovery import Found
    from rtk.filters.declared.spec import Spec


def load(path: str) -> Spec:
    return parsed(path, _parse_filter, read=read_authored)


def _parse_filter(text: str) -> Spec:
    from rtk.filters.declared.parse import parse  # it imports yaml, which a cached file does without

    return parse(text)


def in_charge(tool: str, args: list[str], files: Iterable[Found]) -> tuple[Found, Spec] | None:
    """The first usable file that names the command. Its `unless` is final: later files are not asked."""
    for file in files:
        if not file.trusted:
            continue
        try:
            spec = load(file.path)
        except (OSError, ValueError):
            continue
        if not spec["problems"] and names(spec, tool, args):
            return None if exempts(spec, args) else (file, spec)
    return None


def user_filter_matches(tool: str, args: list[str], files: list[Found]) -> bool:
    return in_charge(tool, args, (file for file in files if file.scope != "built-in")) is not None

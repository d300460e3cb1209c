"""Parsed files, remembered until they change, so that hot paths import no parser."""

from __future__ import annotations

import marshal
import os
import sys
import time

from rtk.core.files import read_text, write_atomically
from rtk.core.paths import data_dir, private_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    T = TypeVar("T")
    Entries = dict[tuple[str, str, str], tuple[tuple[int, ...], Any]]

_FILE = f"cache/parsed-v1-{sys.implementation.cache_tag}"
_MOST_ENTRIES = 400
_CLOCK_TICK = 50_000_000  # ns; a file as young as this could change again under the same time stamp
_in_memory: Entries = {}
_on_disk: Entries | None = None
_parser_stamps: dict[str, int] = {}


def stamp(path: str) -> tuple[int, ...]:
    facts = os.stat(path)
    return (facts.st_ctime_ns, facts.st_mtime_ns, facts.st_size, facts.st_ino)


def is_settled(stamps: tuple[int, ...]) -> bool:
    """Whether any further change to the file is sure to change its stamp."""
    return time.time_ns() - stamps[0] > _CLOCK_TICK


def parsed(path: str, parse: Callable[[str], T], on_disk: bool = True, read: Callable[[str], str] = read_text) -> T:
    """`parse` of the file's text. To be kept on disk, the result must be plain data. Callers must not change it."""
    code = parse.__code__.co_filename
    if code not in _parser_stamps:
        _parser_stamps[code] = stamp(code)[0] if os.path.exists(code) else 0
    key, current = (path, parse.__module__, parse.__qualname__), (*stamp(path), _parser_stamps[code])
    entries = _stored() if on_disk else _in_memory
    known = entries.get(key)
    if known is None or known[0] != current:
        known = (current, parse(read(path)))
        if is_settled(current):
            if len(entries) >= _MOST_ENTRIES:
                entries.clear()
            entries[key] = known
            if on_disk:
                _save(entries, key)
    value: T = known[1]
    return value


def _stored() -> Entries:
    global _on_disk
    if _on_disk is None:
        try:
            with open(f"{data_dir()}/{_FILE}", "rb") as file:
                _on_disk = dict(marshal.loads(file.read()))
        except (OSError, ValueError, EOFError, TypeError):
            _on_disk = {}
    return _on_disk


def _save(entries: Entries, newest: tuple[str, str, str]) -> None:
    try:
        private_dir("cache")
        write_atomically(f"{data_dir()}/{_FILE}", marshal.dumps(entries), 0o600, durable=False)
    except ValueError:  # not plain data after all, such as a date in a YAML file
        del entries[newest]
    except OSError:
        return

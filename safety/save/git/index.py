"""The index, compared and restored path by path."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable

from rtk.core.files import read_bytes, write_atomically
from rtk.safety.save.git.repository import Repository, nul_joined

Rows = dict[str, list[str]]
"""By path, `TAG MODE OBJECT STAGE` for each stage. TAG is `S` outside a sparse checkout, lower case if unwatched."""

_BLOCK = 16 << 10
_MOST_NAMED = 20  # git compares each entry with each path that it is given


def rows(repository: Repository, file: str = "", paths: Collection[str] | None = None) -> Rows:
    """Of all paths, or of these."""
    wanted = set(paths or ())
    is_few = paths is not None and len(wanted) <= _MOST_NAMED
    if is_few and not wanted:
        return {}
    literals = [f":(top,literal){path}" for path in wanted] if is_few else []
    found: Rows = {}
    for row in repository.names("ls-files", "--stage", "-v", "--", *literals, index=file):
        fields, _, path = row.partition("\t")
        if paths is None or path in wanted:
            found.setdefault(path, []).append(fields)
    return found


def blobs(entries: Iterable[list[str]]) -> list[str]:
    return [row.split()[2] for stages in entries for row in stages if " 160000 " not in row]


def differing(one: Rows, other: Rows) -> set[str]:
    return {path for path in one.keys() | other.keys() if one.get(path) != other.get(path)}


def changed_since(repository: Repository, saved: str, file: str = "") -> set[str]:
    """The index, or `file`, against the index file `saved`. Only the stretch that differs is taken apart."""
    before, now = (repository.output("ls-files", "-z", "--stage", "-v", index=each) for each in (saved, file))
    start = before.rfind(b"\0", 0, _common_start(before, now)) + 1
    before, now = before[start:], now[start:]
    tail = before[len(before) - _common_start(before[::-1], now[::-1]) :].partition(b"\0")[2]
    old_rows, new_rows = (set(listing.removesuffix(tail).split(b"\0")) for listing in (before, now))
    return {os.fsdecode(row.partition(b"\t")[2]) for row in old_rows ^ new_rows if row}


def _common_start(one: bytes, other: bytes) -> int:
    """In whole blocks."""
    at = 0
    while at + _BLOCK <= len(one) and one[at : at + _BLOCK] == other[at : at + _BLOCK]:
        at += _BLOCK
    return at


def is_checked_out(stages: list[str]) -> bool:
    """Whether git would write a file for this entry."""
    tag, mode, _, stage = stages[0].split()
    return stage == "0" and tag.upper() != "S" and mode != "160000"


def restore(repository: Repository, saved: str, paths: set[str]) -> None:
    """Give these paths the entries that they have in the index file `saved`."""
    # Only the file itself has the flag of `add -N`.
    if os.path.exists(saved) and changed_since(repository, saved) <= paths:
        write_atomically(repository.index_file, read_bytes(saved, 2 << 30))
        written = os.stat(saved).st_mtime_ns  # git distrusts entries that are as young as the index
        os.utime(repository.index_file, ns=(written, written))
        return
    wanted, now = rows(repository, saved, paths), rows(repository, "", paths)
    gone = [f"0 {'0' * len(now[path][0].split()[2])}\t{path}" for path in paths if path in now]
    back = [f"{row[2:]}\t{path}" for path in paths for row in wanted.get(path, ())]
    repository.ask("update-index", "--replace", "-z", "--index-info", feed=nul_joined(gone + back))
    for option, tags in (("--skip-worktree", "Ss"), ("--assume-unchanged", "hs")):
        if flagged := [path for path in paths if path in wanted and wanted[path][0][0] in tags]:
            repository.ask("update-index", option, "-z", "--stdin", feed=nul_joined(flagged))

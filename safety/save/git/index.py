"""The index, compared and restored path by path."""

from __future__ import annotations

import os

from rtk.core.files import read_bytes, write_atomically
from rtk.safety.save.git.repository import Repository, nul_joined

Rows = dict[str, list[str]]
"""By path, `TAG MODE OBJECT STAGE` for each stage. TAG is `S` outside a sparse checkout, lower case if unwatched."""


def _listing(repository: Repository, file: str) -> list[str]:
    return repository.names("ls-files", "--stage", "-v", index=file)


def rows(repository: Repository, file: str = "") -> Rows:
    found: Rows = {}
    for row in _listing(repository, file):
        fields, _, path = row.partition("\t")
        found.setdefault(path, []).append(fields)
    return found


def differing(one: Rows, other: Rows) -> set[str]:
    return {path for path in one.keys() | other.keys() if one.get(path) != other.get(path)}


def changed_since(repository: Repository, saved: str) -> set[str]:
    """Against the index file `saved`. A command waits for this, so only the rows that differ are taken apart."""
    before, now = _listing(repository, saved), _listing(repository, "")
    return set() if before == now else {row.partition("\t")[2] for row in set(before).symmetric_difference(now)}


def is_checked_out(stages: list[str]) -> bool:
    """Whether git would write a file for this entry."""
    tag, mode, _, stage = stages[0].split()
    return stage == "0" and tag.upper() != "S" and mode != "160000"


def restore(repository: Repository, saved: str, paths: set[str]) -> None:
    """Give these paths the entries that they have in the index file `saved`."""
    wanted, now = rows(repository, saved), rows(repository)
    if differing(wanted, now) <= paths and os.path.exists(saved):  # only the file itself has the flag of `add -N`
        write_atomically(repository.index_file, read_bytes(saved, 2 << 30))
        written = os.stat(saved).st_mtime_ns  # git distrusts entries that are as young as the index
        os.utime(repository.index_file, ns=(written, written))
        return
    gone = [f"0 {'0' * len(now[path][0].split()[2])}\t{path}" for path in paths if path in now]
    back = [f"{row[2:]}\t{path}" for path in paths for row in wanted.get(path, ())]
    repository.ask("update-index", "--replace", "-z", "--index-info", feed=nul_joined(gone + back))
    for option, tags in (("--skip-worktree", "Ss"), ("--assume-unchanged", "hs")):
        if flagged := [path for path in paths if path in wanted and wanted[path][0][0] in tags]:
            repository.ask("update-index", option, "-z", "--stdin", feed=nul_joined(flagged))

"""Commits and staged files that no branch holds, packed into rtk's store, where `git gc` cannot take them."""

from __future__ import annotations

import os

from rtk.core import git_files
from rtk.core.files import read_bytes
from rtk.safety.save.journal import CannotSave

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from rtk.safety.save.git.repository import Repository
    from rtk.safety.save.journal import Journal

_LARGEST_PACK = 500 << 20


def keep(repository: Repository, journal: Journal, commits: Iterable[str], index: str = "", head: str = "") -> None:
    """With `index`, also what that file has staged against `head`, by default the first commit.

    A failure is passed over: git itself keeps such objects for two weeks, and undo checks that they are there.
    """
    wanted = [commit for commit in dict.fromkeys(commits) if commit]
    try:
        if index and os.path.exists(index):
            wanted += _staged(repository, index, head or next(iter(wanted), ""))
        feed = "".join(f"{name}\n" for name in wanted).encode()
        options = ("--objects", "--missing=allow-any", "--stdin", "--not", "--branches", "--tags", "--remotes")
        if wanted and (unheld := repository.ask("rev-list", *options, feed=feed)):
            pack = repository.output("pack-objects", "-q", "--stdout", feed=os.fsencode(unheld + "\n"))
            if len(pack) <= _LARGEST_PACK:
                with open(saved := journal.slot(), "wb") as file:
                    file.write(pack)
                journal.add("objects", git_dir=git_files.common_dir(repository.git_dir), saved=saved)
    except (OSError, CannotSave):
        return


def _staged(repository: Repository, index: str, head: str) -> list[str]:
    rows = [row.split() for row in repository.names("ls-files", "--unmerged" if head else "--stage", index=index)]
    found = [row[1] for row in rows if row[0] != "160000"]
    if head:
        changes = repository.names("diff-index", "--cached", "--no-renames", head, index=index)[::2]
        found += [row[3] for row in map(str.split, changes) if row[1] != "160000" and row[3].strip("0")]
    return found


def bring_back(repository: Repository, pack: str) -> None:
    repository.ask("unpack-objects", "-q", feed=read_bytes(pack, _LARGEST_PACK))


def missing(repository: Repository, names: Iterable[str]) -> list[str]:
    feed = "".join(f"{name}\n" for name in set(names)).encode()
    rows = repository.ask("cat-file", "--batch-check", feed=feed).splitlines() if feed else []
    return [row.split()[0] for row in rows if row.endswith(" missing")]

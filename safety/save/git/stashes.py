"""The stash list: saving it, and keeping rtk's backups out of the user's way."""

from __future__ import annotations

import contextlib
import os
import re
import tempfile

from rtk.safety.save.git import objects
from rtk.safety.save.journal import CannotSave

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.safety.save.git.repository import Repository
    from rtk.safety.save.journal import Journal

Stash = list[str]  # its commit and its message


def listed(repository: Repository) -> list[Stash]:
    rows = repository.ask("log", "-g", "--format=%H %gs", "refs/stash", "--", check=False)
    return [[commit, message] for commit, _, message in (row.partition(" ") for row in rows.split("\n") if row)]


def is_backup(stash: Stash) -> bool:
    return bool(re.fullmatch(r"RTK: [\w-]+ backup", stash[1]))


def offer(repository: Repository, journal: Journal, commit: str, verb: str) -> None:
    """List a backup, if there is one, unless that would renumber a stash of the user's."""
    if commit and all(map(is_backup, listed(repository))):
        with contextlib.suppress(CannotSave):
            journal.add("backup", root=repository.root, git_dir=repository.git_dir, stash=commit)
            repository.ask("stash", "store", "-q", "-m", f"RTK: {verb} backup", commit)


def withdraw(repository: Repository, commit: str) -> None:
    stashes = listed(repository)
    for at, stash in enumerate(stashes):
        if stash[0] == commit and all(map(is_backup, stashes[at:])):
            repository.ask("stash", "drop", "-q", f"stash@{{{at}}}", check=False)
            return


def names_no_entry(words: list[str]) -> bool:
    """`words` are what follows `git stash`."""
    return words[:1] in (["pop"], ["apply"], ["drop"]) and all(word.startswith("-") for word in words[1:])


def applies_cleanly(repository: Repository) -> bool:
    """Whether the newest stash is the user's, the tree is clean, and a pop would succeed."""
    stashes = listed(repository)
    if not stashes or is_backup(stashes[0]) or not repository.root:
        return False
    if repository.ask("status", "--porcelain", "-unormal"):
        return False
    if any(os.path.exists(f"{repository.git_dir}/{name}") for name in ("MERGE_HEAD", "rebase-merge", "rebase-apply")):
        return False
    commit = stashes[0][0]
    added = repository.names("diff-tree", "-r", "--name-only", "--diff-filter=A", "HEAD", commit)
    if repository.resolve(f"{commit}^3"):
        added += repository.names("ls-tree", "-r", "--name-only", f"{commit}^3")
    if any(os.path.lexists(f"{repository.root}/{name}") for name in added):
        return False
    if not repository.names("diff-tree", "-r", "--name-only", f"{commit}^", commit):
        return True
    with tempfile.TemporaryDirectory() as scratch:
        index = f"{scratch}/index"
        repository.ask("read-tree", "HEAD", index=index)
        before = repository.ask("write-tree", index=index)
        patch = ["diff-tree", "-p", "--binary", f"{commit}^", commit]
        applied = repository.pipe(patch, ["apply", "--cached", "--3way", "--whitespace=nowarn"], index)
        return applied and repository.ask("write-tree", index=index) != before


class StashSave:
    def __init__(self, repository: Repository, journal: Journal) -> None:
        self._repository, self._journal = repository, journal
        self._before = listed(repository)
        self._entry = ""
        if self._before:
            self._entry = journal.add("stashes", root=repository.root, git_dir=repository.git_dir, before=self._before)

    def keep_if_changed(self) -> None:
        now = listed(self._repository)
        dropped = [stash for stash in self._before if stash not in now]
        if dropped:
            objects.keep(self._repository, self._journal, (commit for commit, _ in dropped))
            with contextlib.suppress(CannotSave):  # without this, undo brings back the whole list
                self._journal.add("amend", of=self._entry, after={"dropped": dropped})
        elif self._entry:
            self._journal.cancel(self._entry)


def restore(
    repository: Repository, before: list[Stash], dropped: list[Stash], added: list[Stash], journal: Journal
) -> None:
    """Each dropped entry returns to its place, and each added one goes. Newer ones stay on top."""
    now = listed(repository)
    wanted = [stash for stash in now if stash not in before and stash not in added]
    wanted += [stash for stash in before if stash in now or stash in dropped]
    if wanted == now:
        return
    after = {"dropped": [s for s in now if s not in wanted], "added": [s for s in wanted if s not in now]}
    whole = journal.add("stashes", root=repository.root, git_dir=repository.git_dir, before=now)
    objects.keep(repository, journal, (commit for commit, _ in after["dropped"]))
    while now and wanted and now[-1] == wanted[-1]:
        now.pop()
        wanted.pop()
    for _ in now:
        repository.ask("stash", "drop", "-q")
    for commit, message in reversed(wanted):
        repository.ask("stash", "store", "-q", "-m", message, commit)
    journal.add("amend", of=whole, after=after)

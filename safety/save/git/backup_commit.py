"""The work as a commit that `git stash apply --index` accepts, for the `RTK:` stash entries. Undo does not need it."""

from __future__ import annotations

import os
import shutil
import stat
import tempfile

from rtk.safety.save.git.repository import Repository, nul_joined
from rtk.safety.save.journal import CannotSave

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

LARGEST_FILE = 10 << 20
_MOST_IN_ALL = 100 << 20


def of_work(repository: Repository, dirty: list[str], untracked: Sequence[str], staged: bool = True) -> str:
    """The commit, or "" if it cannot be written, as where a sandbox makes the repository read-only."""
    try:
        with tempfile.TemporaryDirectory(dir=repository.git_dir, prefix="rtk-") as scratch:
            return _Builder(repository, scratch).commit(staged, dirty, _ordinary(repository, untracked))
    except (OSError, CannotSave):
        return ""


def of_untracked(repository: Repository, names: Sequence[str]) -> str:
    return of_work(repository, [], names, staged=False) if _ordinary(repository, names) else ""


def _ordinary(repository: Repository, paths: Sequence[str]) -> list[str]:
    """The untracked files here that may go into git: none that is ignored or in another repository."""
    if not paths:
        return []
    exact, folders = set(paths), tuple(f"{path}/" for path in paths if os.path.isdir(f"{repository.root}/{path}"))
    others = repository.names("ls-files", "--others", "--exclude-standard")
    return [name for name in others if not name.endswith("/") and (name in exact or name.startswith(folders))]


class _Builder:
    """Works beside the real index."""

    def __init__(self, repository: Repository, scratch: str) -> None:
        self._repository, self._scratch = repository, scratch

    def commit(self, staged: bool, dirty: list[str], untracked: list[str]) -> str:
        repository, index = self._repository, f"{self._scratch}/index"
        base = repository.head()[1] or repository.commit(repository.empty_tree(), [], "rtk: no commit yet")
        index_tree = work_tree = f"{base}^{{tree}}"
        if staged:
            if os.path.exists(repository.index_file):  # a copy knows its trees, which saves hashing them again
                shutil.copy2(repository.index_file, index)
            conflicts = repository.names("ls-files", "--unmerged")  # our side stands in for each
            rows = [f"0 {'0' * len(base)}\t{row.partition(chr(9))[2]}" for row in conflicts]
            rows += [row.replace(" 2\t", " 0\t", 1) for row in conflicts if row.partition("\t")[0].endswith(" 2")]
            index_tree = self._tree(index, rows)
            work_tree = self._tree(index, self._rows(dirty, len(base))) if dirty else index_tree
        parents = [base, repository.commit(index_tree, [base], "index")]
        if rows := self._rows(untracked, len(base)):
            parents.append(repository.commit(self._tree(f"{self._scratch}/other", rows), [], "untracked files"))
        return repository.commit(work_tree, parents, "rtk: uncommitted work")

    def _tree(self, index: str, rows: list[str]) -> str:
        if rows:
            options = ("-c", "core.splitIndex=false", "update-index", "--replace", "-z", "--index-info")
            self._repository.ask(*options, feed=nul_joined(rows), index=index)
        return self._repository.ask("write-tree", index=index)

    def _rows(self, names: list[str], width: int) -> list[str]:
        """Raw bytes, which keep their line ends, except where a filter may encrypt the file. Large files stay out."""
        raw: list[tuple[str, str, str]] = []
        filtered: list[tuple[str, str, str]] = []
        rows, room, with_filter = [], _MOST_IN_ALL, self._with_filter(names)
        for name in names:
            path = f"{self._repository.root}/{name}"
            if not os.path.lexists(path):
                rows.append(f"0 {'0' * width}\t{name}")
                continue
            facts = os.lstat(path)
            if stat.S_ISLNK(facts.st_mode):
                with open(f"{self._scratch}/link-{len(raw)}", "wb") as link:
                    link.write(os.fsencode(os.readlink(path)))
                raw.append(("120000", link.name, name))
            elif stat.S_ISREG(facts.st_mode) and facts.st_size <= min(LARGEST_FILE, room) and os.access(path, os.R_OK):
                room -= facts.st_size
                mode = "100755" if facts.st_mode & 0o100 else "100644"
                (filtered if name in with_filter else raw).append((mode, name, name))
        return rows + self._hashed(raw, "--no-filters") + self._hashed(filtered)

    def _with_filter(self, names: list[str]) -> set[str]:
        found = self._repository.ask("check-attr", "-z", "--stdin", "filter", feed=nul_joined(names)) if names else ""
        fields = found.split("\0")
        return {name for name, value in zip(fields[::3], fields[2::3], strict=False) if value != "unspecified"}

    def _hashed(self, files: list[tuple[str, str, str]], *options: str) -> list[str]:
        feed = os.fsencode("".join(_c_quoted(path) + "\n" for _, path, _ in files))
        blobs = self._repository.ask("hash-object", "-w", *options, "--stdin-paths", feed=feed).split() if files else []
        return [f"{mode} {blob}\t{name}" for (mode, _, name), blob in zip(files, blobs, strict=True)]


def _c_quoted(path: str) -> str:
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\r", "\\r") + '"'

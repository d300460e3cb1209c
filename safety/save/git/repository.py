"""Asking git about one repository."""

from __future__ import annotations

import os

from rtk.core.process import capture, pipeline
from rtk.safety.save.journal import CannotSave

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_OWN_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "rtk"), ("EMAIL", "rtk@localhost"))
}
_SETTINGS = (
    "core.hooksPath=/dev/null", "core.fsmonitor=false", "core.quotePath=false", "log.showSignature=false",
    "sparse.expectFilesOutsideOfPatterns=true",
)  # fmt: skip
_QUIET = [word for setting in _SETTINGS for word in ("-c", setting)]
_PSEUDO_REFS = ("CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD")


class Repository:
    def __init__(self, root: str, git_dir: str) -> None:
        self.root, self.git_dir = root, git_dir  # a bare repository has no root
        self._env = {name: value for name, value in os.environ.items() if not name.endswith("_PATHSPECS")}
        self._env |= _OWN_IDENTITY | {
            "GIT_DIR": git_dir,
            "GIT_OPTIONAL_LOCKS": "0",
            "LC_ALL": "C",
            "GIT_NO_LAZY_FETCH": "1",
        }
        self._env |= {"GIT_WORK_TREE": root} if root else {}

    @classmethod
    def find(cls, git: list[str]) -> Repository | None:
        """`git` is the program with its options, such as [git, -C, service]."""
        found = capture([*git, "rev-parse", "--absolute-git-dir", "--show-toplevel"]).output
        git_dir, _, root = os.fsdecode(found).removesuffix("\n").partition("\n")
        return cls(root, git_dir) if git_dir else None

    def borrowing(self, stores: Iterable[str]) -> Repository:
        """The same repository, which also finds the objects in these folders."""
        other = Repository(self.root, self.git_dir)
        quoted = ('"' + store.replace("\\", "\\\\").replace('"', '\\"') + '"' for store in stores)
        other._env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = ":".join(quoted)
        return other

    def ask(self, *args: str, feed: bytes | None = None, index: str = "", check: bool = True) -> str:
        return os.fsdecode(self.output(*args, feed=feed, index=index, check=check)).removesuffix("\n")

    def output(self, *args: str, feed: bytes | None = None, index: str = "", check: bool = True) -> bytes:
        env = self._env | ({"GIT_INDEX_FILE": index} if index else {})
        result = capture(["git", *_QUIET, *args], feed, env=env, cwd=self.root or self.git_dir)
        if result.status and check:
            cause = os.fsdecode(result.errors).strip().rpartition("\n")[2]
            raise CannotSave(f"git {args[0]} failed ({cause or f'status {result.status}'})")
        return b"" if result.status else result.output

    def pipe(self, source: list[str], sink: list[str], index: str) -> bool:
        env = self._env | {"GIT_INDEX_FILE": index}
        return not pipeline(["git", *_QUIET, *source], ["git", *_QUIET, *sink], env, self.root)

    def names(self, *args: str, index: str = "") -> list[str]:
        return [name for name in self.ask(args[0], "-z", *args[1:], index=index).split("\0") if name]

    def resolve(self, name: str) -> str:
        return "" if name.startswith("-") else self.ask("rev-parse", "-q", "--verify", name, check=False)

    def head(self) -> tuple[str, str]:
        """The branch's ref, or "" when detached; and the commit, or "" before the first."""
        return self.ask("symbolic-ref", "-q", "HEAD", check=False), self.resolve("HEAD")

    def refs(self) -> dict[str, str]:
        """Branches, tags and notes; and the refs of an operation in progress, where those are no files of their own."""
        rows = self.ask("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/tags", "refs/notes")
        found = {name: commit for name, _, commit in (row.partition(" ") for row in rows.split("\n") if row)}
        return found | self.pseudo_refs()

    def pseudo_refs(self) -> dict[str, str]:
        names = _PSEUDO_REFS if os.path.isdir(f"{self.git_dir}/reftable") else ()
        return {name: commit for name in names if (commit := self.resolve(name))}

    def submodules(self) -> list[str]:
        """Those that are checked out, by their paths from the root."""
        if not os.path.exists(f"{self.root}/.gitmodules"):
            return []
        links = [row.partition("\t")[2] for row in self.names("ls-files", "--stage") if row.startswith("160000 ")]
        return [name for name in dict.fromkeys(links) if os.path.lexists(f"{self.root}/{name}/.git")]

    @property
    def index_file(self) -> str:
        return os.path.join(self.root, os.environ.get("GIT_INDEX_FILE") or f"{self.git_dir}/index")

    def empty_tree(self) -> str:
        return self.ask("mktree", feed=b"")

    def commit(self, tree: str, parents: Iterable[str], message: str) -> str:
        options = [word for parent in dict.fromkeys(parents) if parent for word in ("-p", parent)]
        return self.ask("commit-tree", "--no-gpg-sign", *options, "-m", message, tree)


def nul_joined(rows: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(row) + b"\0" for row in rows)

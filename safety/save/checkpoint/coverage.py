"""What a checkpoint holds, and its limits."""

from __future__ import annotations

import contextlib
import io
import os
import re
from collections.abc import Iterable, Mapping
from functools import cached_property

from rtk.core.files import FileProblem, read_bytes
from rtk.core.ignore import IgnoreRules
from rtk.core.paths import data_dir, is_repository, resolved, upward
from rtk.safety import project
from rtk.safety.save import trash

LARGEST_FILE = 10 << 20
LARGEST_GIT_FILE = 100 << 20
MOST_BYTES = 1 << 30
MOST_BYTES_WITHOUT_GIT = 200 << 20
MOST_PATHS = 200_000
MOST_PATHS_WITHOUT_GIT = 20_000

GENERATED_FOLDERS = frozenset(
    "node_modules __pycache__ .venv .tox .nox .gradle .next .nuxt .turbo .terraform .mypy_cache .pytest_cache "
    ".ruff_cache .hypothesis".split()
)
_BUILD_FOLDERS = re.compile(
    r"(?i)dist|out|target|bin|obj|debug|release|vendor|deps|pods|v?env|coverage|htmlcov|te?mp|logs?|.*(build|cache).*"
    r"|.*\.egg-info"
)
_TOOL_FOLDERS = frozenset(
    ".angular .astro .bloop .bsp .bundle .claude .codex .cursor .cxx .dart_tool .direnv .docusaurus .eggs .elixir_ls "
    ".expo .gemini .hg .history .idea .ipynb_checkpoints .jj .metals .nx .nyc_output .output .pixi .pnpm-store .rtk "
    ".stack-work .svelte-kit .svn .tmp .vite .vs .worktrees .yarn".split()
)
"""Editors, clients and tools write these on their own, during any call."""
MOST_IN_IGNORED_FOLDER = 100
_SIGNS_OF_GENERATED = ("CACHEDIR.TAG", "pyvenv.cfg")
_BY_PRODUCTS = tuple(
    ".o .obj .a .so .dylib .pyc .class .gcda .gcno .log .pid .swp .tsbuildinfo .DS_Store .coverage .eslintcache "
    "nohup.out".split()
)
_GIT_STATE = re.compile(
    r"HEAD|index|config(\.worktree)?|packed-refs|refs|reftable|logs|info|hooks|modules|sequencer|rebase-(merge|apply)"
    r"|(MERGE|CHERRY_PICK|REVERT|REBASE)_[A-Z]+|SQUASH_MSG|BISECT_[A-Z_]+"
)
_NO_GIT_STATE = re.compile(r"(\.lock|\.sample|/objects|/refs/(remotes|prefetch|rtk)|/logs/(HEAD|refs/(?!stash$).*))$")


def is_by_product(path: str) -> bool:
    """Held if it is small, but nobody means it by "undo"."""
    return path.endswith(_BY_PRODUCTS)


def is_rebuilt(closed_folder: str) -> bool:
    """Whether a folder that is not entered is of a kind that a tool makes again."""
    name = closed_folder.rpartition("/")[2]
    return name in GENERATED_FOLDERS or bool(_BUILD_FOLDERS.fullmatch(name))


def is_in_git_dir(path: str) -> bool:
    """A path is relative to the root, except in a git folder that lies elsewhere."""
    return path.startswith((".git/", "/")) or "/.git/" in path


def largest(path: str) -> int:
    return LARGEST_GIT_FILE if is_in_git_dir(path) else 1 << 20 if is_by_product(path) else LARGEST_FILE


class Coverage:
    """For one scan: it remembers what it has read."""

    def __init__(self, root: str, env: Mapping[str, str]) -> None:
        self._root, self._env = root, env
        self._rules: dict[str, IgnoreRules] = {}
        self._trees: dict[str, str] = {root: root}
        self._git_dirs: dict[str, bool] = {}
        self._indexes: dict[str, list[bytes]] = {}
        self._tracked: dict[str, set[bytes] | None] = {}

    @cached_property
    def _own(self) -> set[str]:
        return {resolved(folder) for folder in (data_dir(self._env), trash.folder(self._env))}

    def sees(self, path: str) -> bool:
        """Of a git folder, only the state of the work is looked at: no objects, reflogs or remote branches."""
        if not is_in_git_dir(path):
            return not path.endswith(".rtk/undo")
        parent, _, name = path.rpartition("/")
        if parent not in self._git_dirs:
            top = os.path.join(self._root, parent)
            self._git_dirs[parent] = parent.endswith(".git") or (
                os.path.isfile(f"{top}/HEAD") and not parent.endswith("/logs")
            )
        return bool(_GIT_STATE.fullmatch(name)) if self._git_dirs[parent] else not _NO_GIT_STATE.search(path)

    def enters(self, folder: str) -> bool:
        if is_in_git_dir(folder + "/"):
            return True
        path = f"{self._root}/{folder}"
        if path in self._own or (os.path.isfile(f"{path}/.git") and "/worktrees/" in project.git_dir(path)):
            return False
        tree = self._work_tree(os.path.dirname(path))
        if tree not in self._rules:
            self._rules[tree] = IgnoreRules(tree, self._env)
        name = path[len(tree) + 1 :]
        generated = not GENERATED_FOLDERS.isdisjoint(name.split("/"))
        generated = generated or any(os.access(f"{path}/{sign}", os.F_OK) for sign in _SIGNS_OF_GENERATED)
        ignored = [each for each in upward(name) if self._rules[tree].ignores(each, folder=True)]
        if not generated and (not ignored or _is_local_data(tree, ignored)):
            return True
        return self._has_tracked_files(tree, os.fsencode(name))

    def _work_tree(self, folder: str) -> str:
        if folder not in self._trees:
            self._trees[folder] = folder if is_repository(folder) else self._work_tree(os.path.dirname(folder))
        return self._trees[folder]

    def _index_files(self, tree: str) -> list[bytes]:
        """A split index is several."""
        if tree not in self._indexes:
            try:
                own = project.git_dir(tree)
                names = [name for name in os.listdir(own) if name == "index" or name.startswith("sharedindex.")]
                self._indexes[tree] = [read_bytes(f"{own}/{name}", LARGEST_GIT_FILE) for name in names]
            except (OSError, FileProblem):
                self._indexes[tree] = []
        return self._indexes[tree]

    def _has_tracked_files(self, tree: str, folder: bytes) -> bool:
        """Parsing the index takes longer than all the rest, so a search of its bytes comes first."""
        indexes = self._index_files(tree)
        if not any(_is_compressed(data) or folder + b"/" in data for data in indexes):
            return False
        if tree not in self._tracked:
            self._tracked[tree] = _tracked_folders(indexes)
        known = self._tracked[tree]
        return known is None or folder in known

    def sign_of_tracking(self, closed: Iterable[str]) -> str:
        """Cheap to work out, and it changes when a file in one of these folders becomes tracked."""
        names = sorted({os.fsencode(folder.rpartition("/")[2]) + b"/" for folder in closed})
        counts = [
            data[8:12].hex() if _is_compressed(data) else str(sum(map(data.count, names)))
            for data in (self._index_files(self._root) if names else ())
        ]
        return " ".join(count for count in counts if count != "0")


def _is_local_data(tree: str, ignored: list[str]) -> bool:
    """Whether an ignored folder, given with its ignored parents, is small and no tool's: `data/` with a database."""
    if any(is_rebuilt(folder) or os.path.basename(folder) in _TOOL_FOLDERS for folder in ignored):
        return False
    todo, count, size = [f"{tree}/{ignored[-1]}"], 0, 0
    while todo:
        with contextlib.suppress(OSError), os.scandir(todo.pop()) as entries:
            for entry in entries:
                count, size = count + 1, size + entry.stat(follow_symlinks=False).st_size
                if count > MOST_IN_IGNORED_FOLDER or size > LARGEST_FILE:
                    return False
                todo += [entry.path] if entry.is_dir(follow_symlinks=False) else []
    return True


def _is_compressed(index: bytes) -> bool:
    """Version 4 keeps only the end of each path."""
    return index[7:8] == b"\4"


def _tracked_folders(indexes: list[bytes]) -> set[bytes] | None:
    """None if the index cannot be read."""
    from dulwich.index import read_index  # slow to import

    folders: set[bytes] = set()
    try:
        for data in indexes:
            for entry in read_index(io.BytesIO(data)):
                path = entry.name
                while (path := path.rpartition(b"/")[0]) and path not in folders:
                    folders.add(path)
    except Exception:  # it has no error of its own for an index that is torn or uses SHA-256
        return None
    return folders

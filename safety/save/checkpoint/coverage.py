"""What a checkpoint holds, and its limits. It leaves out only what a tool is known to make again."""

from __future__ import annotations

import contextlib
import os
import re
import time
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache

from rtk.core.files import FileProblem, read_bytes
from rtk.core.git_files import git_dir
from rtk.core.ignore import IgnoreRules
from rtk.core.paths import data_dir, is_repository, resolved, upward
from rtk.safety.save import trash
from rtk.safety.save.checkpoint.clean import UnreadableIndex, entries_of
from rtk.safety.save.checkpoint.objects import names_in
from rtk.safety.save.checkpoint.state import FOREIGN, REGENERABLE, TOO_LARGE, is_dataless

LARGEST_FILE = 256 << 20
LARGEST_GIT_FILE = 100 << 20
MOST_BYTES = 1 << 30
MOST_BYTES_WITHOUT_GIT = 500 << 20
MOST_PATHS = 1_000_000
MOST_PATHS_WITHOUT_GIT = 100_000
MOST_IN_IGNORED_FOLDER = 100_000
_LONGEST_COUNT = 1.0  # seconds

GENERATED_FOLDERS = frozenset(
    "node_modules __pycache__ .venv .tox .nox .gradle .next .nuxt .turbo .terraform .mypy_cache .pytest_cache "
    ".ruff_cache .hypothesis".split()
)
_SIGNS_OF_GENERATED = ("CACHEDIR.TAG", "pyvenv.cfg", "conda-meta")
# The rest count only where git ignores them.
_SIGNS_OF_BUILDS = ("CMakeCache.txt", "build.ninja", "config.status")
_BUILD_FOLDERS = re.compile(
    r"(?i)_build|cmake-build.*|\.build|\.cache|\..*[-_]cache|.*\.egg-info|htmlcov"
    r"|deriveddata|bower_components|\.(angular|astro|bloop|bsp|bundle|cxx|dart_tool|direnv|docusaurus|eggs|elixir_ls"
    r"|expo|metals|nx|nyc_output|output|pixi|pnpm-store|stack-work|svelte-kit|vite|vs|yarn)"
)
_ANY_BUILD_FILE = (
    r"package\.json|pyproject\.toml|setup\.(py|cfg)|(GNU)?[Mm]akefile|CMakeLists\.txt|meson\.build|configure|SConstruct"
    r"|go\.mod|Cargo\.toml|pom\.xml|build\.(xml|zig|sbt)|pubspec\.yaml|deno\.jsonc?|conf\.py|.*\.(gradle|kts|cabal|xcodeproj)"
)
_BUILT_BESIDE = {
    "build": _ANY_BUILD_FILE,
    "dist": _ANY_BUILD_FILE,
    "target": r"Cargo\.toml|pom\.xml|build\.sbt|project\.clj|deps\.edn|dbt_project\.yml",
    "pods": "Podfile",
    "out": r"package\.json|Makefile|CMakeLists\.txt|BUILD\.gn|foundry\.toml|.*\.(iml|gradle|kts|sc)",
    "coverage": r"package\.json|Gemfile|pubspec\.yaml|composer\.json",
    "bin": r"go\.mod|.*\.(cs|fs|vb)proj",
    "obj": r"Makefile|.*\.(cs|fs|vb)proj",
    "vendor": r"composer\.json|go\.mod|Gemfile|Cargo\.toml",
    "deps": r"mix\.exs|rebar\.config",
    "debug": r".*\.(sln|vcxproj)",
    "release": r".*\.(sln|vcxproj)",
}
"""People keep their own files under these names too. So each needs the file of a tool that fills it, beside it."""
_OTHER_REPOSITORIES = (".hg", ".jj", ".svn")
_BY_PRODUCTS = tuple(
    ".o .obj .a .so .dylib .pyc .class .gcda .gcno .log .pid .swp .tsbuildinfo .DS_Store .coverage .eslintcache "
    "nohup.out".split()
)
MAY_BE_WORK = (".log", ".obj")
"""By-products by their name, which may also be an experiment's record or a 3D model."""
_LARGEST_BY_PRODUCT, _LARGEST_LOG = 1 << 20, 8 << 20  # a log that grows is read by every scan
_GIT_STATE = re.compile(
    r"HEAD|index|config(\.worktree)?|packed-refs|refs|reftable|logs|info|hooks|modules|sequencer|rebase-(merge|apply)"
    r"|shallow|sharedindex\.\w+|(MERGE|CHERRY_PICK|REVERT|REBASE)_[A-Z]+|SQUASH_MSG|BISECT_[A-Z_]+"
)
_NO_GIT_STATE = re.compile(r"(\.lock|\.sample|/objects|/refs/(prefetch|rtk)|/logs/(HEAD|refs/(?!stash$).*))$")


def is_by_product(path: str) -> bool:
    """Held if it is small, but nobody means it by "undo"."""
    return path.endswith(_BY_PRODUCTS)


def is_regenerable(path: str, is_folder: bool) -> bool:
    """Going by its name. Of a folder that was not entered, `State.is_regenerable` knows more."""
    if not is_folder:
        return is_by_product(path)
    name = path.rpartition("/")[2]
    return name in GENERATED_FOLDERS or name.lower() in _BUILT_BESIDE or bool(_BUILD_FOLDERS.fullmatch(name))


def is_in_git_dir(path: str) -> bool:
    """A path is relative to the root, unless it lies outside, as the git folder of a linked worktree does."""
    if path.startswith(".git/") or "/.git/" in path:
        return True
    return path.startswith("/") and any(map(_is_git_dir, upward(path.rpartition("/")[0])))


@lru_cache(maxsize=256)
def _is_git_dir(folder: str) -> bool:
    return os.path.isfile(f"{folder}/HEAD") and os.path.isdir(f"{folder}/objects")


def largest(path: str) -> int:
    if is_in_git_dir(path):
        return LARGEST_GIT_FILE
    if path.endswith(MAY_BE_WORK):
        return min(_LARGEST_LOG, LARGEST_FILE)
    return _LARGEST_BY_PRODUCT if is_by_product(path) else LARGEST_FILE


def most_paths(root: str) -> int:
    return MOST_PATHS if is_repository(root) else MOST_PATHS_WITHOUT_GIT


class Coverage:
    """For one scan: it remembers what it has read. Paths are relative to the root."""

    def __init__(self, root: str, env: Mapping[str, str]) -> None:
        self._root, self._env = root, env
        self._rules: dict[str, IgnoreRules] = {}
        self._trees: dict[str, str] = {"": ""}
        self._git_dirs: dict[str, bool] = {}
        self._indexes: dict[str, list[bytes]] = {}
        self._tracked: dict[str, set[int] | None] = {}

    @cached_property
    def _own(self) -> set[str]:
        return {resolved(folder) for folder in (data_dir(self._env), trash.folder(self._env))}

    def sees(self, path: str) -> bool:
        """Of a git folder, only the state of the work is looked at: no objects and no reflogs."""
        if path.endswith("-shm"):  # SQLite makes this index again from its log
            return not os.path.isfile(os.path.join(self._root, path.removesuffix("-shm")))
        if not is_in_git_dir(path):
            return not path.endswith(".rtk/undo")
        parent, _, name = path.rpartition("/")
        if parent not in self._git_dirs:
            has_head = os.path.isfile(os.path.join(self._root, parent, "HEAD")) and not parent.endswith("/logs")
            self._git_dirs[parent] = parent.endswith(".git") or has_head
        return bool(_GIT_STATE.fullmatch(name)) if self._git_dirs[parent] else not _NO_GIT_STATE.search(path)

    def enters(self, folder: str) -> bool:
        return self.why_closed(folder) is None

    def why_closed(self, folder: str) -> int | None:
        """One of the reasons in `state.py`, or None for a folder to enter."""
        if is_in_git_dir(folder + "/"):
            return None
        place = f"{self._root}/{folder}"
        present = {name for name in (".git", *_SIGNS_OF_GENERATED) if os.access(f"{place}/{name}", os.F_OK)}
        if place in self._own or folder.rpartition("/")[2] in _OTHER_REPOSITORIES:
            return FOREIGN
        if ".git" in present and "/worktrees/" in git_dir(place):
            return FOREIGN
        reason = self._why_left_out(folder, has_sign=bool(present - {".git"}))
        return None if reason is None or self._has_tracked_files(folder) else reason

    def _why_left_out(self, folder: str, has_sign: bool) -> int | None:
        tree, name = self.in_work_tree(folder)
        if has_sign or not GENERATED_FOLDERS.isdisjoint(name.split("/")):
            return REGENERABLE
        if not self.ignores(folder, is_folder=True):
            return None
        ignored = [each for each in upward(name) if self._rules[tree].ignores(each, folder=True)]
        if _is_built(os.path.join(self._root, tree, ignored[-1])):
            return REGENERABLE
        if len(ignored) == 1 and _has_more_paths(f"{self._root}/{folder}", MOST_IN_IGNORED_FOLDER):
            return TOO_LARGE
        return None

    def ignores(self, path: str, is_folder: bool = False) -> bool:
        """By the rules of its own repository, whether it is tracked or not."""
        if not path or path.startswith("/"):
            return False
        tree, name = self.in_work_tree(path)
        if tree not in self._rules:
            self._rules[tree] = IgnoreRules(self.place(tree), self._env)
        return self._rules[tree].ignores(name, is_folder)

    def is_source(self, path: str) -> bool:
        """Whether git would show a change to it."""
        if is_in_git_dir(path) or is_by_product(path):
            return False
        return not self.ignores(path) or self.is_tracked(path)

    def place(self, path: str) -> str:
        return os.path.join(self._root, path) if path else self._root

    def in_work_tree(self, path: str) -> tuple[str, str]:
        """The closest repository above the path, or else the root, and the path from there."""
        tree = self._work_tree(path.rpartition("/")[0])
        return tree, path[len(tree) + 1 :] if tree else path

    def _work_tree(self, folder: str) -> str:
        if folder not in self._trees:
            is_top = is_repository(f"{self._root}/{folder}")
            self._trees[folder] = folder if is_top else self._work_tree(folder.rpartition("/")[0])
        return self._trees[folder]

    def _index_files(self, tree: str) -> list[bytes]:
        """A split index is several."""
        if tree not in self._indexes:
            own = git_dir(self.place(tree))
            names = [name for name in names_in(own) if name == "index" or name.startswith("sharedindex.")]
            try:
                self._indexes[tree] = [read_bytes(f"{own}/{name}", LARGEST_GIT_FILE) for name in names]
            except (OSError, FileProblem):
                self._indexes[tree] = []
        return self._indexes[tree]

    def is_tracked(self, path: str) -> bool:
        tree, name = self.in_work_tree(path)
        return self._is_in_index(tree, os.fsencode(name), b"\0")

    def _has_tracked_files(self, folder: str) -> bool:
        tree, name = self.in_work_tree(folder)
        return self._is_in_index(tree, os.fsencode(name), b"/")

    def _is_in_index(self, tree: str, name: bytes, follower: bytes) -> bool:
        """Parsing the index takes as long as a scan, so a search of its bytes comes first."""
        if tree not in self._tracked:
            indexes = self._index_files(tree)
            if not any(_is_compressed(data) or name + follower in data for data in indexes):
                return False
            self._tracked[tree] = _tracked_paths(indexes)
        known = self._tracked[tree]
        return known is None or hash(name) in known

    def sign_of_tracking(self, closed: Iterable[str]) -> str:
        """Cheap to work out, and it changes when a file in one of these folders becomes tracked."""
        names = sorted({os.fsencode(folder.rpartition("/")[2]) + b"/" for folder in closed})
        counts = [
            data[8:12].hex() if _is_compressed(data) else str(sum(map(data.count, names)))
            for data in (self._index_files("") if names else ())
        ]
        return " ".join(count for count in counts if count != "0")


def _is_built(ignored_folder: str) -> bool:
    parent, _, name = ignored_folder.rpartition("/")
    if _BUILD_FOLDERS.fullmatch(name) or any(
        os.access(f"{ignored_folder}/{sign}", os.F_OK) for sign in _SIGNS_OF_BUILDS
    ):
        return True
    maker = _BUILT_BESIDE.get(name.lower())
    return maker is not None and any(re.fullmatch(maker, sibling) for sibling in names_in(parent))


def _has_more_paths(top: str, most: int) -> bool:
    """On a slow mount it gives up, and the folder is judged again once it has been listed."""
    todo, count, deadline = [top], 0, time.monotonic() + _LONGEST_COUNT
    while todo and time.monotonic() < deadline:
        with contextlib.suppress(OSError), os.scandir(todo.pop()) as entries:
            for entry in entries:
                count += 1
                if count > most:
                    return True
                is_entered = entry.is_dir(follow_symlinks=False) and entry.name not in (".git", *GENERATED_FOLDERS)
                if is_entered and not is_dataless(entry.stat(follow_symlinks=False)):
                    todo.append(entry.path)
    return False


def _is_compressed(index: bytes) -> bool:
    """Version 4 keeps only the end of each path."""
    return index[7:8] == b"\4"


def _tracked_paths(indexes: list[bytes]) -> set[int] | None:
    """The hashes of the files and their folders, which take less memory. None if the index cannot be read."""
    found: set[int] = set()
    try:
        for data in indexes:
            for path, _ in entries_of(data):
                while path and hash(path) not in found:
                    found.add(hash(path))
                    path = path.rpartition(b"/")[0]
    except UnreadableIndex:
        return None
    return found

"""What each git command puts at risk, and the save around it."""

from __future__ import annotations

import codecs
import contextlib
import os
import re

from rtk.core.handover import say
from rtk.core.process import capture
from rtk.core.shell.options import Options
from rtk.core.shell.programs import basename, subcommand_at
from rtk.safety.save.copies import Copy
from rtk.safety.save.git import backup_commit, objects, stashes
from rtk.safety.save.git.repository import Repository
from rtk.safety.save.git.snapshot import IN_PROGRESS, BesideCheckpoint, Snapshot, occupant
from rtk.safety.save.journal import Journal
from rtk.safety.save.remove import refuse_the_irreparable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    Runner = Callable[[list[str]], int]

_BACKUP_NAMES = {"restore": "checkout", "switch": "checkout"}
_WOULD_REMOVE = b"Would remove "


class GitCommand:
    def __init__(self, argv: list[str], stash_entries: bool = False) -> None:
        self.stash_entries = stash_entries
        at = subcommand_at(argv) if basename(argv[0]) == "git" else 0
        self.argv, self.git = argv, argv[:at] or ["git"]
        self.verb = argv[at] if 0 < at < len(argv) else ""
        self.words = argv[at + 1 :] if self.verb else []
        self.repository = Repository.find(self.git)

    @property
    def before_paths(self) -> list[str]:
        ends = (at for at, word in enumerate(self.words) if word in ("--", "--end-of-options"))
        return self.words[: next(ends, None)]

    def has(self, long: str, short: str = "") -> bool:
        """Whether an option is given, abbreviated or in a bundle as it may be."""
        return Options(self.before_paths, "-e -s", abbreviated=long).has(f"{long} -{short}" if short else long)

    @property
    def operands(self) -> list[str]:
        """The words that may name a branch or a commit."""
        named = map(self._named_by, self.before_paths)
        return [name for name in named if name and not name.startswith("-")]

    def _named_by(self, word: str) -> str:
        if word.startswith("--"):
            return word.partition("=")[2]
        if attached := re.fullmatch(r"-[a-zA-Z]*?[sbBcC](.+)", word):
            return attached[1]
        if word == "-" or word.startswith("@{-"):
            return self.output("rev-parse", "--abbrev-ref", "@{-1}" if word == "-" else word)
        return word

    def output(self, *args: str) -> str:
        """Of another git command, with the options and in the folder of this one."""
        return os.fsdecode(capture([*self.git, *args]).output).removesuffix("\n")

    @property
    def restores_from_source(self) -> bool:
        """Such a command can change or create files without a trace in the index."""
        return self.verb == "restore" and any(re.match(r"--so|-[a-zA-Z]*s", word) for word in self.before_paths)

    @property
    def enters_submodules(self) -> bool:
        return self.has("--recurse-submodules") or self.output("config", "--bool", "submodule.recurse") == "true"


def run_saved(argv: list[str], run: Runner, stash_entries: bool) -> tuple[int, Journal]:
    """Also for a command that is not git's, in which case the whole repository is at risk."""
    command, journal = GitCommand(argv, stash_entries), Journal(" ".join(argv))
    repository = command.repository
    if repository is None or "-h" in command.before_paths or "--help" in command.before_paths:
        return run(argv), journal
    special = {"clean": _clean, "stash": _stash, "worktree": _worktree}.get(command.verb, _snapshot)
    return special(command, repository, journal, run), journal


def _snapshot(command: GitCommand, repository: Repository, journal: Journal, run: Runner) -> int:
    if _only_unstages(command, repository):
        return run(command.argv)
    files = command.verb != "branch" and bool(repository.root)
    known = command.verb in ("reset", "checkout", "switch", "restore", "rm", "branch")
    submodules = repository.submodules() if files else []
    untracked: list[str] = []
    if files and known:
        untracked = _in_the_way(command, repository)
    elif files:
        untracked = _untracked(repository)
    if command.verb == "rm":  # it deletes a submodule's folder with all that is in it
        untracked += submodules
    if files and known and not submodules and _is_held(command, repository, journal):
        rest = BesideCheckpoint(repository, journal, command.operands[:2], untracked)
        try:
            return run(command.argv)
        finally:
            rest.keep_if_changed()
    name = _BACKUP_NAMES.get(command.verb, command.verb) or basename(command.argv[0])
    with contextlib.ExitStack() as afterwards:
        if submodules and command.verb != "rm" and (not known or command.enters_submodules):
            for inner in _nested(repository):
                snapshot = Snapshot(inner, journal, (), True, _untracked(inner), not known, command.stash_entries)
                afterwards.callback(snapshot.keep_if_changed, name)
        snapshot = Snapshot(repository, journal, command.operands, files, untracked, not known, command.stash_entries)
        afterwards.callback(
            snapshot.keep_if_changed, name, worktree_only_changes=not known or command.restores_from_source
        )
        return run(command.argv)


def _is_held(command: GitCommand, repository: Repository, journal: Journal) -> bool:
    """Whether the call's checkpoint makes a snapshot needless. The commits of a merge in progress need one."""
    if command.stash_entries or any(os.path.exists(f"{repository.git_dir}/{name}") for name in IN_PROGRESS):
        return False
    return journal.holds_repository(repository.root, repository.index_file)


def _untracked(repository: Repository) -> list[str]:
    return [name.rstrip("/") for name in repository.names("ls-files", "--others", "--exclude-standard")]


def _only_unstages(command: GitCommand, repository: Repository) -> bool:
    """`git restore --staged` loses nothing while the files hold all that is staged."""
    if command.verb != "restore" or not command.has("--staged", "S") or command.has("--worktree", "W"):
        return False
    return all(" " in row[:2] for row in repository.names("status", "--porcelain", "-uno", "--no-renames"))


def _nested(repository: Repository) -> Iterator[Repository]:
    for name in repository.submodules():
        inner = Repository.find(["git", "-C", f"{repository.root}/{name}"])
        if inner and inner.root != repository.root:
            yield inner
            yield from _nested(inner)


def _in_the_way(command: GitCommand, repository: Repository) -> list[str]:
    """Files that git does not track, where the commit that is being checked out has one."""
    revisions = ["HEAD"]
    for name in command.operands[:2]:
        remote = repository.ask("for-each-ref", "--format=%(refname)", f"refs/remotes/*/{name}", check=False)
        revisions += [name, *remote.split()]
    found = set()
    for tree in {repository.resolve(f"{name}^{{tree}}") for name in revisions} - {""}:
        for name in repository.names("diff-index", "--cached", "--name-only", "--diff-filter=D", tree):
            unindexed = name if command.restores_from_source else ""
            found.add(occupant(repository.root, name) or unindexed)
    return sorted(found - {""})


def _clean(command: GitCommand, repository: Repository, journal: Journal, run: Runner) -> int:
    options = command.before_paths
    if command.has("--dry-run", "n") and not command.has("--no-dry-run") and "-e" not in options:
        return run(command.argv)
    # -n comes last, to beat --no-dry-run, and not next to the user's options, where a bare -e would swallow it.
    dry = [*command.git, "clean", *options, "--no-quiet", "--no-interactive", "-n", *command.words[len(options) :]]
    listing = capture(dry, env=os.environ | {"LC_ALL": "C"}).output.split(b"\n")
    prefix = command.output("rev-parse", "--show-prefix")
    rows = [row.removeprefix(_WOULD_REMOVE) for row in listing if row.startswith(_WOULD_REMOVE)]
    names = [os.path.normpath(prefix + _unquoted(row)) for row in rows]
    if not names:
        return run(command.argv)
    paths = [f"{repository.root}/{name}" for name in names]
    refuse_the_irreparable(paths, recursive=True)
    journal.doomed = paths
    copies: list[Copy] = []
    backup = ""
    try:
        for path in paths:
            copies.append(Copy(path, journal, link=True))
        if command.stash_entries:
            backup = backup_commit.of_untracked(repository, names)
        return run(command.argv)
    finally:
        if [copy for copy in copies if copy.keep_if_changed(to_trash=True)]:
            stashes.offer(repository, journal, backup, "clean")


def _unquoted(name: bytes) -> str:
    return os.fsdecode(codecs.escape_decode(name[1:-1])[0] if name.startswith(b'"') else name)


def _stash(command: GitCommand, repository: Repository, journal: Journal, run: Runner) -> int:
    argv = command.argv
    if stashes.names_no_entry(command.words) and (listed := stashes.listed(repository)):
        own = next((at for at, stash in enumerate(listed) if not stashes.is_backup(stash)), None)
        if own is None:
            say("the stash list holds only rtk's backups; `rtk undo` restores them, or name one, as in stash@{0}")
            os.write(2, b"No stash entries found.\n")
            return 1
        argv = [*argv, f"stash@{{{own}}}"] if own else argv
    if command.words[:1] not in (["drop"], ["clear"]):
        return run(argv)
    save = stashes.StashSave(repository, journal)
    try:
        return run(argv)
    finally:
        save.keep_if_changed()


def pop_saved(argv: list[str], run: Runner) -> tuple[int, Journal]:
    """The pop that stands in for a drop: undoing it gives back the clean tree and the entry."""
    command, journal = GitCommand(argv), Journal(" ".join(argv))
    if command.repository is None:
        return run(argv), journal
    save = stashes.StashSave(command.repository, journal)
    untracked = []
    if command.repository.resolve("refs/stash^3"):
        untracked = command.repository.names("ls-tree", "-r", "--name-only", "refs/stash^3")
    snapshot = Snapshot(command.repository, journal, untracked=untracked)
    try:
        return run(argv), journal
    finally:
        snapshot.keep_if_changed()
        save.keep_if_changed()


def _worktree(command: GitCommand, repository: Repository, journal: Journal, run: Runner) -> int:
    listed = repository.ask("worktree", "list", "--porcelain").split("\n")
    folders = [row[9:] for row in listed if row.startswith("worktree ")][1:]
    here = os.path.join(repository.root, command.output("rev-parse", "--show-prefix"))
    copies: list[Copy] = []
    try:
        for folder in folders:
            named = any(_names_worktree(word, folder, here) for word in command.words[1:])
            inner = Repository.find(["git", "-C", folder]) if named else None
            if inner and inner.root == os.path.realpath(folder):
                journal.doomed = [inner.root]
                objects.keep(inner, journal, [inner.head()[1]], inner.index_file)
                copies.append(Copy(inner.root, journal, link=True))
                copies.append(Copy(inner.git_dir, journal, link=False))
        return run(command.argv)
    finally:
        for copy in copies:
            copy.keep_if_changed()


def _names_worktree(word: str, folder: str, here: str) -> bool:
    """By its path, or by the end of it."""
    by_path = os.path.realpath(os.path.join(here, word)) == os.path.realpath(folder)
    return by_path or folder.endswith("/" + word.rstrip("/"))

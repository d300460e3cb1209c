"""`rm` and `unlink`, undoable.

What rm would remove whole and in silence is moved to the trash. Anything else (errors, prompts,
-v, another file system) is saved in place and left to the real rm, whose words and status are its own.
"""

from __future__ import annotations

import os
import stat

from rtk.core.paths import data_dir, home, inside, is_real_folder
from rtk.core.shell.options import Options
from rtk.core.shell.programs import basename
from rtk.safety.save import trash
from rtk.safety.save.journal import CannotSave, Journal
from rtk.safety.spelling import as_stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_LONG = (
    "--force --recursive --dir --verbose --interactive --one-file-system --no-preserve-root --preserve-root --help "
    "--version"
)


class Removal:
    """An rm command line. `plain` is False if it has options that only the real rm should judge."""

    def __init__(self, argv: list[str]) -> None:
        gnu = os.uname().sysname == "Linux"
        parsed = Options(argv[1:], abbreviated=_LONG, interspersed=gnu and "POSIXLY_CORRECT" not in os.environ)
        self.program, self.names = argv[0], parsed.operands
        self.options = [argv[at + 1] for at in dict.fromkeys(parsed.option_at)]
        self.force = parsed.has("-f --force")
        self.recursive = parsed.has("-r -R --recursive")
        self.empty_folders = parsed.has("-d --dir")
        unusual = parsed.unknown("-f -r -R -d" + " --force --recursive --dir" * gnu) or "=" in "".join(self.options)
        self.plain = bool(self.names) and not unusual
        if basename(self.program) == "unlink":
            self.plain = not self.options and len(self.names) == 1
            self.recursive = self.empty_folders = self.force = False

    def command(self, names: list[str]) -> list[str]:
        return [self.program, *self.options, "--", *names]


def target(name: str) -> str:
    """With a slash after it, a link stands for the folder behind it."""
    return os.path.realpath(trash.located(name)) if name.endswith("/") else trash.located(name)


def refuse_the_irreparable(paths: list[str], recursive: bool) -> None:
    top = os.path.realpath(home())
    keepers = [os.path.realpath(folder) for folder in (trash.folder(), f"{data_dir()}/undo")]
    for path in paths:
        if recursive and (inside(top, path) or path == "/"):
            raise CannotSave(f"removing {path} would wipe the home folder, and the trash with it")
        if any(inside(path, keeper) or (recursive and inside(keeper, path)) for keeper in keepers):
            raise CannotSave(f"{path} holds the trash or rtk's saves, so removing it cannot be undone")
    if recursive and any(os.path.dirname(path) == top for path in paths):
        visible = {f"{top}/{name}" for name in os.listdir(top) if not name.startswith(".")}
        if visible and visible <= set(paths):
            raise CannotSave("this would remove everything that is visible in the home folder")


def remove(argv: list[str], run: Callable[[list[str]], int]) -> tuple[int, Journal]:
    removal = Removal(argv)
    present = [target(name) for name in removal.names if os.path.lexists(name) and not _is_dot(name)]
    refuse_the_irreparable(present, removal.recursive)
    journal = Journal(" ".join(argv), present)
    if journal.checkpointed and present and not journal.can_write() and all(map(journal.is_held, present)):
        return run(argv), journal  # in a sandbox with nowhere to save
    holds_shell = any(inside(journal.cwd, path) for path in present)  # the shell would follow it into the trash
    if holds_shell or not removal.plain:
        return _leave_to_rm(argv, removal.names, removal, journal, run), journal
    try:
        return _in_turn(removal, journal, run), journal
    except CannotSave as error:
        if not journal.saves:
            raise
        raise CannotSave(f"{error}; earlier names are gone, and return with rtk undo {journal.key}") from None


def _in_turn(removal: Removal, journal: Journal, run: Callable[[list[str]], int]) -> int:
    status = 0
    waiting: list[str] = []
    for name in removal.names:
        if waiting and _goes_whole(name, removal):  # in their order, since one name can decide about the next
            status = _leave_to_rm(removal.command(waiting), waiting, removal, journal, run) or status
            waiting = []
            if status < 0:  # a signal has ended rm
                return status
        if not waiting and _goes_whole(name, removal) and trash.put_away(trash.located(name), journal):
            continue
        if not (removal.force and _is_missing(name)):
            waiting.append(name)
    if waiting:
        status = _leave_to_rm(removal.command(waiting), waiting, removal, journal, run) or status
    return status


def with_operands_saved(argv: list[str], run: Callable[[list[str]], int]) -> tuple[int, Journal]:
    """For a user's `trash` rule on another program, such as shred: a copy of each file that it names."""
    from rtk.safety.save.copies import Copy

    paths = list(dict.fromkeys(target(word) for word in argv[1:] if os.path.lexists(word) and not _is_dot(word)))
    refuse_the_irreparable(paths, recursive=True)
    journal = Journal(" ".join(argv), paths)
    copies = [Copy(path, journal, link=False) for path in paths]
    try:
        return run(argv), journal
    finally:
        for copy in copies:
            copy.keep_if_changed(to_trash=True)


def _is_dot(name: str) -> bool:
    return os.path.basename(name.rstrip("/")) in (".", "..")


def _is_missing(name: str) -> bool:
    try:
        os.lstat(name)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def _leave_to_rm(
    argv: list[str], names: list[str], removal: Removal, journal: Journal, run: Callable[[list[str]], int]
) -> int:
    paths = dict.fromkeys(target(name) for name in names if os.path.lexists(name) and not _is_dot(name))
    at_risk = [path for path in paths if _can_go(path, removal)]
    if not at_risk:
        return run(argv)
    from rtk.safety.save.copies import Copy  # shutil is slow to import

    copies: list[Copy] = []
    try:
        for path in at_risk:
            copies.append(Copy(as_stored(path), journal, link=True))
        return run(argv)
    finally:
        for copy in reversed(copies):
            copy.keep_if_changed(to_trash=True)


def _can_go(path: str, removal: Removal) -> bool:
    return removal.recursive or removal.empty_folders or not is_real_folder(path)


def _goes_whole(name: str, removal: Removal) -> bool:
    try:
        facts = os.lstat(name)
        if _is_dot(name) or (name.endswith("/") and os.path.islink(name.rstrip("/"))):
            return False
        if os.path.normpath(name) != name.rstrip("/").removeprefix("./") and ".." in name.split("/")[1:]:
            return False  # `a/../a` stops existing while it is being removed
        prompts = not removal.force and basename(removal.program) != "unlink" and os.isatty(0)
        if not stat.S_ISDIR(facts.st_mode):
            return not prompts or stat.S_ISLNK(facts.st_mode) or os.access(name, os.W_OK)
        if not removal.recursive:
            return removal.empty_folders and not os.listdir(name) and os.access(name, os.W_OK)
        return _tree_goes_whole(name, facts.st_dev, prompts)
    except OSError:
        return False


def _tree_goes_whole(top: str, device: int, prompts: bool) -> bool:
    todo = [top]
    while todo:
        folder = todo.pop()
        facts = os.lstat(folder)
        if facts.st_dev != device or facts.st_mode & stat.S_ISVTX or not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
            return False
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    todo.append(entry.path)
                elif prompts and not entry.is_symlink() and not os.access(entry.path, os.W_OK):
                    return False
    return True

"""Moving a file away whole: to the OS trash, or to rtk's own store where the trash cannot take it."""

from __future__ import annotations

import os
import stat
import sys

from rtk.core.deferred import import_without
from rtk.core.files import Locked
from rtk.core.paths import home, working_dir, xdg
from rtk.safety import sealed
from rtk.safety.change import Change, Place, noted
from rtk.safety.spelling import as_stored
from rtk.safety.stores import same_mount

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from rtk.safety.save.journal import Journal

_LONGEST_NAME = 235  # the trash adds a number and ".trashinfo"
_MOST_NAMESAKES = 200  # send2trash tries each number in turn


def folder(env: Mapping[str, str] = os.environ) -> str:
    return f"{home(env)}/.Trash" if sys.platform == "darwin" else xdg("XDG_DATA_HOME", ".local/share", env) + "/Trash"


def located(name: str) -> str:
    """The absolute path of the entry itself: its folder is resolved, and a link stays a link."""
    return all_located([name])[0]


def all_located(names: list[str]) -> list[str]:
    parts = [os.path.split(name.rstrip("/") or "/") for name in names]
    here = working_dir() or os.environ.get("PWD", "")  # `..` still leads out of a deleted folder
    folders = {parent: os.path.realpath(os.path.join(here, parent)) for parent in {parent for parent, _ in parts}}
    joined = (f"{folders[parent].rstrip('/')}/{last}" for parent, last in parts)
    return [os.path.normpath(path) if path.endswith(("/.", "/..")) else path for path in joined]


def _send(path: str, trash: str) -> None:
    """A rename or nothing. Where a rename fails, as for a folder of a container's image, `send2trash()` would
    copy the file under another name, so this calls the step inside it."""
    import_without("send2trash.plat_other", ("shutil", "send2trash.plat_gio"))
    sys.modules["send2trash.plat_other"].trash_move(os.fsencode(path), os.fsencode(trash))


def put_away(path: str, journal: Journal, use_trash: bool = True) -> bool:
    """False if it cannot be moved in one step; it is then still in place."""
    journal.open()
    path = as_stored(path)
    to_trash = _to_mac_trash if sys.platform == "darwin" else _to_trash
    if use_trash and not sealed.covers(path) and to_trash(path, journal):
        return True
    return _renamed(noted(path, Place.TAKEN, journal.slot_for(path)), journal)


def _renamed(change: Change, journal: Journal) -> bool:
    entry = journal.record(change)
    try:
        os.rename(change.path, change.kept)
    except OSError:
        journal.cancel(entry)
        return False
    return True


def _into_trash(path: str, saved: str, note: str = "") -> Change:
    facts = os.lstat(path)
    return noted(path, Place.TAKEN, saved, inode=facts.st_ino, mtime=facts.st_mtime_ns, trash_note=note)


def put_all_away(paths: list[str], journal: Journal) -> list[str]:
    """Into rtk's store, in this order, and a folder only if it is empty by then. Returns those that are still there."""
    slot, denied = journal.slot(), sealed.patterns()
    changes = []
    for at, path in enumerate(paths):
        saved = journal.slot_for(path) if sealed.matches_any(denied, path) else f"{slot}-{at}"
        changes.append(noted(path, Place.TAKEN, saved))
    unmeasured, left = list(journal.saved), []
    for change, entry in zip(changes, journal.record_all(changes), strict=True):
        try:
            facts = os.lstat(change.path)
            if not (stat.S_ISDIR(facts.st_mode) and os.listdir(change.path)):
                os.rename(change.path, change.kept)
                journal.measured += facts.st_blocks * 512
                continue
        except OSError:
            pass
        journal.cancel(entry)
        left.append(change.path)
    journal.saved = unmeasured
    return left


def _to_trash(path: str, journal: Journal) -> bool:
    trash, name = folder(), os.path.basename(path)
    if len(os.fsencode(name)) > _LONGEST_NAME or not os.path.exists(path):
        return False
    try:
        if not os.path.isdir(f"{trash}/files"):
            os.makedirs(trash, 0o700, exist_ok=True)
            os.makedirs(f"{trash}/files", 0o700, exist_ok=True)
        if not same_mount(os.path.dirname(path), f"{trash}/files"):
            return False
        with Locked(trash):  # send2trash neither reserves nor tells the name that it picks
            chosen = _next_name(trash, name)
            return chosen is not None and _send_as(path, trash, chosen, journal)
    except OSError:
        return False


def _send_as(path: str, trash: str, name: str, journal: Journal) -> bool:
    facts = os.lstat(path)
    saved, info = f"{trash}/files/{name}", f"{trash}/info/{name}.trashinfo"
    entry = journal.record(_into_trash(path, saved, info))
    try:
        _send(path, trash)
        os.utime(info, ns=(facts.st_mtime_ns, facts.st_mtime_ns))  # see `is_present`
    except (OSError, ValueError):
        if not os.path.lexists(saved):
            journal.cancel(entry)
            if os.path.exists(info):
                os.unlink(info)
            return False
    return True


def _next_name(trash: str, name: str) -> str | None:
    stem, extension = os.path.splitext(name)
    for number in range(_MOST_NAMESAKES):
        candidate = f"{stem} {number}{extension}" if number else name
        if not (os.path.exists(f"{trash}/files/{candidate}") or os.path.exists(f"{trash}/info/{candidate}.trashinfo")):
            return None if os.path.lexists(f"{trash}/files/{candidate}") else candidate
    return None


def _to_mac_trash(path: str, journal: Journal) -> bool:
    """A rename of our own: the system's call does not tell where a file went, and iCloud has a trash of its own."""
    trash, name = folder(), os.path.basename(path)
    try:
        os.listdir(trash)  # undo has to be allowed to look there
        if not same_mount(os.path.dirname(path), trash):
            return False
        with Locked(trash):
            saved = f"{trash}/{name}"
            if os.path.lexists(saved):
                stem, extension = os.path.splitext(name)
                saved = f"{trash}/{stem} {os.urandom(4).hex()}{extension}"
            return _renamed(_into_trash(path, saved), journal)
    except OSError:
        return False


def is_present(change: Change) -> bool:
    """Whether the saved file is still there. The user may have emptied the trash, and another file taken its name.

    Its date may change in the trash, so the trash's note carries the original one. macOS has no note, but tells
    when a file was born.
    """
    try:
        facts = os.lstat(change.kept)
        if change.mtime is None:
            return True
        if facts.st_ino != change.inode:
            return False
        if facts.st_mtime_ns == change.mtime:
            return True
        if change.trash_note:
            return os.stat(change.trash_note).st_mtime_ns == change.mtime
        return bool(getattr(facts, "st_birthtime", 0) <= change.time)
    except OSError:
        return False


def drop_stale_note(change: Change, env: Mapping[str, str] = os.environ) -> None:
    """Delete the `.trashinfo` of a file that has left the trash, or never reached it."""
    try:
        with Locked(folder(env)):
            if not os.path.lexists(change.kept):
                os.unlink(f"{folder(env)}/info/{os.path.basename(change.kept)}.trashinfo")
    except OSError:
        return

"""Whether a bare `rtk undo` stops at a call: it overwrote or deleted something, and did not merely add."""

from __future__ import annotations

import os
import stat

from rtk.core.files import read_left_file
from rtk.core.ignore import IgnoreRules
from rtk.core.paths import is_scratch
from rtk.safety.change import Change, Place
from rtk.safety.records import GitSave, Save
from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.save.checkpoint.coverage import MAY_BE_WORK, Coverage, is_by_product, is_in_git_dir
from rtk.safety.save.checkpoint.losses import Losses
from rtk.safety.save.checkpoint.sqlite_units import unit_of
from rtk.safety.undo import not_the_calls, unsaved
from rtk.safety.undo.changed_since import everything_in
from rtk.safety.undo.checkpoint_git import GitFolders
from rtk.safety.undo.database_step import DatabaseChange, databases_among
from rtk.safety.undo.file_step import is_git_setting
from rtk.safety.undo.held import is_missed, is_replaced
from rtk.safety.undo.part import Part
from rtk.safety.undo.planned import equal, on_disk, stored
from rtk.safety.undo.saved_call import SavedCall

_PROGRAM_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")  # Linux's, and the two of macOS


def destroys(part: Part) -> bool:
    """A call that could not be saved may have."""
    call = part.call
    if call.kind == "edit" and call.has_changes:
        return True  # a new file too: that is all there is to such an entry
    if any(_may_destroy(save, part) and not _is_own_scratch(save, call) for save in part.saves):
        return True
    if unsaved.effects(call, part.scope.only):
        return True
    return any(_has_losses(checkpoint, folders, part) for checkpoint, folders in part.git.items())


def _may_destroy(save: Save, part: Part) -> bool:
    if isinstance(save, GitSave):
        return save.kind == "git" or (save.kind != "backup" and save.key in part.needed)
    return save.place not in (Place.NOWHERE, Place.MOVED) and save.key in part.needed


def _has_losses(checkpoint: Checkpoint, git: GitFolders, part: Part) -> bool:
    changes = git.plain.values() if part.scope.only else checkpoint.own.values()
    losses = [change for change in changes if not is_in_git_dir(change.path) and _is_a_loss(change)]
    losses += [change for change in changes if _is_tracked_log(checkpoint, change) and change not in losses]
    losses = [change for change in losses if part.scope.only or not _is_built_again(checkpoint, change)]
    files = _any_is_real(checkpoint, losses, part)
    switched = files and git.main and git.main.refs and "HEAD" in git.main.refs.before
    if (files and not switched) or (git.damaged and any(map(is_in_git_dir, checkpoint.own))):
        return True
    if any(_loses_a_setting(checkpoint, change) for change in git.plain.values()):
        return True
    for each in git.each:
        if (each.refs and each.refs.loses_commits()) or (each.stashes and each.stashes.dropped) or each.unstages():
            return True
    ended_a_rebase = any(change.after is None and "/rebase-" in path for path, change in git.plain.items())
    return files and (ended_a_rebase or _has_discarded_work(checkpoint, git))


def _is_tracked_log(checkpoint: Checkpoint, change: Change) -> bool:
    """One that the call names, and so has changed on purpose."""
    is_log = bool(change.before and change.after) and is_by_product(change.path)
    is_named = is_log and checkpoint.call.writes.names(change.path)
    return is_named and Coverage(checkpoint.root, os.environ).is_tracked(change.path)


def _loses_a_setting(checkpoint: Checkpoint, change: Change) -> bool:
    """A line of git's config or of a hook. Many git commands add some."""
    if not (is_git_setting(change.path) and change.before and change.before.is_stored):
        return False
    if not (change.after and change.after.is_stored):
        return True
    before, after = (set(checkpoint.database.bytes_of(state).splitlines()) for state in (change.before, change.after))
    return bool(before - after)


def _has_discarded_work(checkpoint: Checkpoint, git: GitFolders) -> bool:
    states = (checkpoint.database.files_at(checkpoint.last, folder) for folder in git.found)
    git_files = {path: state for each in states for path, state in each.items()}
    return any(Losses(checkpoint, git_files, os.environ).paths())


def _any_is_real(checkpoint: Checkpoint, losses: list[Change], part: Part) -> bool:
    """Not a database that was only opened and closed, nor a file that something else keeps rewriting."""
    not_the_calls.await_next_rewrite(checkpoint, losses)
    changed_since = []
    for change in losses:
        database = _database_of(checkpoint, change, part.scope.scratch)
        if database.are_alike(database.before, database.after) if database else change.before is None:
            continue
        is_moving = not_the_calls.is_in_a_busy_folder(checkpoint, change) or not _is_as_left(checkpoint, change)
        if part.scope.only or not is_moving or (database and database.has_lost_rows()):
            return True
        changed_since.append(change)
    return len(not_the_calls.kept_rewritten(checkpoint, changed_since)) < len(changed_since)


def _is_built_again(checkpoint: Checkpoint, change: Change) -> bool:
    """An ignored program that is still one."""
    if not all(
        state and state.mode & stat.S_IXUSR and stat.S_ISREG(state.mode) for state in (change.before, change.after)
    ):
        return False
    if change.path.startswith("/") or not IgnoreRules(checkpoint.root, os.environ).ignores(change.path, folder=False):
        return False
    return read_left_file(checkpoint.place(change.path), 4) in _PROGRAM_MAGIC


def _database_of(checkpoint: Checkpoint, change: Change, scratch: str) -> DatabaseChange | None:
    return next((DatabaseChange(checkpoint, path, scratch) for path in databases_among(checkpoint, [change])), None)


def _is_as_left(checkpoint: Checkpoint, change: Change) -> bool:
    left = [each for path in unit_of(change.path) if (each := checkpoint.own.get(path))]
    return all(equal(on_disk(checkpoint.place(each.path)), stored(checkpoint.database, each.after)) for each in left)


def _is_own_scratch(save: Save, call: SavedCall) -> bool:
    """Whether a saver has kept nothing but what the call itself wrote to a temporary folder."""
    if not (call.rows and isinstance(save, Change) and save.is_saved):
        return False
    if not is_scratch(save.path, (root for _, root, _ in call.rows)):
        return False
    started = min(row.started for _, _, row in call.rows)
    written = (facts.st_mtime for _, facts in everything_in(save.kept))
    return os.path.lexists(save.kept) and all(started <= each <= save.time for each in written)


def _is_a_loss(change: Change) -> bool:
    if change.before is None:
        return change.path.endswith("-wal") and change.after is not None and change.after.size > 0
    if change.after and is_by_product(change.path):
        return change.path.endswith(MAY_BE_WORK) and change.after.size < change.before.size / 2
    if not is_replaced(change):
        return change.after is not None and change.after.mode != change.before.mode
    return change.before.is_held or is_missed(change)

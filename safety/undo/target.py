"""Whether a bare `rtk undo` stops at a call: it overwrote or deleted something, and did not merely add."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from rtk.core.paths import is_scratch
from rtk.safety.change import Change
from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.save.checkpoint.coverage import is_by_product, is_in_git_dir
from rtk.safety.save.checkpoint.losses import Losses
from rtk.safety.undo.changed_since import everything_in
from rtk.safety.undo.checkpoint_files import is_missed, is_replaced
from rtk.safety.undo.checkpoint_git import GitFolders

if TYPE_CHECKING:
    from rtk.safety.records import Save
    from rtk.safety.undo.history import SavedCall


def destroys(checkpoint: Checkpoint, git: GitFolders) -> bool:
    files = any(_is_a_loss(change) for path, change in checkpoint.own.items() if not is_in_git_dir(path))
    switched = files and git.main and git.main.refs and "HEAD" in git.main.refs.before
    if files and not switched:
        return True
    for each in git.each:
        if (each.refs and each.refs.loses_commits()) or (each.stashes and each.stashes.dropped) or each.unstages():
            return True
    ended_a_rebase = any(change.after is None and "/rebase-" in path for path, change in git.plain.items())
    return files and (ended_a_rebase or any(Losses(checkpoint, checkpoint.files_after, os.environ).paths()))


def is_own_scratch(save: Save, call: SavedCall) -> bool:
    """Whether a saver has kept nothing but what the call itself wrote to a temporary folder."""
    if not (call.rows and isinstance(save, Change) and save.is_saved):
        return False
    if not is_scratch(save.path, (root for _, root, _ in call.rows)):
        return False
    started = min(row.started for _, _, row in call.rows)
    written = (facts.st_mtime for _, facts in everything_in(save.kept))
    return os.path.lexists(save.kept) and all(started <= each <= save.time for each in written)


def _is_a_loss(change: Change) -> bool:
    if change.before is None or (change.after and is_by_product(change.path)):
        return False
    if not is_replaced(change):
        return change.after is not None and change.after.mode != change.before.mode
    return change.before.is_held or is_missed(change)

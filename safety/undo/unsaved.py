"""What a call may have changed where no checkpoint could see it."""

from __future__ import annotations

import os
import re

from rtk.core.paths import inside
from rtk.safety.undo.pathspec import Pathspecs
from rtk.safety.undo.saved_call import SavedCall
from rtk.safety.undo.step import Effect

_SHELL_SYNTAX = re.compile(r"[;&|<>`(\n]")


def effects(call: SavedCall, only: Pathspecs) -> list[Effect]:
    """A `lack` for each project or folder in which an undo cannot know what to restore, or has failed to."""
    if call.is_undone:
        lost = (Effect("lack", *pair) for mark in call.marks for pair in mark.get("lacked", ()))
        return [effect for effect in lost if _may_choose(only, effect.subject)]
    if _was_one_saved_command(call):
        return []
    saved = [path for save in call.saves for path in save.paths]
    found = [(gap.root, f"the call has no checkpoint: {gap.reason}") for gap in call.gaps]
    for checkpoint in call.checkpoints:
        writes = checkpoint.call.writes
        if checkpoint.call.outcome == "denied":
            continue
        if writes.complete:
            named = map(checkpoint.place, writes.paths)
            at_risk = [path for path in named if not any(inside(path, each) for each in saved)]
            if not at_risk or (only and not any("*" in path or _may_choose(only, path) for path in at_risk)):
                continue
        if checkpoint.unsaved:
            found.append((checkpoint.root, f"the call has no checkpoint: {checkpoint.unsaved}"))
        for folder in map(checkpoint.place, checkpoint.unseen):
            found.append((folder, "it is too large to list, so undo cannot see what the call changed there"))
    if only and not only.unmatched(saved):
        return []
    return [Effect("lack", os.path.normpath(place), reason) for place, reason in found if _may_choose(only, place)]


def _may_choose(only: Pathspecs, folder: str) -> bool:
    return only.matches(folder) or any(inside(spec.path, folder) or spec.is_pattern for spec in only.wanted)


def _was_one_saved_command(call: SavedCall) -> bool:
    """Then its saver has seen all that it did."""
    commands = call.record.commands
    if len(commands) != 1 or not call.saves or _SHELL_SYNTAX.search(call.command):
        return False
    programs = [os.path.basename(word) for text in (call.command, commands[0]["text"]) for word in text.split()[:1]]
    return len(set(programs)) == 1

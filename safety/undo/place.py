"""An undo acts only on the folder and the branch that the call ran in."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.core.paths import inside, project_root
from rtk.safety import project
from rtk.safety.change import Place
from rtk.safety.records import GitSave, Record
from rtk.safety.undo import saved_git
from rtk.safety.undo.history import identity_of
from rtk.safety.undo.planned import PlannedProject
from rtk.safety.undo.saved_call import SavedCall
from rtk.safety.undo.step import Conflict


def misplaced(call: SavedCall, undos: Iterable[Record]) -> list[Conflict]:
    roots = {root: identity_of(database) for database, root, _ in call.rows}
    for command in call.record.commands:
        roots.setdefault(command.get("root") or project_root(command["cwd"]), command.get("identity", ""))
    touched = [path for change in call.changes for path in change.paths]
    touched += [save.entry.get("root", "") for save in call.saves if isinstance(save, GitSave)]
    touched += [checkpoint.root for checkpoint in call.checkpoints if checkpoint.own]
    removed = [change.path for change in call.changes if change.is_saved]
    undone = (change for record in undos for change in record.all_changes)
    brought_back = [change.path for change in undone if change.place == Place.NOWHERE]
    found = []
    for root, then in roots.items():
        if not root or not any(inside(path, root) for path in touched) or any(inside(root, path) for path in removed):
            continue
        if not (now := project.identity(root)):
            found.append(Conflict(root, "is gone; if it was renamed, run rtk undo there", stops_all=True))
        elif _is_another(now, then) and not any(inside(root, path) for path in brought_back):
            found.append(Conflict(root, "is no longer the folder that the call ran in", stops_all=True))
    return found


def _is_another(now: str, then: str) -> bool:
    return project.is_unique(then) and not project.is_same(now, then)


def on_another_branch(call: SavedCall, planned: PlannedProject) -> list[Conflict]:
    """For a call of which there is neither a checkpoint nor a snapshot of the repository to tell."""
    ends = call.record.of_kind("finished")
    if not ends or ends[-1].get("branch") is None:
        return []
    root, then = ends[-1]["root"], ends[-1]["branch"]
    touched = any(inside(path, root) for change in call.changes for path in change.paths)
    now = saved_git.branch_of(root, planned)
    return [saved_git.on_another_branch(then, now)] if touched and now is not None and now != then else []

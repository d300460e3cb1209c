"""`rtk undo --list` and `rtk undo --purge`."""

from __future__ import annotations

import os
import time

import click

from rtk.bin.manage.undo_report import Names, age, short
from rtk.bin.manage.undoing import Project
from rtk.core.config import Config
from rtk.core.paths import inside
from rtk.safety import stores
from rtk.safety.undo import prune, unsaved
from rtk.safety.undo.saved_call import SavedCall

_MOST_LISTED = 40
_MOST_FILES = 5


def purge(project: Project, only: SavedCall | None) -> None:
    history = project.history
    calls = [only] if only else project.chooser.calls
    pruning = prune.Pruning(stores.main(), history.stores, Config(history.cwd), os.environ)
    found = [record for call in calls for record in call.records if record.files]
    in_databases = prune.disk_use([stores.checkpoints(os.environ)])
    sizes = {record: pruning.size(record) for record in found}
    if only:
        for database in history.databases:
            database.forget([only.key])
    else:
        for name in stores.checkpoint_names(os.environ):
            stores.delete_checkpoints(name, os.environ)
        stores.delete_damaged(time.time(), os.environ)
    left = [record.key for record in found if not pruning.discard(record)]
    freed = sum(size for record, size in sizes.items() if record.key not in left)
    freed += max(0, in_databases - prune.disk_use([stores.checkpoints(os.environ)]))
    click.echo(f"deleted {len(calls) - len(left)} record(s), {freed / 1e6:.1f} MB")
    if left:
        raise click.ClickException(f"cannot delete {', '.join(left)}; is the store read-only here?")


def show(project: Project, only: SavedCall | None, everything: bool) -> None:
    from rtk.bin.manage.output import table  # rich is slow to import

    rows: list[tuple[str, ...]] = []
    for call in [only] if only else project.chooser.calls:
        if len(rows) == _MOST_LISTED and not everything:
            rows.append(("...", "", "", "--all shows older calls too", ""))
            break
        is_wanted = only or (
            call.kind not in ("prompt", "outside") and (everything or project.history.belongs_here(call))
        )
        if is_wanted and (row := _row(project, call)):
            rows.append(row)
    if rows:
        table(("ID", "when", "state", "command", "files"), rows)
    else:
        click.echo("nothing is saved for " + ("these paths" if project.only else "this project"))


def _is_all_lost(call: SavedCall) -> bool:
    changes = [change for checkpoint in call.checkpoints for change in checkpoint.own.values()]
    is_lost = all(change.before and not change.before.is_held for change in changes)
    return is_lost and not call.saves


def _row(project: Project, call: SavedCall) -> tuple[str, ...] | None:
    if call.has_changes:
        state, shown = "not held" if _is_all_lost(call) else "saved", call
    elif call.marks:
        state, shown = "undone", call.as_made()
    elif unsaved.effects(call, project.only):
        return call.key, age(call.time), "not held", short(call.command), ""
    else:
        return None
    paths = shown.paths() or sorted({path for change in call.record.made_changes for path in change.paths})
    only = project.only
    paths = [path for path in paths if only.matches(path) or any(inside(spec.path, path) for spec in only.wanted)]
    if only and not paths:
        return None
    files = [Names(project.history).listed(paths, _MOST_FILES)] if paths else []
    if shown.changes_git() or not paths:
        files.append("(git)")
    return call.key, age(call.time), state, short(call.command), ", ".join(files)

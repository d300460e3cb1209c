"""What rtk has stored besides the saves, and deleting all of it."""

from __future__ import annotations

import os

import click

from rtk.core import log, spool
from rtk.core.paths import data_dir
from rtk.hooks.upkeep import expiry
from rtk.safety.save.copies import delete
from rtk.safety.undo.prune import disk_use

DELETE_ALL = "rtk undo --purge --all"
# Upstream rtk uses the same folder, so only rtk's own names are touched. Running conversations need `shell`.
_ELSEWHERE = ("shell/v1", "undo/calls-v1")
_KINDS = {
    "saves and checkpoints": ["undo/v1/*.jsonl", "undo/checkpoints-v1/*"],
    "output for `rtk recall`": ["recall"],
    "the accounts of `rtk gain`": ["ledger"],
    "learned skills": ["heuristics.db*"],
    "the list of trusted files": ["trusted-v1.json"],
    "what `rtk cost --apply` has changed": ["cost-applied-v1.json"],
    "logs": ["hook-audit.log", log.NAME],
    "working files": ["cache", *(name.partition("/")[0] for name in expiry.LIFETIMES if name not in _ELSEWHERE)],
}


def _paths() -> dict[str, list[str]]:
    import glob

    root = glob.escape(data_dir())
    found = {kind: [path for name in names for path in glob.glob(f"{root}/{name}")] for kind, names in _KINDS.items()}
    found["working files"] += expiry.client_copies(os.environ)
    found["what sandboxed calls stored"] = spool.existing(os.environ)
    return {kind: paths for kind, paths in found.items() if paths}


def tell_what_is_left() -> None:
    if left := _paths():
        click.echo(f"still stored in {data_dir()}:")
        for kind, paths in left.items():
            click.echo(f"  {kind}, {disk_use(paths) / 1e6:.1f} MB")
        click.echo(f"to delete all of it: {DELETE_ALL}")


def delete_all() -> None:
    paths = [path for each in _paths().values() for path in each]
    size = disk_use(paths)
    for path in [*paths, f"{data_dir()}/undo"]:
        delete(path)
    click.echo(f"deleted all else that rtk had stored, {size / 1e6:.1f} MB")

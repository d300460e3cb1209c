"""Saves the files that a call's redirects, `tee` or `sed -i` will overwrite, where no checkpoint holds them.

The agent's shell runs this before the command and again as it exits, so nothing is read that its sandbox forbids.
Like a checkpoint, it never keeps the command from running.
"""

from __future__ import annotations

import contextlib
import os
import sys

from rtk.core import ledger
from rtk.core.config import Config
from rtk.safety import copies, prune, records, stores
from rtk.safety.journal import CannotSave, Journal

LARGEST = 200 << 20


def save(command: str, paths: list[str]) -> None:
    journal = Journal(command)
    for path in paths:
        with contextlib.suppress(OSError, CannotSave):
            if os.path.isfile(path) and os.path.getsize(path) <= LARGEST:
                copies.Copy(path, journal, link=False, kind="overwritten")


def finish(command: str, paths: list[str]) -> None:
    """Forgets the copies of files that the call did not get to."""
    journal = Journal(command)
    record = records.Record(journal.key, records.files_of(journal.key, stores.existing(journal.cwd)))
    entries = [entry for entry in record.pending if records.is_kind(entry, "overwritten") and entry["path"] in paths]
    each_once = len(entries) == len({entry["path"] for entry in entries})
    for entry in entries:
        if each_once and copies.unchanged(entry["saved"], entry["path"]):
            journal.cancel(entry["id"])
            copies.delete(entry["saved"])
        else:
            journal.saved.append(entry["saved"])
    if entries:
        journal.finish()
    if journal.saved:
        ledger.add("saved", "overwrite", journal.cwd, call=journal.key)
        prune.prune_when_due(journal, Config(journal.cwd))


if __name__ == "__main__":
    {"save": save, "finish": finish}[sys.argv[1]](sys.argv[2], sys.argv[3:])

"""Saves the files that a call's redirects, `tee` or `sed -i` will overwrite, where no checkpoint holds them.

The agent's shell runs this before the command and again as it exits, so nothing is read that its sandbox forbids.
Like a checkpoint, it never keeps the command from running.
"""

from __future__ import annotations

import contextlib
import os
import sys

from rtk.core import current_call, ledger
from rtk.core.config import Config
from rtk.safety import records, stores
from rtk.safety.change import Place
from rtk.safety.save import copies
from rtk.safety.save.journal import CannotSave, Journal
from rtk.safety.undo import prune

LARGEST = 200 << 20


def save(command: str, paths: list[str]) -> None:
    journal = Journal(command)
    for path in paths:
        with contextlib.suppress(OSError, CannotSave):
            if os.path.isfile(path) and os.path.getsize(path) <= LARGEST:
                copies.Copy(path, journal, link=False)


def finish(command: str, paths: list[str]) -> None:
    """Forgets the copies of files that the call did not get to."""
    journal = Journal(command)
    record = records.Record(journal.key, records.files_of(journal.key, stores.existing(journal.cwd)))
    changes = [change for change in record.changes if change.place == Place.COPY and change.path in paths]
    each_once = len(changes) == len({change.path for change in changes})
    for change in changes:
        if each_once and copies.unchanged(change.kept, change.path):
            journal.cancel(change.key)
            copies.delete(change.kept)
        else:
            journal.saved.append(change.kept)
    if changes:
        journal.finish()
    if journal.saved:
        ledger.add("saved", "overwrite", journal.cwd, call=journal.key)
        prune.prune_when_due(journal, Config(journal.cwd))


if __name__ == "__main__":
    current_call.adopt(sys.argv[2])
    {"save": save, "finish": finish}[sys.argv[1]](sys.argv[3], sys.argv[4:])

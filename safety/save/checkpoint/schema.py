"""Version 2 of a project's database.

`files` is the project as last seen, `changes` how it got there, and `entries` the history: each change belongs to one
entry. Paths are bytes, from the project's root, or absolute where they lie outside it.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from rtk.safety.writes import Writes

VERSION = 2
STATEMENTS = (
    "CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID",
    "CREATE TABLE IF NOT EXISTS contents (digest BLOB UNIQUE, chunked INTEGER, data BLOB)",
    # `gap` is 0 for a path that is held; `files.py` has its other values.
    # `cost` is the size of a file whose content is in this database, and not in git's objects.
    """CREATE TABLE files (
        folder BLOB, name BLOB, state BLOB, gap INTEGER, cost INTEGER, PRIMARY KEY (folder, name)
    ) WITHOUT ROWID""",
    "CREATE INDEX files_by_gap ON files (gap) WHERE gap > 0",
    "CREATE INDEX files_by_cost ON files (cost) WHERE cost > 0",
    # Each entered folder's files, parted by NUL, and a hash of their dates. `names` is NULL before the first listing.
    "CREATE TABLE listings (folder BLOB UNIQUE, names BLOB, signature INTEGER)",
    """CREATE TABLE changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB, before BLOB, after BLOB, time REAL, entry INTEGER
    )""",
    "CREATE INDEX changes_by_entry ON changes (entry)",
    "CREATE INDEX changes_by_path ON changes (path, id)",
    """CREATE TABLE entries (
        seq INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, kind TEXT, client TEXT, session TEXT, agent TEXT,
        prompt INTEGER, command TEXT, details TEXT, started REAL, ended REAL, position REAL, first INTEGER,
        last INTEGER, outcome TEXT, status INTEGER, tests TEXT, unsaved TEXT
    )""",
    "CREATE INDEX entries_by_session ON entries (session, seq)",
    "CREATE INDEX entries_with_tests ON entries (seq) WHERE tests IS NOT NULL",
    # The calls that may have made a change.
    "CREATE TABLE doubts (entry INTEGER, change INTEGER, reason TEXT, PRIMARY KEY (entry, change)) WITHOUT ROWID",
    "CREATE INDEX doubts_by_change ON doubts (change)",
    # The paths that an entry names, as they were when it began. They stay until it ends.
    "CREATE TABLE named (entry INTEGER, path BLOB, state BLOB, PRIMARY KEY (entry, path)) WITHOUT ROWID",
    f"PRAGMA user_version = {VERSION}",
)
NOBODY = 0
"""The owner of a change that is only bookkeeping, as when an ignore rule closes a folder."""
LONGEST_CALL = 600  # seconds; no client waits longer

Kind = Literal["prompt", "shell", "edit", "outside", "undo"]
Outcome = Literal["open", "finished", "background", "unreported", "denied"]


class Author(NamedTuple):
    """`session` is the client's name for the conversation, and `agent` a subagent in it."""

    client: str = ""
    session: str = ""
    agent: str = ""


class CallRow(NamedTuple):
    """An entry of the history. It began after the change `first`, and ended at `last`. `outcome` is one of:

    open        nothing has been heard since it began
    finished    its after-hook has run
    background  its after-hook has run, and it goes on
    unreported  its agent has begun another call
    denied      the same, and no shell had started by then
    """

    seq: int
    key: str
    kind: Kind
    client: str
    session: str
    agent: str
    prompt: int  # the `seq` of the prompt that it was done for, or 0
    command: str
    details: dict[str, Any]
    started: float
    ended: float | None
    order: float  # see `safety/sequence.py`
    first: int
    last: int | None
    outcome: Outcome
    status: int | None
    tests: list[dict[str, Any]]
    unsaved: str  # why it has no whole checkpoint
    writes: Writes

    @property
    def names(self) -> list[str]:
        """Of all the databases that have this call, if there are several."""
        return list(self.details.get("names", ()))

    @property
    def shell_started(self) -> float:
        """A call may wait long for approval."""
        return float(self.details.get("shell_started", self.started))

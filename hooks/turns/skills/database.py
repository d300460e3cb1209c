"""`heuristics.db`: learned skills, the evidence for them, and which skills the user has switched on or off."""

from __future__ import annotations

import os

from rtk.core.cache import stamp
from rtk.core.paths import data_dir, private_dir, upward
from rtk.core.shell.words import quote
from rtk.hooks.turns.skills.skill import Skill

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Iterator, Mapping, Sequence

VERSION = 1
LONGEST_COMMAND = 300
_HINT_PRIORITY, _REWRITE_PRIORITY = 40, 60  # around the default, so that a guess never hides a certain repair
# `trigger` and `replacement` are shell text. In `transcripts`, `done` bytes have been read, and `resume` is where
# the calls start that still wait for a result or a repair.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS skills (
    name TEXT PRIMARY KEY, project TEXT, cwd TEXT, trigger TEXT, exact INTEGER, replacement TEXT, folder TEXT,
    automatic INTEGER, seen INTEGER, failures INTEGER DEFAULT 0, retired INTEGER DEFAULT 0
);
CREATE TABLE IF NOT EXISTS sightings (call TEXT PRIMARY KEY, name TEXT, failed TEXT);
CREATE INDEX IF NOT EXISTS sightings_by_name ON sightings (name);
CREATE TABLE IF NOT EXISTS outcomes (call TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS transcripts (path TEXT PRIMARY KEY, done INTEGER, resume INTEGER);
CREATE TABLE IF NOT EXISTS switches (name TEXT PRIMARY KEY, enabled INTEGER);
"""


def starts(argv: Sequence[str]) -> Iterator[str]:
    """The first word as shell text, then the first two, and so on."""
    text = ""
    for word in argv:
        text = f"{text} {quote(word)}" if text else quote(word)
        if len(text) > 2 * LONGEST_COMMAND:
            return
        yield text


class Learned:
    """Rows are found by trigger and project, and only then made skills, so their number does not matter."""

    def __init__(self, connection: sqlite3.Connection | None = None) -> None:
        self.switches: dict[str, bool] = {}
        self.rows: list[sqlite3.Row] = []
        self._index: dict[str, dict[str, list[sqlite3.Row]]] = {}
        if connection:
            self.switches = {name: bool(on) for name, on in connection.execute("SELECT name, enabled FROM switches")}
            self.rows = connection.execute("SELECT * FROM skills ORDER BY seen DESC, name").fetchall()
        for row in self.rows:
            self._index.setdefault(row["trigger"], {}).setdefault(row["project"], []).append(row)

    def is_on(self, skill: Skill) -> bool:
        """A retired skill stays off, whatever the user chose before."""
        return self.switches.get(skill.name, skill.enabled) and (skill.enabled or not skill.learned)

    def skills_for(self, argv: list[str], cwd: str) -> list[Skill]:
        if not self.rows:
            return []
        found = []
        for length, text in enumerate(starts(argv), 1):
            if by_project := self._index.get(text):
                rows = [row for folder in upward(cwd) for row in by_project.get(folder, ())]
                found += [self.skill(row, argv[:length], elsewhere=row["cwd"] != cwd) for row in rows]
        return found

    def skill(self, row: sqlite3.Row, words: list[str], elsewhere: bool = False) -> Skill:
        """In another folder of the project than the one it was learned in, a repair is less sure, and a move void."""
        rewrites = self.switches.get(row["name"]) or (row["automatic"] and not elsewhere)
        fields = {
            "name": row["name"],
            "command": [row["trigger"]],
            "exact": bool(row["exact"]),
            "cwd": "" if elsewhere and not row["folder"] else row["cwd"],
            "action": "rewrite" if rewrites else "hint",
            "replace": row["replacement"],
            "folder": row["folder"],
            "message": f"`{row['trigger']}` failed {row['seen']} times in this project",
            "priority": _REWRITE_PRIORITY if rewrites else _HINT_PRIORITY,
            "enabled": not row["retired"],
        }
        skill = Skill(fields, [words], learned=True)
        skill.approved = bool(self.switches.get(row["name"]))
        return skill

    def skills(self) -> list[Skill]:
        import shlex  # not for the hook

        return [self.skill(row, shlex.split(row["trigger"])) for row in self.rows]


_NOTHING = Learned()
_loaded: dict[str, tuple[object, Learned]] = {}


def path_of(env: Mapping[str, str] = os.environ) -> str:
    return f"{data_dir(env)}/heuristics.db"


def _open(path: str, timeout: float) -> sqlite3.Connection:
    import sqlite3

    connection = sqlite3.connect(path, timeout=timeout)
    connection.row_factory = sqlite3.Row
    return connection


def _version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        raise connection.DatabaseError(f"it has version {version}, which needs a newer rtk")
    return version


def connect() -> sqlite3.Connection:
    """For the management commands, which may wait and may fail."""
    private_dir()
    connection = _open(path_of(), timeout=5)
    version = _version(connection)
    os.chmod(path_of(), 0o600)
    connection.execute("PRAGMA journal_mode = WAL")
    if not version:
        connection.executescript(f"{_SCHEMA} PRAGMA user_version = {VERSION};")
    return connection


def in_memory() -> sqlite3.Connection:
    """An empty one, for a report that must change nothing."""
    connection = _open(":memory:", timeout=0)
    connection.executescript(_SCHEMA)
    return connection


def load(env: Mapping[str, str]) -> Learned:
    """For the hook, which never waits: a locked database is what it last was, and a corrupt one is empty."""
    path = path_of(env)
    if not os.access(path, os.F_OK):
        return _NOTHING
    known_stamp, learned = _loaded.get(path, (None, _NOTHING))
    try:
        current = _stamp(path)
        if current != known_stamp:
            learned = _read(path)
            _loaded[path] = (current, learned)
    except OSError:
        return learned
    return learned


def _stamp(path: str) -> object:
    """A reader leaves the log empty, and a writer does not."""
    log = f"{path}-wal"
    logged = os.access(log, os.F_OK) and os.path.getsize(log)
    return stamp(path), stamp(log) if logged else None


def _read(path: str) -> Learned:
    import sqlite3  # slow to import

    try:
        connection = _open(path, timeout=0)
        try:
            _version(connection)
            return Learned(connection)
        finally:
            connection.close()
    except sqlite3.OperationalError as error:  # locked or out of reach, which may pass
        raise OSError(error) from None
    except (sqlite3.Error, IndexError):
        return _NOTHING

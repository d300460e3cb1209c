"""Deleting entries of a project's history, and all that only they needed."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterable

from rtk.safety.save.checkpoint.coverage import is_in_git_dir
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.save.checkpoint.files import QUEUED, Row
from rtk.safety.save.checkpoint.objects import object_files, pack_of, unpack
from rtk.safety.save.checkpoint.schema import NOBODY
from rtk.safety.save.checkpoint.state import WAITING, unpacked

_MOST_UNPACKED = 2000  # objects
_RETIRED = "retired objects"  # a setting: JSON with, for each held file that git has deleted, the newest entry then


def sizes(database: Database) -> dict[str, int]:
    """By key, the stored bytes of what each entry replaced. What several share counts for the newest."""
    contents, found = database.contents, {}
    counted = {state.content for _, state in database.current.each()}
    counted.update(*map(contents.chunks_of, counted & _chunked(database)))
    for entry in list(database.calls()):
        replaced = {row.before.content for row in database.changes_by(entry.seq) if row.before} - counted
        replaced = replaced.union(*map(contents.chunks_of, replaced)) - counted
        found[entry.key] = sum(map(contents.stored_size, replaced))
        counted |= replaced
    return found


def _chunked(database: Database) -> set[bytes]:
    return {digest for (digest,) in database.query("SELECT digest FROM contents WHERE chunked")}


def has_retired_objects(database: Database) -> bool:
    """Whether git has deleted objects that are still held, as after `git gc`."""
    return any(set(object_files(folder)) - _live_files(database, folder) for folder in database.objects.folders())


def _live_files(database: Database, folder: str) -> set[str]:
    return set(object_files(os.path.join(database.setting("root"), database.objects.git_dir_of(folder), "objects")))


def release_files(database: Database) -> None:
    """Give up the copy of the project as it is now. The next call there stores it again."""
    with database.transaction():
        stored = [(path, state) for path, state in database.current.each() if database.contents.has(state.content)]
        waiting = [(path, state._replace(content=WAITING)) for path, state in stored if not is_in_git_dir(path)]
        database.current.update(Row(path, state, queue=QUEUED + 1) for path, state in waiting)


def forget(database: Database, keys: Iterable[str]) -> None:
    with database.transaction():
        database.query_each("DELETE FROM entries WHERE key = ?", ((key,) for key in keys))
        for table in ("doubts", "named"):
            database.query(f"DELETE FROM {table} WHERE entry NOT IN (SELECT seq FROM entries)")
        _delete_changes(database)
        needed = _needed_contents(database)
        _release_objects(database, needed)
        database.contents.keep_only(needed)
    database.wipe_log()


def _delete_changes(database: Database) -> None:
    """Those of folders and of git's files stay as far back as any entry does: undo works out git's state from them."""
    oldest = database.query("SELECT min(first) FROM entries").fetchone()[0]
    orphan = "entry NOT IN (SELECT seq FROM entries) AND id NOT IN (SELECT change FROM doubts)"
    database.query(f"DELETE FROM changes WHERE id <= ? AND {orphan}", database.latest if oldest is None else oldest)
    for number, path, *states in database.query(
        f"SELECT id, path, before, after FROM changes WHERE {orphan}"
    ).fetchall():
        if is_in_git_dir(os.fsdecode(path)) or any(state and unpacked(state).is_folder for state in states):
            database.query("UPDATE changes SET entry = ? WHERE id = ?", NOBODY, number)
        else:
            database.query("DELETE FROM changes WHERE id = ?", number)


def _needed_contents(database: Database) -> set[bytes]:
    """What an `outside` change led to counts only while a later change has it, so that purging that one deletes it."""
    queries = (
        "SELECT state FROM files",
        "SELECT state FROM named",
        "SELECT before FROM changes",
        "SELECT after FROM changes WHERE entry NOT IN (SELECT seq FROM entries WHERE kind = 'outside')",
    )
    return {unpacked(state).content for query in queries for (state,) in database.query(query) if state}


def _release_objects(database: Database, needed: set[bytes]) -> None:
    """A file of objects that git has deleted goes once no entry from before that is left, or git has all of it anew."""
    objects = database.objects
    oldest = database.number("SELECT min(seq) FROM entries") or float("inf")
    newest = database.number("SELECT max(seq) FROM entries")
    noted = json.loads(database.setting(_RETIRED) or "{}")
    retired: dict[str, int] = {}
    for folder in objects.folders():
        held, live = set(object_files(folder)), _live_files(database, folder)
        gone = {name for name in held - live if not name.endswith((".idx", ".promisor"))}
        live_packs = [f"{folder}/{name}" for name in held & live if name.endswith(".idx")]
        for name, own in _only_in(folder, gone, live_packs).items():
            label = f"{os.path.basename(folder)}/{name}"
            if own and noted.get(label, newest) >= oldest:
                is_mostly_live = name.endswith(".pack") and len(own) <= _MOST_UNPACKED and bool(live_packs)
                if is_mostly_live and unpack(folder, own):
                    _delete_object_file(folder, name, held)
                else:
                    retired[label] = noted.get(label, newest)
                continue
            for object_id in own & needed:
                database.contents.store(objects.read(object_id) or b"")
            _delete_object_file(folder, name, held)
    objects.close()
    database.set(_RETIRED, json.dumps(retired))


def _only_in(folder: str, gone: set[str], live_packs: list[str]) -> dict[str, set[bytes]]:
    """For each of these files, the objects in it that no live pack has."""
    found = {name: _ids_in(folder, name) for name in gone}
    for index in live_packs if found else ():
        live = _ids_in(*os.path.split(index))
        for own in found.values():
            own.difference_update(own & live)
    return found


def _ids_in(folder: str, name: str) -> set[bytes]:
    if "." not in name:
        return {bytes.fromhex(name.replace("/", ""))}
    from dulwich.object_format import SHA1
    from dulwich.pack import load_pack_index  # slow to import

    try:
        with contextlib.closing(load_pack_index(f"{folder}/{name.rpartition('.')[0]}.idx", SHA1)) as index:
            return {bytes(object_id) for object_id, _, _ in index.iterentries()}
    except Exception:  # it has no common error for an index that is damaged or uses SHA-256
        return {name.encode()}


def _delete_object_file(folder: str, name: str, held: set[str]) -> None:
    companions = [each for each in held if "." in each and pack_of(each) == name] if "." in name else [name]
    for each in sorted(companions):  # the index first
        with contextlib.suppress(FileNotFoundError):
            os.unlink(f"{folder}/{each}")

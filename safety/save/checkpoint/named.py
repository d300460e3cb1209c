"""Entries that name all the paths they change, and so need no scan: an edit by a client's file tool, and an undo.

A path that scans do not cover, such as one outside the project, is compared with what it was when the entry began.
"""

from __future__ import annotations

import codecs
import os
import stat
import time
from collections.abc import Collection, Mapping

from rtk.core.paths import upward
from rtk.safety.change import Change
from rtk.safety.save.checkpoint import coverage, owners
from rtk.safety.save.checkpoint.files import Row
from rtk.safety.save.checkpoint.scanner import Scanner
from rtk.safety.save.checkpoint.schema import Author, CallRow, Kind
from rtk.safety.save.checkpoint.state import (
    ENTERED,
    NOT_HELD,
    WAITING,
    State,
    digest_of,
    is_dataless,
    packed,
    same,
    state_of,
    unpacked,
)

_SURE_OWNERS = "SELECT seq FROM entries WHERE seq > ? - 100 AND kind IN ('edit', 'undo') AND last > ?"
_LATEST_SAVE = 0.001  # seconds before the edit, for a save whose time is not known


def begin(
    scanner: Scanner,
    kind: Kind,
    key: str,
    author: Author,
    text: str,
    paths: Collection[str],
    details: Mapping[str, object],
) -> int:
    """`paths` are as the checkpoint names them. Returns the entry's `seq`."""
    missing = {
        folder for path in paths for folder in upward(path) if not os.path.lexists(scanner.coverage.place(folder))
    }
    states = _look(scanner, {*paths, *missing}, whole_folders=kind == "undo", owner=None)
    seq = scanner.database.add_entry(kind, key, author, text, details)
    rows = ((seq, os.fsencode(path), packed(state)) for path, state in states.items())
    scanner.database.query_each("INSERT INTO named VALUES (?, ?, ?)", rows)
    return seq


def end(scanner: Scanner, entry: CallRow, found: Mapping[str, str] | None = None) -> None:
    """`found` has, by path, the text that a client's tool found there just before it wrote."""
    database = scanner.database
    rows = database.query("SELECT path, state FROM named WHERE entry = ?", entry.seq)
    before = {os.fsdecode(path): state and unpacked(state) for path, state in rows}
    after = _look(scanner, before, whole_folders=entry.kind == "undo", owner=entry.seq)
    claimed = _claim(scanner, entry, before.keys())
    unlogged = [path for path in sorted(before) if path not in claimed and not same(before[path], after[path])]
    changes = [Change(path, before[path], after[path], time.time()) for path in unlogged]
    database.log(changes, [entry.seq] * len(changes))
    for change in [*claimed.values(), *changes]:
        if found and change.path in found:
            _part_off_a_save(scanner, entry, change, found[change.path])
    database.query("DELETE FROM named WHERE entry = ?", entry.seq)
    database.end_entry(entry.seq)


def _look(scanner: Scanner, paths: Collection[str], whole_folders: bool, owner: int | None) -> dict[str, State | None]:
    """The paths as they are now, with their content stored. What differs from the last scan is logged."""
    files, walk = scanner.database.current, scanner.new_walk()
    states: dict[str, State | None] = {}
    rows: dict[str, Row] = {}
    for path in sorted(paths):  # a folder before what is in it
        facts = _facts(scanner.coverage.place(path))
        parent = path.rpartition("/")[0]
        is_covered = (parent or path[0] != "/") and files.was_listed(parent) and scanner.coverage.sees(path)
        old = files.get(path) if is_covered else None
        if is_covered and facts:
            walk.compare(path, old, facts)
        elif old:
            walk.remove(path, old, time.time())
        known = walk.found[path].new if path in walk.found else old
        row = _held(scanner, path, facts, known)
        states[path] = row.state
        if is_covered and row.state != known:
            rows[path] = row
    if rows or walk.found:
        scanner.write({path: Row(path, each.new) for path, each in walk.found.items()} | rows, walk.found, owner)
    if whole_folders and (folders := {path for path, state in states.items() if state and state.content == ENTERED}):
        scanner.scan_under(folders)
    return states


def _facts(place: str) -> os.stat_result | None:
    try:
        facts = os.lstat(place)
    except OSError:
        return None
    return facts if stat.S_IFMT(facts.st_mode) in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR) else None


def _held(scanner: Scanner, path: str, facts: os.stat_result | None, known: State | None) -> Row:
    if facts is None or (known and (known.is_stored or known.is_folder)):
        return Row(path, facts and known)
    if stat.S_ISDIR(facts.st_mode):
        return Row(path, state_of(facts, ENTERED))
    if is_dataless(facts) or facts.st_size > coverage.largest(path):
        return Row(path, state_of(facts, NOT_HELD))
    return scanner.storer.read_now(path, state_of(facts, WAITING))


def _claim(scanner: Scanner, entry: CallRow, paths: Collection[str]) -> dict[str, Change]:
    """A scan may have logged the entry's changes meanwhile. An edit writes once, so an earlier change is another's."""
    database = scanner.database
    meanwhile = [row for row in database.changes(entry.first) if _is_named(row.path, paths, entry)]
    last = {row.path: row for row in meanwhile}
    taken = {seq for (seq,) in database.query(_SURE_OWNERS, entry.seq, entry.first)}
    chosen = last.values() if entry.kind == "edit" else meanwhile
    for row in chosen:
        if database.owner_of(row.id) not in taken:
            database.query("UPDATE changes SET entry = ? WHERE id = ?", entry.seq, row.id)
            database.query("DELETE FROM doubts WHERE change = ?", row.id)
    owners.drop_empty_outside_entries(database, entry.first)
    return last


def _is_named(path: str, paths: Collection[str], entry: CallRow) -> bool:
    return path in paths or (entry.kind == "undo" and any(folder in paths for folder in upward(path)))


def _part_off_a_save(scanner: Scanner, entry: CallRow, change: Change, text: str) -> None:
    """The user may have saved the file while the edit waited for approval. That part is not the edit's."""
    database, before, after = scanner.database, change.before, change.after
    if after is None or (before and not before.is_stored) or database.owner_of(change.id) != entry.seq:
        return
    try:
        held = database.bytes_of(before) if before else b""
    except OSError:
        return
    is_other_encoding = b"\0" in held or held.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or "\ufffd" in text
    if is_other_encoding or _as_a_client_reads(held) == _as_a_client_reads(text.encode(errors="replace")):
        return
    data = _in_the_form_of(held, text)
    if digest_of(data) == after.content:
        return
    saved = (before or after)._replace(size=len(data), ctime=0, content=scanner.storer.store(change.path, data))
    outside = owners.outside_entry(database)
    moment = change.time - _LATEST_SAVE
    database.query(
        "UPDATE changes SET after = ?, time = ?, entry = ? WHERE id = ?", packed(saved), moment, outside, change.id
    )
    database.end_entry(outside)
    database.log([Change(change.path, saved, after, change.time)], [entry.seq])


def _as_a_client_reads(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _in_the_form_of(held: bytes, text: str) -> bytes:
    """With the byte order mark and the line ends that a client drops."""
    data = text.removeprefix("\ufeff").encode(errors="replace")
    if b"\r\n" in held and b"\r\n" not in data:
        data = data.replace(b"\n", b"\r\n")
    return codecs.BOM_UTF8 + data if held.startswith(codecs.BOM_UTF8) else data

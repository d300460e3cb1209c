"""The entries for files in version 1 of undo records, read as changes. Its other entries are still written so."""

from __future__ import annotations

from rtk.safety.change import Place

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.safety.save.journal import Entry

_UNCHANGED = "id time path inode within mode".split()
_PLACES = {
    "removed": Place.TAKEN,
    "copied": Place.COPY,
    "overwritten": Place.COPY,
    "created": Place.NOWHERE,
    "moved": Place.MOVED,
    "mode": Place.SAME,
}


def as_change(entry: Entry) -> Entry:
    """Any entry that is about no file is returned as it is."""
    if entry["kind"] not in _PLACES or "path" not in entry:
        return entry
    change: Entry = {name: entry[name] for name in _UNCHANGED if name in entry}
    change |= {"kind": "change", "place": _PLACES[entry["kind"]], "kept": entry.get("saved", "")}
    if entry["kind"] == "moved":
        change |= {"path": entry["source"], "kept": entry["path"]}
    if entry.get("identity"):
        change["inode"], change["mtime"] = entry["identity"]
    return change | {"trash_note": entry.get("info", ""), "by_git": entry.get("from_git", False)}

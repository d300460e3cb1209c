"""Reading undo records."""

from __future__ import annotations

import json
import os

from rtk.core.paths import inside
from rtk.safety import version1
from rtk.safety.change import Change, noted
from rtk.safety.save.journal import NOTES, lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from rtk.safety.save.journal import Entry, Kind, NoteKind

_OF_AN_UNDO = ("rtk undo", "rtk redo")
_PLACES = ("path", "kept", "saved", "index", "within", "cwd", "root", "git_dir")


class GitSave:
    """What a saver has noted of a repository's refs, index or stashes."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.key: str = entry["id"]
        self.kind: str = entry["kind"]
        self.time: float = entry["time"]
        self.undoes: str = entry.get("undoes", "")
        self.redoes: str = entry.get("redoes", "")

    @property
    def paths(self) -> list[str]:
        """The files that its git command changed."""
        changed = self.entry.get("after", {}).get("paths", ()) if self.kind == "git" else ()
        return [f"{self.entry['root']}/{path}" for path in changed]


Save = Change | GitSave


class Record:
    """One call's record, which may be spread over several stores."""

    def __init__(self, key: str, files: list[str]) -> None:
        self.key, self.files = key, files
        self.time = max(map(os.path.getmtime, files), default=0.0)
        self.entries = [entry for file in files for entry in _entries(file)]
        if len(files) > 1:
            self.entries.sort(key=lambda entry: entry["time"])
        self.size: int | None = None  # on disk, once it has been measured
        self.commands = self.of_kind("command")
        self.pending = self._pending()

    def _pending(self) -> list[Save]:
        """What is left to take back, oldest first."""
        steps = {entry["id"]: entry for entry in self.entries if entry["kind"] not in NOTES and "id" in entry}
        for entry in self.entries:
            if is_kind(entry, "amend") and entry["of"] in steps:
                steps[entry["of"]]["after"] = entry["after"]
            elif is_kind(entry, "cancel", "undone"):
                steps.pop(entry["of"], None)
        return [change_in(entry) if is_kind(entry, "change") else GitSave(entry) for entry in steps.values()]

    @property
    def changes(self) -> list[Change]:
        return [save for save in self.pending if isinstance(save, Change)]

    @property
    def git_saves(self) -> list[GitSave]:
        return [save for save in self.pending if isinstance(save, GitSave)]

    @property
    def all_changes(self) -> list[Change]:
        """Also those that were cancelled or taken back."""
        return [change_in(entry) for entry in self.of_kind("change")]

    @property
    def made_changes(self) -> list[Change]:
        """Also those that were taken back."""
        cancelled = {entry["of"] for entry in self.of_kind("cancel")}
        return [change for change in self.all_changes if change.key not in cancelled]

    def of_kind(self, *kinds: Kind) -> list[Entry]:
        return [entry for entry in self.entries if entry["kind"] in kinds]

    @property
    def is_of_an_undo(self) -> bool:
        return bool(self.commands) and self.commands[0]["text"].startswith(_OF_AN_UNDO)

    @property
    def was_cut_short(self) -> bool:
        """Its last command was killed, or found the disk full, before it could record its end."""
        return [entry["kind"] for entry in self.of_kind("command", "finished")][-1:] == ["command"]

    @property
    def span(self) -> tuple[float, float]:
        """When its commands ran."""
        times = [entry["time"] for entry in self.entries if not is_kind(entry, "undoing", "undone")]
        return (times[0], times[-1]) if times else (self.time, self.time)

    @property
    def order(self) -> float:
        """Its place in the sequence. Earlier releases noted only the time."""
        return max((entry["order"] for entry in self.commands if "order" in entry), default=self.span[1])

    def relocate(self, old: str, new: str) -> None:
        """The project has been renamed."""

        def moved(path: str) -> str:
            return new + path[len(old) :] if inside(path, old) else path

        for entry in self.entries:
            entry.update({field: moved(entry[field]) for field in _PLACES if field in entry})
            if "origins" in entry:
                entry["origins"] = list(map(moved, entry["origins"]))
        self.pending = self._pending()

    def mark(self, kind: NoteKind, spare_store: str, **fields: object) -> None:
        """In a sandbox the record may be read-only. It then goes on in a file of the same name in `spare_store`."""
        path = next((file for file in self.files if os.access(file, os.W_OK)), f"{spare_store}/{self.key}.jsonl")
        with open(path, "ab") as file:
            file.write(lines([{"kind": kind, **fields}]))


def change_in(entry: Entry) -> Change:
    change = noted(**{name: value for name, value in entry.items() if name not in ("kind", "id", "time")})
    change.key, change.time = entry["id"], entry["time"]
    return change


def is_kind(entry: Entry, *kinds: Kind) -> bool:
    """So that the type checker knows the names. A newer rtk may write others."""
    return entry["kind"] in kinds


def _entries(path: str) -> Iterator[Entry]:
    with open(path, "rb") as file:
        for line in file:
            try:
                entry = json.loads(line)
            except ValueError:
                continue
            if isinstance(entry, dict) and "kind" in entry and "time" in entry:
                yield version1.as_change(entry)


def files_of(key: str, stores: Iterable[str]) -> list[str]:
    return [path for store in stores if os.path.isfile(path := f"{store}/{key}.jsonl")]


def every(stores: Iterable[str]) -> list[Record]:
    files: dict[str, list[str]] = {}
    for store in stores:
        for name in os.listdir(store):
            if name.endswith(".jsonl"):
                files.setdefault(name.removesuffix(".jsonl"), []).append(f"{store}/{name}")
    found = []
    for key, paths in files.items():
        try:
            found.append(Record(key, paths))
        except FileNotFoundError:  # pruned just now
            continue
    return found

"""One change to one path. Checkpoints and savers both record these, and undo takes them back."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rtk.safety.save.checkpoint.state import State


class Place:
    """Where the old content is. These are stored in records. `enum` is slow to import, and `rm` waits for this."""

    DATABASE = "database"  # in the checkpoint, under the digest of `before`
    TAKEN = "taken"  # the path itself has gone to `kept`, in the trash or in rtk's store
    COPY = "copy"  # `kept` is a copy, made before a command that may have changed the path or a part of it
    MOVED = "moved"  # the call moved it to `kept`
    NOWHERE = "nowhere"  # the path did not exist
    SAME = "same"  # it is still in place, and only had another `mode`
    CHECKPOINT = "checkpoint"  # a saver names the path, and leaves its content to the call's checkpoint

    ALL = (DATABASE, TAKEN, COPY, MOVED, NOWHERE, SAME, CHECKPOINT)


class Change:
    """A checkpoint knows the states `before` and `after`, where None is no file. A saver knows neither.

    A checkpoint's path is relative to its root, until undo plans with it. `time` is when it happened, as far as is
    known, and `id` its number in a checkpoint. `key` names it in a saver's record.
    """

    # What only savers note:
    key = ""
    inode = 0  # of the file as it was
    mtime: int | None = None  # of one in the trash, where another file may take its name and even its inode
    trash_note = ""  # the path of its `.trashinfo`
    within = ""  # the closest folder that existed, for a path that did not
    mode = 0
    by_git = False  # git wrote the path, during an undo
    undoes = ""  # the call whose save an undo restored with this change
    redoes = ""  # the call whose save this stands in for, after a redo

    def __init__(
        self,
        path: str,
        before: State | None = None,
        after: State | None = None,
        time: float = 0.0,
        id: int = 0,
        place: str = Place.DATABASE,
        kept: str = "",
    ) -> None:
        self.path = path
        self.before, self.after = before, after
        self.time, self.id = time, id
        self.place, self.kept = place, kept

    @property
    def paths(self) -> list[str]:
        """All that it has changed."""
        return [self.kept, self.path] if self.place == Place.MOVED else [self.path]

    @property
    def is_saved(self) -> bool:
        """Whether `kept` is a file of rtk's."""
        return self.place in (Place.TAKEN, Place.COPY)

    def since(self, earlier: Change) -> Change:
        """The two together: from the earlier one's state before, to this one's after."""
        return Change(self.path, earlier.before, self.after, self.time, self.id)

    def fields(self) -> dict[str, Any]:
        """For a saver's record."""
        return {name: value for name, value in vars(self).items() if name in _STORED and value not in (None, "")}


_STORED = ("path", "place", "kept", "inode", "mtime", "trash_note", "within", "mode", "by_git", "undoes", "redoes")


def noted(path: str, place: str, kept: str = "", **details: object) -> Change:
    """A change as a saver knows it."""
    change = Change(path, place=place, kept=kept)
    vars(change).update({name: value for name, value in details.items() if name in _STORED})
    return change

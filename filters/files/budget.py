"""Output that is the very data asked for: it is all shown, unless a client would refuse to pass it on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from os.path import commonpath, dirname

from rtk.filters.contract import Condenser, Filter, Lines, Run, pointer
from rtk.filters.files.ignored import Ignored

_FOR_POINTERS = 1_000
_SMALLEST_CUT = 600  # a cut must pay for its pointer
_LONG_LINE = 4_000  # a line of this length is cut in its middle rather than left out
_MOST_HELD = 3 << 18  # grouping takes many times the memory of the text
_MOST_GROUPED_UNSEEN = 1 << 19
_LEAST_FOLDER_GAIN = 80
_PLACES_TOLD = 8
_PLACES_COUNTED = 2_000


def size(lines: Sequence[str]) -> int:
    return sum(map(len, lines)) + len(lines)


class Block:
    """Lines about one file or folder. `pinned` ones, such as errors, are never cut.

    `headed` says that the first line names the rest. `count` is how many names a one-line block holds.
    """

    __slots__ = ("count", "headed", "lines", "path", "pinned")

    def __init__(
        self, lines: list[str], path: str = "", count: int = 0, headed: bool = False, pinned: bool = False
    ) -> None:
        self.lines = lines
        self.path = path
        self.count = count or len(lines) - headed
        self.headed = headed
        self.pinned = pinned


class Tally:
    """What has been left out, and where it was."""

    def __init__(self) -> None:
        self.total = 0
        self._places: dict[str, int] = {}

    def add(self, place: str, count: int) -> None:
        self.total += count
        if place and (place in self._places or len(self._places) < _PLACES_COUNTED):
            self._places[place] = self._places.get(place, 0) + count

    def places(self) -> str:
        """The places with the most, as deep in the folders as fits in a line."""
        places = self._places
        for depth in range(6, 0, -1):
            if len(places) <= _PLACES_TOLD:
                break
            wider: dict[str, int] = {}
            for place, count in places.items():
                parts = place.split("/")
                folder = "/".join(parts[:depth]) + "/" if len(parts) > depth else place
                wider[folder] = wider.get(folder, 0) + count
            if len(wider) == 1:
                break
            places = wider
        told = sorted(places.items(), key=lambda each: -each[1])[:_PLACES_TOLD]
        if len(told) == 1 and told[0][1] == self.total:
            return told[0][0]
        text = ", ".join(f"{place} ({count})" for place, count in told)
        return text + (" and elsewhere" if told and sum(count for _, count in told) < self.total else "")


class Budgeted(Condenser):
    """Takes every line, and at each flush prints as much of their `blocks` as there is room for.

    Blocks name their own file or folder, so that each flush can be read without the one before it.
    """

    unit = "lines"

    def __init__(self, run: Run, named: Sequence[str] = ()) -> None:
        super().__init__(run)
        self._grace = min(_FOR_POINTERS, run.text_limit // 4)  # output that needs no pointer may use their room
        self.room = run.text_limit - self._grace
        self.cutting = False
        self.rest = Tally()
        self.mid_line = False  # the first line that was cut is partly shown
        self._folded = Tally()
        self._folded_folders: set[str] = set()
        self._ignored = Ignored(run, named)
        self._held: list[str] = []
        self._held_size = 0
        self._shown_a_file = False
        self._key = ""
        self._store_failed = False

    def blocks(self, lines: list[str]) -> list[Block]:
        raise NotImplementedError

    def unseen(self, lines: list[str]) -> list[Block]:
        """A quicker `blocks` for a flood of lines that are all cut, if there is one."""
        return []

    def take(self, lines: Lines) -> Iterable[str]:
        arrived = lines.buffer[lines.at :]
        lines.at = len(lines.buffer)
        if self._store_failed:
            return arrived
        self._held += arrived
        self._held_size += size(arrived)
        return self.flush() if self._held_size > _MOST_HELD else ()

    def awaits(self, partial: str) -> bool:
        return not self._store_failed  # these tools write to a pipe in blocks, which end anywhere

    def flush(self) -> Iterable[str]:
        held, self._held, self._held_size = self._held, [], 0
        if not held:
            return ()
        if self.cutting and size(held) > _MOST_GROUPED_UNSEEN and (rest := self.unseen(held)):
            return self._fit(rest)
        blocks = self.blocks(held)
        if not (self.cutting or (self.run.ended and self.run.text_fits)):
            blocks = self._without_ignored(blocks)
        return self._fit(self._with_short_folders(blocks))

    def finish(self) -> Iterable[str]:
        cuts = []
        if self._folded.total:
            cuts.append(f"{self._folded.total} {self.unit} in git-ignored {self._folded.places()}")
        if self.rest.total:
            cuts.append(self.describe_rest())
        self._folded, self.rest = Tally(), Tally()
        return [pointer("; ".join(cuts), self._key)] if cuts else []

    def describe_rest(self) -> str:
        places = self.rest.places()
        more = f"{self.rest.total - self.mid_line} more {self.unit}"
        if self.mid_line:
            more = "the rest of that line" + (f" and {more}" if self.rest.total > 1 else "")
        return f"{more} in {places}" if places else more

    def _store(self, lines: list[str]) -> bool:
        key = self.run.keep(lines)
        self._key = key or self._key
        self._store_failed = key is None
        return key is not None

    def _with_short_folders(self, blocks: list[Block]) -> list[Block]:
        """`./` for the working folder, and `…/` for another long one that all absolute paths start with."""
        absolute = [block for block in blocks if block.path[:1] == "/" and block.lines[0].startswith(block.path)]
        here = self.run.cwd.rstrip("/") + "/"
        inside = [block for block in absolute if block.path.startswith(here) and here != "/"]
        outside = [block for block in absolute if not block.path.startswith(here) or here == "/"]
        if len(inside) * len(here) >= _LEAST_FOLDER_GAIN:
            for block in inside:
                block.lines[0] = f"./{block.lines[0][len(here) :]}"
        shared = commonpath([dirname(block.path) for block in outside] or ["/"]).rstrip("/") + "/"
        pays = len(outside) > 2 and (len(outside) - 2) * (len(shared) - 12) >= _LEAST_FOLDER_GAIN
        if not (pays and all(block.path.startswith(shared) for block in outside)):
            return blocks
        for block in outside:
            block.lines[0] = f"…/{block.lines[0][len(shared) :]}"
        return [Block([f"[below, …/ stands for {shared}]"], pinned=True), *blocks]

    def _without_ignored(self, blocks: list[Block]) -> list[Block]:
        """Fold git-ignored folders and files, the largest first, until the rest fits."""
        # While the tool still runs, room is kept for the project's own files, which may come last.
        limit = self.room + self._grace if self.run.ended else self.room - self.run.text_limit * 2 // 3
        excess = sum(size(block.lines) for block in blocks) - limit
        roots = self._ignored.roots({block.path for block in blocks if block.path}) if excess > 0 else {}
        sizes: dict[str, int] = {}
        for block in blocks:
            if root := roots.get(block.path):
                sizes[root] = sizes.get(root, 0) + size(block.lines)
            elif block.path:
                self._shown_a_file = True
        if self.run.ended and not self._shown_a_file:
            return blocks  # ignored files are the whole answer
        chosen = set()
        for root in sorted(sizes, key=lambda root: -sizes[root]):
            if excess > 0:
                chosen.add(root)
                excess -= sizes[root]
        folded = [block for block in blocks if roots.get(block.path) in chosen]
        lines = [line for block in folded for line in block.lines]
        if size(lines) < _SMALLEST_CUT or not self._store(lines):
            return blocks
        self._folded_folders |= {root for root in chosen if root.endswith("/")}
        for block in folded:
            self._folded.add(roots[block.path], block.count)
        return [block for block in blocks if roots.get(block.path) not in chosen]

    def _fit(self, blocks: list[Block]) -> list[str]:
        total = sum(size(block.lines) for block in blocks if not block.pinned)
        if not self.cutting and (self.run.text_fits or total <= max(self.room + self._grace, _SMALLEST_CUT)):
            self.room -= total
            return [line for block in blocks for line in block.lines]
        fitted: list[str] = []
        cut: list[Block] = []
        for block in blocks:
            if block.pinned:
                fitted += block.lines
            elif self.cutting:
                cut.append(block)
            elif size(block.lines) <= self.room:
                self.room -= size(block.lines)
                fitted += block.lines
            else:
                self.cutting = True
                shown, rest = self._split(block)
                fitted += shown
                cut.append(rest)
        if cut and not self._store([line for block in cut for line in block.lines]):
            self.mid_line = self.mid_line and bool(self.rest.total)
            return [*self.finish(), *(line for block in blocks for line in block.lines)]
        folders = tuple(self._folded_folders)
        for block in cut:
            path = self.run.relative(block.path) or block.path
            if path.startswith(folders):
                self._folded.add(next(filter(path.startswith, folders)), block.count)
            else:
                self.rest.add(path, block.count)
        return fitted

    def _split(self, block: Block) -> tuple[list[str], Block]:
        lines, end = block.lines, 0
        while len(lines[end]) < self.room:
            self.room -= len(lines[end]) + 1
            end += 1
        shown, rest = lines[:end], lines[end:]
        if len(rest[0]) > _LONG_LINE and self.room > 0 and end >= block.headed:
            self.mid_line = True
            shown.append(rest[0][: self.room])
            rest[0] = rest[0][self.room :]
        elif end <= block.headed:
            return [], block
        return shown, Block(lines[: block.headed] + rest, block.path, headed=block.headed)


def budgeted(make: Callable[[Run], Budgeted], command: list[str] | None = None, data: bool = True) -> Filter:
    # The engine's cap is a backstop, for a flood of errors and for a line too long to be shown to us.
    return Filter(lambda run: [make(run)], data=data, cap=2, command=command)

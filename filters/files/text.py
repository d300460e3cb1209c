"""A file's text, byte for byte. Only binary data, and what lies past the budget, is cut."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rtk.filters.contract import Pattern, Run, pointer
from rtk.filters.files import left_out
from rtk.filters.files.budget import Block, Budgeted, size

_NOT_TEXT = Pattern("[\x00-\x06\x0e-\x1a\x1c-\x1f\udc80-\udcff]")
_COMPLAINT = Pattern(r"(?:[^\s:]*/)?(?:cat|head|sed|[gm]?awk): ")
_SAMPLE = 8_000
_SMALLEST_BINARY = 1_000
_CHANCE_TEXT = 8  # binary data holds a clean line of this length now and then


class Text(Budgeted):
    """`first_line` is the number of the first line shown, if the output is one file's lines in order.

    `again` is how to read that file, without a range; `last_line` is where the range that was asked for ends.
    """

    def __init__(
        self, run: Run, files: Sequence[str], first_line: int = 0, last_line: str = "", again: Sequence[str] = ()
    ) -> None:
        super().__init__(run)
        self._files = files
        self._first_line, self._last_line, self._again = first_line, last_line, again
        self._seen = self._shown = 0
        self._seen_bytes = self._shown_bytes = 0
        self._headed: list[str] = []  # files whose heading was read, and not shown
        self._binary_start = ""
        self._binary_bytes = 0
        self._binary_key = ""

    def awaits(self, partial: str) -> bool:
        if not (self.cutting or self._binary_bytes):
            self._first_line = 0  # this line goes round us, and would be missing from the count
            return False
        return super().awaits(partial)

    def blocks(self, lines: list[str]) -> list[Block]:
        first, self._seen = not self._seen, self._seen + len(lines)
        if len(self._files) > 1:
            self._seen_bytes += _bytes(lines)
            self._headed += left_out.by_headings(lines)
            lines = self._without_binary_stretches(lines)
        elif self._binary_bytes or (first and _is_binary(lines)):
            return self._leave_out_binary(lines)
        if not self.cutting and size(lines) <= self.room:
            return [Block(lines)]
        blocks, start = [], 0
        for at, line in enumerate(lines):
            if _COMPLAINT.match(line) and any(name in line for name in self._files):
                blocks += [Block(lines[start:at]), Block([line], pinned=True)]
                start, self._first_line = at + 1, 0
        return [block for block in (*blocks, Block(lines[start:])) if block.lines]

    def _leave_out_binary(self, lines: list[str]) -> list[Block]:
        if not (key := self.run.keep(lines)):
            return [Block([*self.finish(), *lines])]
        self._binary_start = self._binary_start or "\n".join(line[:16] for line in lines[:16])
        self._binary_bytes += _bytes(lines)
        self._binary_key = key
        return []

    def _without_binary_stretches(self, lines: list[str]) -> list[str]:
        if not any("\0" in line for line in lines):
            return lines
        stretches: list[list[str]] = []
        was_odd = None
        for line in lines:
            odd = bool(_NOT_TEXT.search(line) or (was_odd and len(line) < _CHANCE_TEXT))
            if odd is not was_odd:
                stretches.append([])
            stretches[-1].append(line)
            was_odd = odd
        said: list[str] = []
        for stretch in stretches:
            tail: list[str] = []
            while stretch and not _NOT_TEXT.search(stretch[-1]):
                tail.append(stretch.pop())
            said += self._cut_stretch(stretch) if _is_binary(stretch) else stretch
            said += reversed(tail)
        return said

    def _cut_stretch(self, stretch: list[str]) -> list[str]:
        """Binary data seldom ends in a line break, so its last line holds the start of the next file."""
        if not (key := self.run.keep(stretch)):
            return stretch
        text = _NOT_TEXT.sub("\0", stretch[-1]).rpartition("\0")[2]
        return [pointer(_binary(_bytes(stretch), stretch[0]), key), *filter(None, [text])]

    def describe_rest(self) -> str:
        rest = super().describe_rest()
        if self._headed:
            return f"{rest}, with all of {left_out.names(self._headed)}"
        if len(self._files) > 1:
            cut = self._seen_bytes - self._shown_bytes
            return f"{rest}, {left_out.of_cat(self._files, self.run.cwd, self._seen_bytes, cut)}"
        if not self._first_line or self.mid_line:
            return rest
        import shlex  # only a cut needs it

        start = self._first_line + self._shown
        return f"{rest}; go on with `rtk read --lines {start}-{self._last_line} {shlex.join(self._again)}`, or"

    def flush(self) -> Iterable[str]:
        said = list(super().flush())
        self._shown += len(said)
        if len(self._files) > 1:
            self._shown_bytes += _bytes(said)
            del self._headed[: len(left_out.by_headings(said))]
        return said

    def finish(self) -> Iterable[str]:
        count, self._binary_bytes = self._binary_bytes, 0
        return [pointer(_binary(count, self._binary_start), self._binary_key)] if count else super().finish()


def _is_binary(lines: list[str]) -> bool:
    """NULs alone do not decide it: /proc/self/environ is text to its reader."""
    sample = "\n".join(line[:_SAMPLE] for line in lines[:400])[:_SAMPLE]
    return len(sample) >= _SMALLEST_BINARY and "\0" in sample and len(_NOT_TEXT.findall(sample)) > len(sample) // 5


def _bytes(lines: list[str]) -> int:
    return sum(len(line.encode("utf-8", "surrogateescape")) + 1 for line in lines)


def _binary(count: int, start: str) -> str:
    shown = repr(start[:16].encode("utf-8", "surrogateescape")[:16])[1:]
    return f"{round(count / 1024)} KB of binary data, starting {shown}"

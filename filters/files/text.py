"""A file's text, byte for byte. Only binary data, and what lies past the budget, is cut."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rtk.filters.contract import Pattern, Run, pointer
from rtk.filters.files import left_out
from rtk.filters.files.binary import described, is_binary, size_in_bytes, without_binary_stretches
from rtk.filters.files.budget import Block, Budgeted, size

_COMPLAINT = Pattern(r"(?:[^\s:]*/)?(?:cat|head|sed|[gm]?awk): ")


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
            self._seen_bytes += size_in_bytes(lines)
            self._headed += left_out.by_headings(lines)
            lines = without_binary_stretches(lines, self.run)
        elif self._binary_bytes or (first and is_binary(lines)):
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
        self._binary_bytes += size_in_bytes(lines)
        self._binary_key = key
        return []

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
        result = list(super().flush())
        self._shown += len(result)
        if len(self._files) > 1:
            self._shown_bytes += size_in_bytes(result)
            del self._headed[: len(left_out.by_headings(result))]
        return result

    def finish(self) -> Iterable[str]:
        count, self._binary_bytes = self._binary_bytes, 0
        return [pointer(described(count, self._binary_start), self._binary_key)] if count else super().finish()

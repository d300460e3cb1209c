"""`cargo fmt --check`: where the formatting differs. The diff itself is left to `rtk recall`."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, pointer
from rtk.filters.shapes.diagnostics import places

_HUNK = Pattern(r"Diff in (.+\.rs)(?::| at line )(\d+):$")
_DIFF_LINE = Pattern(r"\x0f?(?:[ +-]|$)")  # some terminals end a colour with a shift-in


class FormatDiffs(Condenser):
    opens = _HUNK.source

    def take(self, lines: Lines) -> Iterable[str] | None:
        files: dict[str, dict[str, None]] = {}
        diff: list[str] = []
        while hunk := lines.match(_HUNK):
            files.setdefault(self.run.relative(hunk[1]), {})[hunk[2]] = None
            diff += [hunk.string, *lines.take_while(_DIFF_LINE)]
        key = self.run.keep(diff)
        if key is None:
            return diff
        listed = "; ".join(places(path, starts) for path, starts in files.items())
        return [f"needs formatting: {listed}", pointer(f"{len(diff)} lines of diff", key)]

"""`cargo fmt --check`: the lines that would change. Where they do not fit, only their places."""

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
        changes: list[str] = []
        while hunk := lines.match(_HUNK):
            files.setdefault(self.run.relative(hunk[1]), {})[hunk[2]] = None
            body = lines.take_while(_DIFF_LINE)
            diff += [hunk.string, *body]
            changes += [f"Diff in {self.run.relative(hunk[1])}:{hunk[2]}:", *_changed(body)]
        if self.run.fits:
            return changes
        key = self.run.keep(diff)
        if key is None:
            return diff
        listed = "; ".join(places(path, starts) for path, starts in files.items())
        return [f"needs formatting: {listed}", pointer(f"{len(diff)} lines of diff", key)]


def _changed(body: list[str]) -> list[str]:
    """Without the unchanged lines before the first change and after the last."""
    body = [line.removeprefix("\x0f") for line in body]
    marked = [at for at, line in enumerate(body) if line.startswith(("+", "-"))]
    return body[marked[0] : marked[-1] + 1] if marked else body

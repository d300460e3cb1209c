"""A test binary that crashed. The hook after the call adds the `rtk gdb` command that gives the place."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern
from rtk.filters.shapes.text import EMPTY

_CAUSE = Pattern(r"Caused by:$")
# The hash tells a test binary from rustc, a build script, or a runner such as `rtk gdb` itself.
_CRASHED = Pattern(
    r"  process didn't exit successfully: `(\S+-[0-9a-f]{16}(?: [^`]*)?)` "
    r"(\(signal: \d+, SIG(?:SEGV|BUS|ILL|FPE|ABRT|TRAP)\b.*\))$"
)


class CrashedBinary(Condenser):
    opens = f"{EMPTY.source}|{_CAUSE.source}"

    def take(self, lines: Lines) -> Iterable[str] | None:
        lines.match(EMPTY)
        crashed = lines.match(_CAUSE) and lines.match(_CRASHED)
        if not crashed:
            return None
        return [f"{self.run.relative(crashed[1])} died {crashed[2]}"]

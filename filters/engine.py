"""Offers lines to condensers, and keeps what none of them knows."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import compress

from rtk.filters.contract import Condenser, Filter, Lines, Pattern, Run, pointer
from rtk.filters.shapes.installations import naming_installations_once

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.filters.recognise import Shapes

_SMALLEST_CUT = 100  # characters; less would not pay for its pointer
_FOR_THE_POINTER = 200
_LONG_LOG = 200  # lines; for fewer, one combined pattern is not worth compiling
_WINDOW = 4096  # lines
_ANY_DIGIT = bytes.maketrans(b"123456789", b"1" * 9)


def _opening(gate: Pattern, buffer: list[str], start: int, end: int) -> bytes:
    """A byte for each line of a window. The pattern is tried once for the lines that differ only in their digits."""
    lines = buffer[start : min(end, start + _WINDOW)]
    outlines = "\n".join(lines).encode("utf-8", "surrogateescape").translate(_ANY_DIGIT).split(b"\n")
    samples = dict(zip(outlines, lines, strict=True))
    found = set(compress(samples, map(gate.match, samples.values())))
    return bytes(map(found.__contains__, outlines)) if found else bytes(len(lines))


class Engine:
    def __init__(self, chosen: Filter, run: Run, lines: Lines) -> None:
        self.shown: list[str] = []
        self._run = run
        run.names_passes = chosen.names_passes
        self._lines = lines
        self._by_shape = chosen.by_shape
        self._shapes: Shapes | None = None
        self._noticed = 0  # how many lines, counted like `Lines.dropped`, were searched for signs
        self._budget = int(chosen.cap * run.text_limit) - _FOR_THE_POINTER if chosen.cap else None
        self._overflow: list[str] = []
        self._cut_lines = 0
        self._cut_key = ""
        self._active: Condenser | None = None
        self._busy: set[Condenser] = set()
        self._own = list(chosen.condensers(run))
        self._use(self._own)

    def _use(self, condensers: Iterable[Condenser]) -> None:
        self._condensers = [(Pattern(each.opens), each) for each in condensers]
        self._gate: Pattern | None = None
        self._window = (0, b"")  # where it starts, counted like `Lines.dropped`, and which of its lines open a stretch

    def advance(self) -> None:
        """Deal with the lines that have arrived. A condenser may read on to the end of its stretch."""
        lines, end = self._lines, len(self._lines.buffer)
        while lines.at < end:
            if self._shapes:
                self._notice_shapes()
            if not (self._offer() or self._notice_shapes()):
                self._switch(None)
                self._keep_unknown(end)

    def _notice_shapes(self) -> bool:
        """Search the lines that are new for the signs of recognisers. True if that changes which are at work."""
        lines = self._lines
        if not self._by_shape or self._noticed == lines.dropped + len(lines.buffer):
            return False
        if self._shapes is None:
            from rtk.filters.recognise import Shapes  # not needed while the tool's own condensers take every line

            self._shapes = Shapes(self._run)
        start, self._noticed = max(0, self._noticed - lines.dropped), lines.dropped + len(lines.buffer)
        busy, self._busy = self._busy, set()
        if found := self._shapes.notice(lines.buffer[start:], busy):
            self._use(self._own + self._shapes.at_work)
        return found

    def _offer(self) -> bool:
        lines = self._lines
        start = lines.at
        line = lines.buffer[start]
        for opens, condenser in self._condensers:
            if opens.match(line):
                result = condenser.take(lines)
                if result is not None:
                    result = list(result)
                    if lines.at > start:
                        if condenser is not self._active:
                            self._switch(condenser)
                        self._busy.add(condenser)
                        self._show(result)
                        return True
                lines.at = start
        return False

    def _keep_unknown(self, end: int) -> None:
        lines = self._lines
        stop = lines.at + 1
        if not self._condensers:
            stop = end
        elif end - stop > _LONG_LOG:
            stop = self._past_foreign(stop, end)
        self.shown += lines.buffer[lines.at : stop]
        lines.at = stop

    def _past_foreign(self, start: int, end: int) -> int:
        """The quick way through a long log, where most lines differ from an earlier one only in their numbers."""
        if self._gate is None:
            self._gate = Pattern("|".join(f"(?:{opens.source})" for opens, _ in self._condensers) or "(?!)")
        dropped = self._lines.dropped
        while start < end:
            first, opening = self._window
            if not first <= start + dropped < first + len(opening):
                first, opening = self._window = start + dropped, _opening(self._gate, self._lines.buffer, start, end)
            if (found := opening.find(1, start + dropped - first)) >= 0:
                return min(end, first + found - dropped)
            start = first + len(opening) - dropped
        return end

    def _switch(self, condenser: Condenser | None) -> None:
        if self._active is not None:
            self._show(list(self._active.flush()))
        self._active = condenser

    def _show(self, lines: list[str]) -> None:
        if self._run.installations:
            lines = naming_installations_once(lines, self._run.installations)
        if self._budget is None:
            self.shown += lines
            return
        for at, line in enumerate(lines):
            self._budget -= len(line) + 1
            if self._budget < 0 and not self._run.text_fits:
                self._overflow += lines[at:]
                return
            self.shown.append(line)

    def _store_overflow(self) -> None:
        too_small = (
            not self._cut_lines and sum(len(line) + 1 for line in self._overflow[:_SMALLEST_CUT]) < _SMALLEST_CUT
        )
        if too_small or not self._overflow:
            return
        overflow, self._overflow = self._overflow, []
        if key := self._run.keep(overflow):
            self._cut_key = key
            self._cut_lines += len(overflow)
        else:
            self._declare_cut()
            self._budget = None
            self.shown += overflow

    def _declare_cut(self) -> None:
        if self._cut_lines:
            self.shown.append(pointer(f"{self._cut_lines} more lines", self._cut_key))
            self._cut_lines = 0

    def drain(self) -> list[str]:
        """What there is to show so far. The lines that it stands for leave the buffer."""
        shown, self.shown = self.shown, []
        self._lines.drop_read()
        return shown

    def awaits(self, partial: str) -> bool:
        return any(condenser.awaits(partial) for _, condenser in self._condensers)

    def flush(self) -> None:
        self._switch(None)
        self._store_overflow()

    def finish(self) -> None:
        self.flush()
        self.shown += self._overflow
        self._declare_cut()
        for condenser in self._own + (self._shapes.loaded if self._shapes else []):
            self.shown += naming_installations_once(list(condenser.finish()), self._run.installations)

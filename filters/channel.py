"""One output stream, bytes in and bytes out. It keeps the promise that nothing gets longer or lost."""

from __future__ import annotations

from collections.abc import Callable

from rtk.filters.contract import Filter, Lines, Pattern, Run, pointer
from rtk.filters.engine import Engine

LONGEST_LINE = 4 << 20
"""Bytes. A longer line is never shown to a condenser."""
_MOST_HELD = 5 << 20
_MOST_AT_ONCE = 1 << 20
_LINE_OVERHEAD = 80  # what Python spends on a line beside its text
_LONG_LINE_HEAD = 2000
_HALF_A_PAIR = Pattern("[\ud800-\udc7f\udd00-\udfff]")  # the others stand for bytes that are not UTF-8
_COLOUR = Pattern(r"\x1b\[[0-9;:?]*[A-Za-z]|\x1b\]8;[^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b\(B")


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    """The reverse of `decode`. Half of a surrogate pair, which a client's JSON may hold, becomes U+FFFD."""
    whole = text if text.isascii() else _HALF_A_PAIR.sub("\ufffd", text)
    return whole.encode("utf-8", "surrogateescape")


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


class Channel:
    def __init__(
        self,
        chosen: Filter,
        run: Run,
        write: Callable[[bytes], None],
        more: Callable[[], bool] = lambda: False,
        strict: bool = False,
    ) -> None:
        self.changed = False
        self._filter, self._run, self._write, self._strict = chosen, run, write, strict
        self._lines = Lines([], lambda: not self.full and more())
        self._raw: list[str] = []  # the same lines with their colour
        self._weight = 0
        self._partial = b""
        self._mid_line = False  # the start of the current line is out already, so its rest goes as it is
        self._long_line_cut: tuple[str, int] | None = None
        self._slack = 0  # how much shorter than the bare output we are so far
        self._shown = False
        self._unterminated = False
        self._engine: Engine | None = None
        self._guarded(self._start)

    def _start(self) -> None:
        self._engine = Engine(self._filter, self._run, self._lines)

    @property
    def full(self) -> bool:
        return self._weight > _MOST_HELD or len(self._partial) > LONGEST_LINE

    @property
    def behind(self) -> bool:
        return self._lines.at < len(self._lines.buffer)

    def feed(self, data: bytes) -> None:
        if self._engine is None:
            self._write(data)
            return
        if self._mid_line:
            data = self._finish_line(data)
        whole, newline, rest = data.rpartition(b"\n")
        if newline:
            self._append(decode(self._partial + whole))
            self._partial = rest
        else:
            self._partial += rest

    def _append(self, text: str) -> None:
        lines = text.split("\n")
        self._raw += lines
        coloured = "\x1b" in text and not self._filter.data
        self._lines.buffer += _COLOUR.sub("", text).split("\n") if coloured else lines
        self._weight += len(text) + _LINE_OVERHEAD * len(lines)

    def _finish_line(self, data: bytes) -> bytes:
        head, newline, rest = data.partition(b"\n")
        self._mid_line = not newline
        if self._long_line_cut and self._run.keep([decode(head)]):
            self._long_line_cut = (self._long_line_cut[0], self._long_line_cut[1] + len(head))
            head = b""
        if head or newline:
            self._declare_long_line()
        self._write(head + newline)
        return rest

    def _declare_long_line(self) -> None:
        if self._long_line_cut:
            key, size = self._long_line_cut
            self._write(encode(pointer(f"{size} more bytes", key)))
            self._long_line_cut = None

    def advance(self) -> None:
        if self._engine is not None:
            self._guarded(self._engine.advance)

    def release(self, overdue: bool = True) -> None:
        """Print everything that has been dealt with. If `overdue`, and not merely full, the start of a line too."""
        if self._engine is not None:
            self._guarded(self._engine.flush)
        self._commit()
        if self._partial and not self.behind and (overdue or len(self._partial) > LONGEST_LINE):
            self._guarded(self._release_partial)

    def _release_partial(self) -> None:
        partial = self._partial
        if len(partial) <= LONGEST_LINE:
            if self._engine is not None and self._engine.awaits(_COLOUR.sub("", decode(partial))):
                return
        elif self._filter.cap and (key := self._run.keep([decode(partial[_LONG_LINE_HEAD:])])):
            self._long_line_cut = (key, len(partial) - _LONG_LINE_HEAD)
            self.changed = True
            partial = partial[:_LONG_LINE_HEAD]
        self._partial, self._mid_line = b"", True
        self._write(partial)

    def end_of_input(self) -> None:
        """A last line without its end is whole after all."""
        if self._partial:
            self._unterminated = True
            self._append(decode(self._partial))
            self._partial = b""

    def finish(self, interrupted: bool = False) -> None:
        """The tool has ended, or is being ended. Whatever is fed after this passes as it is."""
        self._declare_long_line()
        if not interrupted:
            self.end_of_input()
        self._run.ended = True
        while self.behind:
            self.advance()
        if self._engine is not None:
            self._guarded(self._engine.finish)
        if self._engine is not None and self._run.status and not (self._shown or self._engine.shown):
            self._engine = None  # a failure without a word helps nobody
        self._commit()
        self._give_up()

    def _commit(self) -> None:
        if self._engine is None:
            return
        done, shown = self._lines.at, self._engine.shown
        bare = _joined(self._raw[:done])
        short = _joined(shown)
        if self._unterminated and 0 < done == len(self._raw):
            bare = bare[:-1]
            if shown[-1:] == self._raw[-1:] or len(short) > len(bare):
                short = short[:-1]
        if len(short) > len(bare) + self._slack:
            short = bare
        self._slack += len(bare) - len(short)
        self.changed = self.changed or short != bare
        del self._raw[:done], shown[:]
        self._lines.drop_read()
        self._weight = sum(map(len, self._raw)) + _LINE_OVERHEAD * len(self._raw)
        if short:
            self._shown = True
            self._write(short)

    def _guarded(self, step: Callable[[], None]) -> None:
        try:
            step()
        except Exception:
            if self._strict:
                raise
            self._run.fell_back = True
            self._give_up()

    def _give_up(self) -> None:
        """Print what is held as the tool wrote it, and condense no more."""
        self._engine = None
        held = _joined(self._raw)
        self._write((held[:-1] if self._unterminated else held) + self._partial)
        del self._raw[:], self._lines.buffer[:]
        self._partial, self._weight, self._lines.at = b"", 0, 0


def _joined(lines: list[str]) -> bytes:
    return encode("\n".join(lines) + "\n") if lines else b""


def condense(chosen: Filter, run: Run, output: bytes, status: int | None, strict: bool = False) -> bytes:
    """What the filter makes of a finished run. With `strict`, a bug in it is raised."""
    parts: list[bytes] = []
    run.size = run.size or len(output)
    channel = Channel(chosen, run, parts.append, strict=strict)
    for start in range(0, len(output), _MOST_AT_ONCE):
        if channel.full:
            channel.release(overdue=False)
        channel.feed(output[start : start + _MOST_AT_ONCE])
        if start + _MOST_AT_ONCE >= len(output):
            channel.end_of_input()
            run.ended = True
        channel.advance()
    run.status = status
    channel.finish()
    return b"".join(parts)

"""What a filter is. Filters take lines and give lines; they never spawn, print or exit.

A tool's module has `select(call) -> Filter | None`. None means that the tool runs untouched.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module

from rtk.core.clients import DEFAULT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.filters.shapes.results import Diagnostic, Result


class UsageError(Exception):
    """One of rtk's own commands was called wrongly; the message says how."""


class Pattern:
    """A regular expression that is compiled on first use, since most runs need few of a module's."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._compiled: re.Pattern[str] | None = None

    def _compile(self) -> re.Pattern[str]:
        if self._compiled is None:
            source = self.source
            if sys.version_info < (3, 11, 5):  # there a possessive group without a choice keeps half of a failed turn
                source = re.sub(r"(?<!\\)\)(?=(?:[*+?]|\{[\d,]+\})\+)", "|(?!))", source)
            self._compiled = found = re.compile(source)
            self.__dict__.update(match=found.match, search=found.search, sub=found.sub, findall=found.findall)
        return self._compiled

    def match(self, text: str) -> re.Match[str] | None:
        return self._compile().match(text)

    def search(self, text: str) -> re.Match[str] | None:
        return self._compile().search(text)

    def sub(self, replacement: str | Callable[[re.Match[str]], str], text: str) -> str:
        return self._compile().sub(replacement, text)

    def findall(self, text: str) -> list[str]:
        return self._compile().findall(text)

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        return self._compile().finditer(text)


class Lines:
    """The tool's output, without line ends, with a cursor.

    `peek` gives None at the end, and also when the tool has paused or a stretch has grown too
    large. A stretch may therefore stop anywhere, and its rest may follow later.
    """

    __slots__ = ("_more", "at", "buffer", "dropped")

    def __init__(self, buffer: list[str], more: Callable[[], bool] = lambda: False) -> None:
        self.buffer = buffer
        self.at = 0
        self.dropped = 0  # lines that have left the front of the buffer
        self._more = more

    def peek(self, ahead: int = 0) -> str | None:
        while self.at + ahead >= len(self.buffer):
            if not self._more():
                return None
        return self.buffer[self.at + ahead]

    def next(self) -> str:
        """Consume the line that `peek` has just shown. On entry to `take` there always is one."""
        self.at += 1
        return self.buffer[self.at - 1]

    def drop_read(self) -> None:
        """Forget the lines before the cursor."""
        del self.buffer[: self.at]
        self.dropped += self.at
        self.at = 0

    def match(self, pattern: Pattern) -> re.Match[str] | None:
        """Consume the next line if it matches."""
        line = self.peek()
        found = None if line is None else pattern.match(line)
        if found:
            self.at += 1
        return found

    def take_while(self, pattern: Pattern) -> list[str]:
        """Consume the lines that match. This is the fast way through a long run of noise."""
        return self._span(pattern, True)

    def take_until(self, pattern: Pattern) -> list[str]:
        """Consume the lines before the first that matches."""
        return self._span(pattern, False)

    def take_block(self, block: Pattern) -> list[str]:
        """Like `take_while`, and quicker for very many lines. `block` matches any number of them, each with its end."""
        start, size = self.at, 8
        while self.peek() is not None:
            window = self.buffer[self.at : self.at + size]
            text = "\n".join(window) + "\n"
            found = block.match(text)
            if (end := found.end() if found else 0) < len(text):
                self.at += text.count("\n", 0, end)
                break
            self.at, size = self.at + len(window), size * 4
        return self.buffer[start : self.at]

    def _span(self, pattern: Pattern, matching: bool) -> list[str]:
        start, buffer = self.at, self.buffer
        while self.peek() is not None:
            match = pattern.match
            for at in range(self.at, len(buffer)):
                if (match(buffer[at]) is None) is matching:
                    self.at = at
                    return buffer[start:at]
            self.at = len(buffer)
        return buffer[start : self.at]


class Run:
    """What a condenser may know about the run, and the few things that it may ask of the runner."""

    def __init__(
        self,
        cwd: str,
        keep: Callable[[Sequence[str]], str | None] = lambda lines: None,
        ignored: Callable[[Sequence[str]], set[str]] = lambda paths: set(),
    ) -> None:
        self.cwd = cwd
        self.status: int | None = None  # known only in `finish`, and not behind a pipe or `;`; negative after a signal
        self.fell_back = False  # a filter failed, and output went bare
        self.ended = False  # all of the output has arrived
        self.repeated = False  # the output may be that of several runs, whose totals must not be added up
        self.partial = False  # `head`, `tail` or a line filter may have removed any line, the totals too
        self.limit = DEFAULT.limit_for(1)  # characters that the client shows; a wrapper assumes a failed call
        self.success_limit = DEFAULT.limit  # the same, if the call succeeds
        self.size = 0  # of the whole call's bare output, as far as it has come
        self.spent = 0  # how many of those the shapes have used for failures and findings
        self.names_passes = False  # the command asked which tests pass, so a few of them are named
        self.named: set[str] = set()  # the words of the scripts that a package manager said it would run
        self.tests: list[Result] = []  # each test run that was parsed, in order
        self.diagnostics: list[Diagnostic] = []
        self.installations: dict[str, bool] = {}  # the folders of library frames, and whether one has been shown
        self.folder = ""  # where a build tool says that it works now; paths in messages are relative to it
        self.keep = keep  # stores lines for `rtk recall` and gives the ID, or None if it cannot
        self.ignored = ignored  # which of these paths git ignores
        self._prefix = cwd.rstrip("/") + "/" if cwd.strip("/") else "\0"

    def child(self, cwd: str | None = None, recorded: bool = True) -> Run:
        """A run for one stretch of this one's output. If `recorded`, what is parsed in it counts as this one's."""
        child = Run(self.cwd if cwd is None else cwd, self.keep, self.ignored)
        child.limit, child.success_limit, child.size = self.limit, self.success_limit, self.size
        child.partial, child.repeated = self.partial, self.repeated
        if recorded:
            child.spent, child.tests, child.diagnostics = self.spent, self.tests, self.diagnostics
        return child

    @property
    def fits(self) -> bool:
        """Whether the client would have shown the bare output whole. Then nothing is cut for its length."""
        return self.size <= self.limit

    @property
    def text_limit(self) -> int:
        """The limit for listings, diffs and logs, whose commands seldom fail."""
        return max(self.limit, self.success_limit)

    @property
    def text_fits(self) -> bool:
        return self.size <= self.text_limit

    def in_sight(self, count: str) -> str:
        """A count of rtk's own, which must not pass for the total where lines are missing."""
        return f"in these lines: {count}" if self.partial else count

    def relative(self, path: str) -> str:
        """A path inside the working directory without that prefix; any other stays as it is."""
        return path.removeprefix(self._prefix).removeprefix("./")

    def cut(self, lines: Sequence[str], what: str = "") -> list[str]:
        """One line that stands for `lines`, or the lines themselves if they cannot be stored."""
        key = self.keep(lines) if lines else None
        return list(lines) if key is None else [pointer(what or f"{len(lines)} more lines", key)]


def pointer(what: str, key: str) -> str:
    return f"[{what}: rtk recall {key}]"


class Condenser:
    """Knows some stretches of output. A line that no condenser takes is printed as it is."""

    opens = ""
    """`take` is tried only on lines that match this. It has no flags and no named groups."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def take(self, lines: Lines) -> Iterable[str] | None:
        """Consume a stretch and return what to print for it now, which may be nothing.

        None means "not mine": whatever was consumed is put back. A line inside the stretch that
        is not recognised must be part of the result.
        """
        raise NotImplementedError

    def flush(self) -> Iterable[str]:
        """Give up what is held for grouping; only counts and a summary may wait for `finish`.

        Called before another condenser's output or an unknown line, and about once a second.
        """
        return ()

    def finish(self) -> Iterable[str]:
        """The last words, after a `flush`. Where `run.status` is known, it decides what is success."""
        return ()

    def awaits(self, partial: str) -> bool:
        """Whether a line that still lacks its end is known noise so far, and so may be held."""
        return False

    def doubt(self) -> None:
        """An unknown program printed too, so a line is its own only on evidence."""

    def owns(self, line: str) -> bool:
        """For one that takes every line: whether this one is its own, where other commands printed too."""
        return False


class Recogniser:
    """A condenser for the output of any command. Its module is imported only once one of its `signs` has appeared.

    name: `MODULE.CLASS` under `rtk.filters`; the class is called with the run and the `options`.
    signs: plain text, best from the tool's own header or totals. A line break in front means the start of a line.
    early: signs that a script may print too. They count only while the end of the output is not at hand.
    proof: where a script may print the signs, a pattern that must be found too. `^` and `$` are a line's ends.
    """

    __slots__ = ("early", "name", "options", "proof", "signs")

    def __init__(self, name: str, *signs: str, early: tuple[str, ...] = (), proof: str = "", **options: object) -> None:
        self.name, self.signs, self.early, self.options = name, signs, early, options
        self.proof = Pattern(f"(?m){proof}")

    def load(self, run: Run) -> Condenser:
        module, _, kind = f"rtk.filters.{self.name}".rpartition(".")
        condenser: Condenser = getattr(import_module(module), kind)(run, **self.options)
        return condenser


class Noise(Condenser):
    """Drops the lines that match."""

    def __init__(self, run: Run, pattern: str) -> None:
        super().__init__(run)
        self.opens = pattern
        self._pattern = Pattern(pattern)

    def take(self, lines: Lines) -> Iterable[str]:
        lines.take_while(self._pattern)
        return ()


class Filter:
    """How one call is condensed.

    condensers: makes fresh condensers, tried in order. Where stdout and stderr go to different
        places, each gets a set of its own; otherwise one set sees both, merged.
    by_shape: lines that none of them takes are offered to every ecosystem's recognisers.
    data: the output is the user's own text, so colour codes in it are left in place.
    cap: for a listing that does not fit, the share of the client's limit after which the rest is cut.
    names_passes: see `Run`.
    command: what to run in place of the typed words: for rtk's own commands, or a format flag.
    """

    __slots__ = ("by_shape", "cap", "command", "condensers", "data", "names_passes")

    def __init__(
        self,
        condensers: Callable[[Run], Iterable[Condenser]] = lambda run: (),
        *,
        by_shape: bool = False,
        data: bool = False,
        cap: float = 0,
        names_passes: bool = False,
        command: list[str] | None = None,
    ) -> None:
        self.condensers = condensers
        self.by_shape = by_shape
        self.data = data
        self.cap = cap
        self.names_passes = names_passes
        self.command = command


BY_SHAPE = Filter(by_shape=True)
"""For a program that may print anything. A `select` that returns this very object leaves its tool an unknown one."""

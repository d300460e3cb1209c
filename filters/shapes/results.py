"""What parsers find: failures, test runs and diagnostics. They are recorded on the `Run`."""

from __future__ import annotations

from collections.abc import Sequence

MOST_RECORDED = 20_000
"""Of each kind, so that an endless stream takes bounded memory. What is printed does not depend on it."""


class Failure:
    """A test that failed.

    place: `file:line` in the test, or as much of that as is known.
    detail: the error's message and the values.
    message: the one line that tells the cause; by default the first of `detail`.
    source: the test's statement at `place`. It is no part of the cause, which several tests may share.
    frames: the stack without the test's own frame, a line for each frame (see `stack.folded`).
    output: what the test printed.
    is_test: False for a file that did not load, or an error outside any test.
    root: for an error raised outside the test, its place and its text. Many tests may reach it by different ways.
    """

    __slots__ = ("detail", "frames", "is_test", "message", "name", "output", "place", "root", "source")

    def __init__(
        self,
        name: str,
        place: str = "",
        detail: Sequence[str] = (),
        *,
        message: str = "",
        source: str = "",
        frames: Sequence[str] = (),
        output: Sequence[str] = (),
        root: Sequence[str] = (),
        is_test: bool = True,
    ) -> None:
        self.name, self.place, self.source = name, place, source
        self.detail, self.frames, self.output = list(detail), list(frames), list(output)
        self.root, self.is_test = tuple(root), is_test
        self.message = message or (detail[0].strip() if detail else "")


class Result:
    """One test run.

    passes: the names that the runner printed, which may be none or only some.
    skips: likewise, for the tests that were skipped or expected to fail.
    totals: the runner's own counts, such as {"failed": 1, "passed": 9}; None if the output has none.
    summary: the totals as they are shown.
    stopped: the runner gave up before the last test, as under `-x`.
    """

    __slots__ = ("failures", "passes", "runner", "skips", "stopped", "summary", "totals")

    def __init__(self, runner: str) -> None:
        self.runner = runner
        self.failures: list[Failure] = []
        self.passes: list[str] = []
        self.skips: list[str] = []
        self.totals: dict[str, int] | None = None
        self.summary = ""
        self.stopped = False


class Diagnostic:
    """`message` holds the code and severity too, where they matter. `notes` are printed below it.

    minor: a warning or note, which gives way to errors when space is short.
    """

    __slots__ = ("line", "message", "minor", "notes", "path")

    def __init__(
        self, path: str, line: int | str, message: str, notes: Sequence[str] = (), minor: bool = False
    ) -> None:
        self.path = path
        self.line = str(line)
        self.message = message
        self.notes = list(notes)
        self.minor = minor or message.startswith(("warning", "note"))

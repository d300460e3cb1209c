"""pytest's short summary. It has the full names of failures, whose headings lack the file."""

from __future__ import annotations

from collections import Counter, deque

from rtk.filters.contract import Lines, Pattern
from rtk.filters.python.pytest_failure import Block
from rtk.filters.shapes.quoted import MARK
from rtk.filters.shapes.results import MOST_RECORDED, Failure
from rtk.filters.shapes.testrun import Runner
from rtk.filters.shapes.text import BLANK

OUTCOME = Pattern(r"(?:(FAILED|ERROR)|SUBFAILED([\[(].*?[\])])|([\[(].*?[\])]) SUBFAIL) ([^\s:\[(]++(?:::| - |$).*)")


def as_heading(node: str) -> str:
    """A test's ID as the heading of its failure spells it: `x.py::TestA::test_b[1]` is `TestA.test_b[1]`."""
    function, bracket, case = node.partition("[")
    return (function.partition("::")[2].replace("::", ".") or function) + bracket + case


class ShortSummary:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._unnamed: dict[tuple[bool, str], deque[Block]] = {}

    def expect(self, block: Block) -> None:
        if len(self._unnamed) < MOST_RECORDED:
            self._unnamed.setdefault((bool(block.stage), block.heading), deque()).append(block)

    def read(self, lines: Lines) -> list[str] | None:
        """A line such as `FAILED tests/test_a.py::test_b - message`."""
        if not (found := lines.match(OUTCOME)):
            return None
        error, subtest = found[1] == "ERROR", found[2] or found[3]
        node, message = _split(found[4])
        waiting = self._unnamed.get((error, f"{as_heading(node)} {subtest}" if subtest else as_heading(node)))
        node = f"{node} {subtest}" if subtest else node
        if not waiting:  # as with --tb=no
            detail = [message] if message else []
            self._runner.failed(Failure(node, "(error)" if error else "", detail, is_test="::" in node))
            return []
        block = waiting.popleft()
        self._runner.explained(node)
        _skip_repeated_message(lines, block.message)
        if block.stage == "collecting" or block.failure.name == node:
            return []
        block.failure.name = node
        if self._runner.holds(block.failure) or block.failure.place.startswith(node.partition("::")[0] + ":"):
            return []
        return [f"{found[1] or 'FAILED'} {node}"]


def _skip_repeated_message(lines: Lines, message: list[int]) -> None:
    """With -vv or in CI the whole message comes again. It may quote lines that equal those which follow it here."""
    lines.take_while(BLANK)
    left = Counter(message)
    first = lines.peek() or ""
    margin = " " * first.startswith(" ")  # an assertion's message is indented
    if not margin and hash(first.removeprefix(MARK).strip()) not in message[:2]:
        return
    while (line := lines.peek()) is not None:
        key = hash(line.removeprefix(MARK).strip())
        if line.strip() and not (left[key] and line.startswith(margin)):
            return
        left[key] -= 1
        lines.next()


def _split(text: str) -> tuple[str, str]:
    """The ID and the message. A parameter may itself hold the ` - ` that parts them."""
    node, _, message = text.partition(" - ")
    if "[" in node and not node.endswith("]"):
        node, bracket, message = text.partition("] - ")
        node += bracket[:1]
    return node, message

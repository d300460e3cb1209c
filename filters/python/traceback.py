"""Python tracebacks: a line for each of the project's frames, with library frames folded.

The exception's own lines are never touched. Use the `Traceback` condenser on a stream, or
`with_short_tracebacks` on lines that were already taken.
"""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.shapes.failures import captured
from rtk.filters.shapes.fit import shortened
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.stack import Frame, folded, is_library

CHAIN_LINKS = {
    "The above exception was the direct cause of the following exception:": "which caused:",
    "During handling of the above exception, another exception occurred:": "while handling that:",
}
CARETS = Pattern(r" *[~^]+ *$")

_MARGIN = r"(?: {2,40}[|+] |INTERNALERROR> )?"  # exception groups, and pytest's own crashes
_HEADING = r"(?:Exception Group )?Traceback \(most recent call last\):$"
_GROUP_RULE = r" {2,40}(?:\+-)?\+-{16}(?: (\d+|\.\.\.) -{16}|-{20})$"
_START = Pattern(rf'({_MARGIN})(?:({_HEADING})|  File ")')
_RULE = Pattern(_GROUP_RULE)
_FRAME = Pattern(r'  File "([^"]+)", line (\d+)(?:(,?) in (.+))?$')  # faulthandler leaves out the comma
_REPEATED = Pattern(r"  \[Previous line repeated \d+ more times?\]$")
_INSTALLED = Pattern(r".*/(?:(?:site|dist)-packages|lib(?=/python\d))/")
_CONSOLE_SCRIPT = Pattern(r"(?:/.*|\.?venv)/bin/[\w-]+$")
_BUFFERED = Pattern(r"(Stdout|Stderr):$")
_OWN_FRAME = Pattern(r" (?!\S*/(?:(?:site|dist)-packages|lib/python\d[^/]*)/)([^\s:]+:\d+)(?: ([^\s:]+))?(?:: (.*))?$")
_ASSERT_HELPER = Pattern(r"/unittest/case\.py:\d+ \w+: raise self\.(?:test_case\.)?failureException\(msg\)$")
_RAISE = Pattern(r"""raise (\w+)\((["'])(.+)\2\)$""")
_CONTINUED = Pattern(r"  ")
_SHORT_VALUES = Pattern(r"AssertionError: (?:\w+ differ: )?.{1,60} != .{1,60}$")
_DIFFERENCE = Pattern(r"First differing element \d+:$|\? [ ^+-]*$")
_TYPED_IN = ("<string>", "<stdin>", "<doctest ")


def short_path(run: Run, path: str) -> tuple[str, bool]:
    """The path from the working folder, and whether it is a library's."""
    path = run.relative(path)
    if _CONSOLE_SCRIPT.match(path):
        return path, True
    if path.startswith(_TYPED_IN) or not is_library(path):
        return path, False
    if installed := _INSTALLED.match(path):
        run.installations.setdefault(installed[0], False)
    return path, True


def read_stack(lines: Lines, run: Run, margin: str = "") -> list[str]:
    """Consume a run of `  File "..."` frames and give their short form."""
    frames: list[Frame] = []
    innermost = -1
    while (line := lines.peek()) is not None and line.startswith(margin):
        line = line[len(margin) :]
        if frames and _REPEATED.match(line):
            lines.next()
            frames[-1].text += f"\n{line.strip()}"
            continue
        found = _FRAME.match(line)
        if not found:
            break
        lines.next()
        path, library = short_path(run, found[1])
        source = _read_source(lines, margin + "    ")
        if found[4] is None:  # a SyntaxError, whose caret is half of the message
            frames.append(Frame("\n ".join([f"{path}:{found[2]}", *source])))
            continue
        innermost = -1 if found[3] else 0
        where = f"{path}:{found[2]}" + ("" if found[4] == "<module>" else f" {found[4]}")
        code = "\n ".join(text for text in source if not CARETS.match(text))
        if (raised := _RAISE.match(code)) and (lines.peek() or "").endswith(f"{raised[1]}: {raised[3]}"):
            code = ""  # the next line says the same
        frames.append(Frame(f"{where}: {code}" if code else where, library))
    return [f"{margin} {line}" for text in folded(frames, innermost) for line in text.split("\n")]


def _read_source(lines: Lines, indent: str) -> list[str]:
    source: list[str] = []
    while (line := lines.peek()) is not None and line.startswith(indent) and not _opens_group(line):
        source.append(lines.next()[len(indent) :])
    return source


def _opens_group(line: str) -> bool:
    return bool(_RULE.match(line) or _START.match(line))


class Traceback(Condenser):
    opens = rf'{_MARGIN}(?:{_HEADING}|  File "[^"]+", line \d)|{_GROUP_RULE}|$'

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._seen = False

    def take(self, lines: Lines) -> Iterable[str] | None:
        line = lines.peek() or ""
        if start := _START.match(line):
            margin = start[1].replace("+", "|")
            if start[2]:
                lines.next()
            stack = read_stack(lines, self.run, margin)
            self._seen = self._seen or bool(stack)
            return [*([f"{margin}Traceback:"] if start[2] else []), *stack] if stack else None
        if not self._seen:
            return None
        if rule := lines.match(_RULE):
            return [f"{' ' * (line.index('+-----'))}+ {rule[1]}"] if rule[1] else []
        link = CHAIN_LINKS.get(lines.peek(1) or "")
        if link and lines.peek(2) == "":
            lines.at += 3
            return [link]
        return None


_OPENS = Pattern(Traceback.opens)


def with_short_tracebacks(text: list[str], run: Run) -> list[str]:
    lines, condenser = Lines(text), Traceback(run)
    shown: list[str] = []
    while True:
        shown += lines.take_until(_OPENS)
        if lines.peek() is None:
            return shown
        start = lines.at
        short = condenser.take(lines)
        if short is None:
            lines.at = start
            short = [lines.next()]
        shown += short


def read_failure(name: str, text: list[str], run: Run) -> Failure:
    """A test's failure from its traceback, as unittest prints it. The test's own frame is its place."""
    lines = Lines(text)
    body = with_short_tracebacks(lines.take_until(_BUFFERED), run)
    output: list[str] = []
    while stream := lines.match(_BUFFERED):
        output += captured(stream[1].lower(), with_short_tracebacks(lines.take_until(_BUFFERED), run), run)
    start = max((at for at, line in enumerate(body) if line == "Traceback:"), default=-1)
    end = next((at for at in range(start + 1, len(body)) if not body[at].startswith(" ")), len(body))
    before, frames, error = body[: max(start, 0)], body[start + 1 : end], [line for line in body[end:] if line]
    if before[:1] and before[0].startswith("ImportError: Failed to import test module: "):
        del before[0]  # the failure has the module's name
        frames = [frame for frame in frames if "/unittest/loader.py:" not in frame]
    while frames[1:] and frames[0].endswith(("library frame)", "library frames)")):
        del frames[0]
    if frames[1:] and _ASSERT_HELPER.search(frames[-1]):  # unittest's own, which newer Pythons leave out themselves
        del frames[-2 if frames[-2].endswith(("library frame)", "library frames)")) else -1 :]
    place = source = ""
    own = [(at, found) for at, frame in enumerate(frames) if (found := _OWN_FRAME.match(frame))]
    in_test = [(at, found) for at, found in own if found[2] and f".{found[2]}" in name]  # decorators come before it
    for at, found in (in_test or own)[:1]:
        if (in_test or not at) and not _CONTINUED.match("".join(frames[at + 1 : at + 2])):
            place, source = found[1] + (f" {found[2]}" if found[2] and not in_test else ""), found[3] or ""
            del frames[: at + 1]
    root = [frames[-1], *error] if any(map(_OWN_FRAME.match, frames)) else ()
    before = [line for line in before if line and line != "Traceback:"]
    detail = shortened([*before, *frames, *_without_restated_difference(error)], run)
    return Failure(name, place, detail, message="".join(error[:1]), source=source, output=output, root=root)


def _without_restated_difference(error: list[str]) -> list[str]:
    """assertEqual follows two short values with the first element that differs, and then with a diff of both."""
    found = _SHORT_VALUES.match(error[0]) if error else None
    if not found or "chars]" in error[0]:
        return error
    return [error[0], *(line for line in error[1:] if not _restates(line, error[0]))]


def _restates(line: str, values: str) -> bool:
    return bool(_DIFFERENCE.match(line)) or line.removeprefix("- ").removeprefix("+ ") in values

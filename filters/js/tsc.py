"""tsc and vue-tsc, plain and --pretty."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Filter, Lines, Pattern
from rtk.filters.js.frames import NodeStack
from rtk.filters.shapes.diagnostics import DiagnosticCondenser
from rtk.filters.shapes.text import BLANK, indent
from rtk.filters.table import Call

_UNTOUCHED = frozenset("-w --watch -v -h --all --init --showconfig --listfilesonly --lsp".split())
_FINDING = r"(?:\((\d+),\d+\):|:(\d+):\d+ -) (error|warning) (TS\d+): "
_HEAD = Pattern(r"(\S.{0,999}?)" + _FINDING + "(.*)")
_ELABORATION = Pattern(r"  +\S")
_STEP = Pattern(
    r"(?:Types of property '(.*)'|The types of '(.*)'|Types of parameters '([^']*)' and '[^']*')"
    r" are incompatible(?: between these types)?$"
)
_MISMATCH = Pattern(r"Type '.*' is not assignable to type '")
_PADDING = Pattern(
    r"^This comparison appears to be unintentional because |(?<=' is )declared but its value is (?=never)"
)
_RELATED = Pattern(r"  (\S.{0,999}?):(\d+):\d+(?: - (.*))?$")
_SOURCE = Pattern(r" *(?:\d+|\.\.\.)(?: |$)")
_UNDERLINE = Pattern(r" +~*$")
_RELATED_MESSAGE = Pattern(r"    \S")
_FOUND = Pattern(r"Found \d+ errors?(?: in .*|\.)$")
_TABLE_HEAD = Pattern(r"Errors  Files$")
_TABLE_ROW = Pattern(r" +\d+  \S.*:\d+$")
_WORTH_COUNTING = 10


def select(call: Call) -> Filter | None:
    if _UNTOUCHED.intersection(word.lower() for word in call.args):
        return None
    return Filter(lambda run: [Tsc(run), NodeStack(run)])


class Tsc(DiagnosticCondenser):
    opens = r"\S.* TS\d+: |Found \d+ error"
    _seen = False
    _errors = 0

    def take(self, lines: Lines) -> Iterable[str] | None:
        head = lines.match(_HEAD)
        if head is None:
            return self._closing(lines)
        path, plain, pretty, severity, code, message = head.groups()
        notes = _reasons(lines.take_while(_ELABORATION))
        if pretty:
            _skip_excerpt(lines)
            notes += self._related(lines)
        self._seen = True
        label = code if severity == "error" else f"warning {code}"
        self.add(path, plain or pretty, f"{label} {_sentence(message)}", notes)
        return ()

    def _related(self, lines: Lines) -> list[str]:
        notes = []
        while related := lines.match(_RELATED):
            _skip_excerpt(lines)
            below = None if related[3] else lines.match(_RELATED_MESSAGE)  # before TypeScript 7 it follows the code
            message = related[3] or (below.string.strip() if below else "")
            notes.append(f"{self.run.relative(related[1])}:{related[2]} {_sentence(message)}")
            lines.take_while(BLANK)
        return notes

    def _closing(self, lines: Lines) -> Iterable[str] | None:
        if not (self._seen and (found := lines.match(_FOUND))):
            return None
        lines.take_while(BLANK)
        if lines.match(_TABLE_HEAD):
            table = lines.take_while(_TABLE_ROW)
            if self.run.partial:  # it counts errors that were cut off
                return [*self.flush(), found.string, *(row.strip() for row in table)]
        return [*self.flush(), found.string] if self.run.partial else ()

    def flush(self) -> Iterable[str]:
        errors = sum(not each.minor for each in self.found)
        self._errors += errors
        worth_counting = errors > _WORTH_COUNTING and not (self.run.partial or self.run.repeated)
        return [*super().flush(), *([f"{self._errors} TypeScript errors above"] if worth_counting else [])]


def _reasons(chain: list[str]) -> list[str]:
    """tsc narrows a mismatch step by step. The steps make a path, and the last pair of types is the reason."""
    shown: list[str] = []
    path: list[str] = []
    for line, following in zip(chain, [*chain[1:], ""], strict=False):
        text, goes_deeper = _sentence(line.strip()), indent(following) > indent(line)
        if goes_deeper and (step := _STEP.match(text)):
            path.append(step[1] or step[2] or f"parameter {step[3]}")
        elif not (goes_deeper and _MISMATCH.match(text)):
            shown.append(f"in {' > '.join(path)}: {text}" if path else text)
            path = []
    return shown


def _sentence(message: str) -> str:
    return _PADDING.sub("", message.removesuffix("."))


def _skip_excerpt(lines: Lines) -> None:
    """Each quoted line has another under it, with the tildes."""
    lines.take_while(BLANK)
    while _SOURCE.match(line := lines.peek() or ""):
        if line.strip() == "...":
            lines.next()
        elif _UNDERLINE.match(lines.peek(1) or ""):
            lines.at += 2
        else:
            break
    lines.take_while(BLANK)

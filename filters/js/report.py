"""What the JavaScript test runners share: listings of results, and failures under titles that nest."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.core.shell.options import Options
from rtk.filters.contract import Lines, Pattern
from rtk.filters.js.explain import Explanation
from rtk.filters.shapes.fit import shortened
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.testrun import Runner, counts
from rtk.filters.shapes.text import indent, plural
from rtk.filters.table import Call

NOT_LOADED, UNCAUGHT, NAMELESS = "suite failed to run", "(uncaught error)", "(name cut off)"
"""What stands in the place of a test's name."""

_JOINT = Pattern(r" [>›] ")
_TITLE = Pattern(r" *(?:[✓✔√]|PASS|\(pass\)) +(.*?)(?: \(\d+ tests?.*| +[(\[]?[\d.]+ ?m?s[)\]]?)?$")
_FRAME = Pattern(r"at |\(.* frames?")
_DEEPEST = 12


def reporters(call: Call) -> list[str]:
    names = "--reporter --reporters"
    return [name for value in Options(call.args, names).values(names) for name in value.split(",")]


def failed_files(files: int, tests: dict[str, int], broken: bool) -> list[str]:
    """A remark for the summary, unless failed tests account for all these files. `broken`: one did not load."""
    return [f"{plural(files, 'file')} failed"] if files and (broken or "failed" not in tests) else []


def take_tree(lines: Lines, results: Pattern) -> list[str]:
    """Consume a listing of results and return them. A title is free text, known only by the results under it."""
    found: list[str] = []
    while True:
        found += lines.take_while(results)
        depth, title = 0, lines.peek()
        while title and title.startswith("  ") and not results.match(title) and depth < _DEEPEST:
            depth += 1
            below = lines.peek(depth)
            title = below if below and indent(below) == indent(title) + 2 else None
        if not (title and results.match(title)):
            return found
        lines.at += depth


def titles(lines: Iterable[str]) -> list[str]:
    """Of the tests or files that passed."""
    return [found[1] for line in lines if (found := _TITLE.match(line))]


class JsRunner(Runner):
    def ticked(self, lines: Iterable[str]) -> None:
        """The passes among these lines of results."""
        self.passed(titles(lines))

    def explain(self, name: str, file: str, why: Explanation, line: str = "") -> None:
        """A runner may have announced the test by its file, or by any tail of its full title."""
        self.explained(file)
        tail = name
        for _ in range(_DEEPEST):
            if joint := _JOINT.search(tail):
                self.explained(tail := tail[joint.end() :])
        place = why.where.place if why.where else f"{file}:{line}" if line else file
        detail = shortened(why.detail, self.run)
        thrown = next((at for at, line in enumerate(detail) if line.startswith("at ")), -1)
        root = detail[: thrown + 1] if thrown > 0 and all(map(_FRAME.match, detail[thrown:])) else ()
        source = why.where.source if why.where else ""
        is_test = name not in ("", file, NOT_LOADED, UNCAUGHT, NAMELESS)
        self.failed(Failure(name, place, detail, source=source, root=root, is_test=is_test))

    def counted(self, totals: dict[str, int], remarks: Iterable[str] = (), green: bool = True) -> None:
        self.ended(totals, ", ".join([counts(totals), *remarks]), green)

"""JUnit's console launcher."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Lines, Pattern
from rtk.filters.jvm import stack
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.testrun import Runner
from rtk.filters.shapes.text import BLANK

_TREE = r"(?:[│ ]  )*+"
_NODE = Pattern(rf"{_TREE}[├└]─ (.*?) ([✔✘↷■])(?: (.*))?$")
_MESSAGE = Pattern(rf"[│ ]*│ {{4,}}+[^\s│├└]|{_TREE}│ *$")
_NOISE = Pattern(r"Thanks for using JUnit! .*|╷$|Failures \(\d+\):$|Test run finished after \d+ ms$")
_FAILURE = Pattern(r"  JUnit [\w ]+?:(\S.*)")
_SOURCE = Pattern(r"    (?:Method|Class)Source \[className = '([\w.$]+)'")
_FRAME = Pattern(r" {7}([\w$./@<>-]+\([^()]*\))$")
_COUNT = Pattern(r"\[ *(\d{1,9}) (tests|containers) (\w+) *\]$")
_END = Pattern(f"{_FAILURE.source}|Test run finished after ")
_COUNTED = {"tests failed": "failed", "containers failed": "containers failed", "tests successful": "passed"}


class Console(Runner):
    name = "junit"
    opens = rf"$|[│├└╷]| +[│├└]|  JUnit |\[ *\d|{_NOISE.source}"
    header = Pattern(r"Thanks for using JUnit! |├─ JUnit \w")
    totals = Pattern(rf"Test run finished after \d+ ms$|{_COUNT.source}")

    def read(self, lines: Lines) -> Iterable[str] | None:
        lines.take_while(BLANK)
        if node := lines.match(_NODE):
            name, mark, remark = node.groups("")
            more = [line.lstrip("│ ") for line in lines.take_while(_MESSAGE)]
            if mark == "✘":
                self.announced(Failure(name, detail=[line for line in (remark, *more) if line]))
            elif mark != "✔":
                self.skipped(name, " ".join([remark, *more]))
        elif heading := lines.match(_FAILURE):
            source = lines.match(_SOURCE)
            body = [_as_java_prints(line) for line in lines.take_until(_END)]
            self.explained(*(heading[1].split(":", parts)[-1] for parts in range(heading[1].count(":") + 1)))
            self.failed(stack.failure(heading[1], body, source[1] if source else ""))
        elif rows := lines.take_while(_COUNT):
            found = {f"{row[2]} {row[3]}": int(row[1]) for row in filter(None, map(_COUNT.match, rows))}
            if "tests failed" not in found or "tests found" not in found:
                return None
            totals = {name: found.get(row, 0) for row, name in _COUNTED.items()}
            self.ended({**totals, "skipped": found.get("tests skipped", 0), "aborted": found.get("tests aborted", 0)})
        elif not lines.match(_NOISE):
            return None
        return ()


def _as_java_prints(line: str) -> str:
    return f"\tat {frame[1]}" if (frame := _FRAME.match(line)) else line.removeprefix("    => ")

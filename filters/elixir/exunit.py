"""mix test."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Lines, Pattern, Run
from rtk.filters.elixir import logs
from rtk.filters.elixir.markup import without_bulk
from rtk.filters.elixir.stack import frames
from rtk.filters.shapes.failures import captured
from rtk.filters.shapes.fit import Allowance
from rtk.filters.shapes.quoted import Outline
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.stack import called_by_test
from rtk.filters.shapes.testrun import Runner, tally
from rtk.filters.shapes.text import BLANK

_HEADER = Pattern(r"Running ExUnit with seed: (\d+), max_cases: \d+$")
_OLD_SEED = Pattern(r"Randomized with seed (\d+)$")  # before Elixir 1.17
_MARKS = Pattern(r"[.*?]*+$")
_FAILURE = Pattern(r" {0,2}\d+\) (?:test |(?=doctest |property |feature )|(?=[\w.]+: failure on setup_all))(.*)")
_MODULE = Pattern(r" \(([A-Z][\w.]*)\)$")
_BODY = Pattern(r" {5}|$")
_PLACE = Pattern(r"(\S+\.exs?):(\d+)(: \(test\))?$")
_FIELD = Pattern(r"(code|left|right): +(.*)")
_OPERATOR = Pattern(r"(?:Assertion|Refute) with (\S+) failed$")
_TRACED_MODULE = Pattern(r"[A-Z][\w.]* \[\S+\.exs\]$")
_TRACED = Pattern(r"(?:  \* [^\r]*\[L#\d+\])?\r?  \* (?:test )?(.*?)(?: \(([\d.]+ms|skipped|excluded)\))? \[L#\d+\]$")
_FINISHED = Pattern(r"Finished in [\d.]+ seconds \([^()]*\bsync\)$")
_COUNTS = Pattern(
    r"(?:\d+ (?:doctests?|propert(?:y|ies)|features?|tests?), )++\d+ failures?(?:, \d+ \w+| \(\d+ \w+\))*$"
)


class ExUnit(Runner):
    name, names_passes = "mix test", True
    opens = r"[.*?]*$| {0,2}\d+\) |\r?  \* |\d|Running ExUnit |Finished in |[A-Z][\w.]* \["
    header = _HEADER
    outline = Outline(_HEADER.source, _COUNTS.source)
    totals = Pattern(rf"{_FINISHED.source}|{_COUNTS.source}| {{0,2}}\d+\) test .* \([A-Z][\w.]*Test\)$")

    def __init__(self, run: Run, certain: bool = False) -> None:
        super().__init__(run, certain)
        self._seed = ""
        self._logged: list[str] = []
        self._for_logs = Allowance(run, 0.3, "of the log")

    def read(self, lines: Lines) -> Iterable[str] | None:
        if header := lines.match(_HEADER):
            self.began()
            self._seed = header[1]
        elif entry := lines.match(logs.ENTRY):
            self._logged.append(entry[1])
        elif heading := lines.match(_FAILURE):
            self.failed(self._failure(heading[1], [line[5:] for line in lines.take_while(_BODY)]))
        elif counts := lines.match(_COUNTS):
            self._totals(counts[0], lines)
        elif traced := lines.match(_TRACED):
            failing = lines.peek() == "" and _FAILURE.match(lines.peek(1) or "")
            self.passed([traced[1]] if (traced[2] or "").endswith("ms") and not failing else [])
        elif not (lines.take_while(_MARKS) or lines.match(_FINISHED) or lines.match(_TRACED_MODULE)):
            return None
        return ()

    def _totals(self, line: str, lines: Lines) -> None:
        found = {name.rstrip("s"): count for name, count in tally(line).items()}
        failed = found.pop("failure")
        others = {name: found.pop(name, 0) for name in ("invalid", "skipped", "excluded")}
        if lines.peek() == "" and (old := _OLD_SEED.match(lines.peek(1) or "")):
            self._seed = old[1]
            lines.at += 2
        lines.take_while(BLANK)
        seed = f" (seed {self._seed})" if failed and self._seed else ""
        self.ended({"failed": failed, **others, "ran": sum(found.values())}, line + seed, not others["invalid"])
        self._seed = ""

    def _failure(self, title: str, body: list[str]) -> Failure:
        module = found[1] if (found := _MODULE.search(title)) else title.partition(":")[0]
        body = [line for line in body if line.strip()]
        place = body.pop(0) if body and _PLACE.match(body[0]) else ""
        body, logged = _split(body, "The following output was logged:")
        detail, stack = _split(body, "stacktrace:")
        last = _PLACE.match(stack[-1].strip()) if stack else None
        if last and last[3] and place.startswith(f"{last[1]}:"):
            failing = f"{last[1]}:{last[2]}"
            place = failing if failing == place else f"{failing} (test at {place.rpartition(':')[2]})"
            stack.pop()
        message, detail = "".join(detail[:1]), _unwrapped(detail)
        source = next((line for line in detail if line.startswith("code: ") and '"""' not in line), "")
        detail = [line for line in detail if line != source]
        source = source[5:].strip()
        asked = " ".join([source, *(line for line in detail if line.startswith("right:"))])
        detail = [line for line in detail if not _restates(line, source)] or detail
        entries = [entry[1] if (entry := logs.ENTRY.match(line)) else line for line in logged]
        return Failure(
            _MODULE.sub("", title) if place else title,
            place,
            without_bulk(detail, asked, self.run),
            message=message,
            source=source,
            frames=called_by_test(frames([f"    {line}" for line in stack], self.run, module)),
            output=captured("logged", entries, self.run),
            is_test=": failure on setup_all" not in title,
        )

    def flush(self) -> Iterable[str]:
        logged, self._logged = self._logged, []
        return [*self._for_logs.fit(logs.counted(logged, self.run)), *super().flush()]


def _split(lines: list[str], heading: str) -> tuple[list[str], list[str]]:
    at = lines.index(heading) if heading in lines else len(lines)
    return lines[:at], lines[at + 1 :]


def _unwrapped(lines: list[str]) -> list[str]:
    """The code and each value on one line. Inspected strings have no line breaks, so only layout goes."""
    joined: list[list[str]] = []
    for line in lines:
        if joined and line.startswith("      ") and _FIELD.match(joined[-1][0]):
            joined[-1].append(line)
        else:
            joined.append([line])
    return [
        line
        for first, *rest in joined
        for line in ([first, *rest] if '"""' in "".join([first, *rest]) else [" ".join([first, *map(str.strip, rest)])])
    ]


def _restates(line: str, source: str) -> bool:
    """The operator, or a side that is a literal in the code. Without it, tests that got one value share a cause."""
    if operator := _OPERATOR.match(line):
        return f" {operator[1]} " in source
    if not (value := _FIELD.match(line)):
        return False
    if value[1] == "right":
        return source.endswith((f" == {value[2]}", f" =~ {value[2]}", f" === {value[2]}"))
    return source.startswith((f"assert {value[2]} = ", f"assert {value[2]} == "))

"""playwright test: the list, line and dot reporters."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Filter, Lines, Pattern, Run
from rtk.filters.js.explain import Explanation
from rtk.filters.js.frames import NodeStack
from rtk.filters.js.report import JsRunner, reporters
from rtk.filters.js.scripts import asks_for_names
from rtk.filters.shapes.results import Failure
from rtk.filters.table import Call

_TITLE = r"(\[[^\]]+\] › )?(\S[^›]{0,500}?):(\d+):\d+ › (.*)"
_START = Pattern(r"Running \d+ tests? using \d+ workers?(?:, shard \d+ of \d+)?$")
_PASSED = Pattern(r"  (?:✓|ok) +\d+ (?!.*\(retry #)" + _TITLE)
_NOISE = Pattern(r"$|  (?:✓|ok|-) +\d+ .* › |\[\d+/\d+\] .* › |[×±FT]*[·°][·°×±FT]*$")
_FAILED = Pattern(r"  [✘x] +\d+ " + _TITLE)
_TIMING = Pattern(r"(?: \(retry #\d+\))?(?: \([\d.]+m?[smh]\))?$")
_FAILURE = Pattern(r"  \d+\) " + _TITLE)
_BODY = Pattern(r"    |\s*$")
_RETRY = Pattern(r"    Retry #\d+ ─*$")
_FURNITURE = Pattern(r" +(?:─+|attachment #\d+: (?:screenshot|video|trace) .*─|Usage:|npx playwright show-trace \S+)$")
_ATTACHMENT = Pattern(r"    attachment #\d+: (?:screenshot|video) .*─$")
_ATTACHED = Pattern(r"    (\S+)$")
_ARTEFACT = Pattern(r"(?:Error Context: )?(\S+\.(?:md|png|webm|zip))$")
_COUNT = Pattern(
    r"  (\d{1,9}) (failed|flaky|skipped|passed|interrupted|did not run|errors? w[a-z ]+)(?: \(.{1,9}\)|, .*)?$"
)
_LISTED = Pattern("    " + _TITLE)


def select(call: Call) -> Filter | None:
    if call.has("--list", "--ui", "--ui-host", "--ui-port", "--debug", "-h"):
        return None
    if not {"list", "line", "dot", "html"}.issuperset(reporters(call)):
        return None
    return Filter(lambda run: [Playwright(run, certain=True), NodeStack(run)], names_passes=asks_for_names(call))


def _name(project: str | None, title: str) -> str:
    return (project or "").replace(" › ", " ") + title.rstrip("─ ")


class Playwright(JsRunner):
    name = "playwright"
    opens = r"$|Running \d+ test|  (?:[✓✘x-]|ok) +\d|  \d+\)? |\[\d+/\d+\] |[×±FT]*[·°]|    attachment #"
    header, totals = _START, Pattern(r"  \d+ passed \([\d.]+m?[smh]\)$|  \d+\) " + _TITLE)

    def __init__(self, run: Run, certain: bool = False) -> None:
        super().__init__(run, certain)
        self._crossed: list[str] = []

    def read(self, lines: Lines) -> Iterable[str] | None:
        if lines.match(_START):
            self.began()
        elif passed := lines.match(_PASSED):
            self.passed([_name(passed[1], _TIMING.sub("", passed[4]))])
        elif failed := lines.match(_FAILED):
            self._crossed.append(name := _name(failed[1], _TIMING.sub("", failed[4])))
            self.announced(Failure(name, f"{failed[2]}:{failed[3]}"))
        elif head := lines.match(_FAILURE):
            self.explain(_name(head[1], head[4]), head[2], self._attempts(lines.take_while(_BODY), head[2]), head[3])
        elif lines.match(_ATTACHMENT):  # of a failure whose start is cut off
            path = lines.match(_ATTACHED)
            return [path[1]] if path and lines.match(_FURNITURE) else None
        elif not lines.match(_NOISE):
            return self._summary(lines)
        return ()

    def _attempts(self, body: list[str], file: str) -> Explanation:
        """A retry that failed as the first attempt did adds only its trace."""
        attempts: list[list[str]] = [[]]
        for line in body:
            if _RETRY.match(line):
                attempts.append([])
            elif not _FURNITURE.match(line):
                attempts[-1].append(line)
        first, *retries = (Explanation(attempt, file, self.run) for attempt in attempts)
        cause = _cause(first)
        for number, retry in enumerate(retries, 1):
            if _cause(retry) == cause:
                first.detail += [line for line in retry.detail if _ARTEFACT.match(line) and line.endswith(".zip")]
            else:
                first.detail += [f"retry {number}: {retry.where.place if retry.where else ''}".rstrip(), *retry.detail]
        return first

    def _summary(self, lines: Lines) -> Iterable[str] | None:
        found: dict[str, int] = {}
        listed: list[tuple[str, str, str]] = []
        while (count := _COUNT.match(lines.peek() or "")) and count[2] not in found:
            lines.next()
            found[count[2]] = int(count[1])
            while test := lines.match(_LISTED):
                listed.append((count[2], _name(test[1], test[4]), f"{test[2]}:{test[3]}"))
        if not found:
            return None
        self.explained(*self._crossed)  # a cross also marks a test that was meant to fail
        self._crossed.clear()
        for outcome, name, place in listed:
            if outcome != "failed":
                self.noted([f"{outcome}: {name} {place}"])
            elif name not in self.failed_names:
                self.failed(Failure(name, place))
        self.ended(found, green="interrupted" not in found)
        return ()


def _cause(why: Explanation) -> list[str]:
    return [why.where.place if why.where else "", *(line for line in why.detail if not _ARTEFACT.match(line))]

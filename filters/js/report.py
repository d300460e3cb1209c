"""What the JavaScript test runners share: failures held for grouping, what tests print, and the counts."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Lines, Pattern, Run
from rtk.filters.js.explain import Explanation
from rtk.filters.js.frames import with_short_stacks
from rtk.filters.shapes.testrun import Failure, counts, failures
from rtk.filters.shapes.text import indent, plural
from rtk.filters.shapes.verdict import Concluding

_COUNT = Pattern(r"(?<!\d)\d{1,12} [a-z]+(?: [a-z]+)*")
_JOINT = Pattern(r" [>›] ")
_REMEMBERED = 5000
_DEEPEST = 12
_LAST_PASSES = 20
_LONGEST_DETAIL = 60
_DETAIL_ROOM = 16_000  # characters; after that failures are only named, so that the counts stay in view
_NAME_ROOM = 8_000


def tally(text: str) -> dict[str, int]:
    """The counts in `3 failed | 7 passed (10)` or `3 failed, 7 passed, 10 total`."""
    pairs = (each.partition(" ") for each in _COUNT.findall(text))
    return {name: int(number) for number, _, name in pairs if name != "total"}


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


class TestRun(Concluding):
    """A failure that is announced and never explained, as in a run that was cut short, is named at the end."""

    __test__ = False

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.running = False
        self._passes = 0  # lines that reported a pass since the last summary
        self._last_passes: list[str] = []
        self._announced: dict[str, dict[str, None]] = {}
        self._failures: list[Failure] = []
        self._quoted: dict[str, list[str]] = {}
        self._causes: dict[int, str] = {}
        self._told: set[int] = set()
        self._prints: dict[tuple[str, ...], int] = {}
        self._printed: dict[int, str] = {}
        self._spent = 0

    def announce(self, name: str, line: str) -> list[str]:
        if len(self._announced) >= _REMEMBERED or len(self._announced.get(name, ())) >= _LAST_PASSES:
            return line.split("\n")
        self._announced.setdefault(name, {})[line] = None  # tests in different files may share a name
        return []

    def passed(self, lines: list[str]) -> None:
        self._passes += len(lines)
        self._last_passes = (self._last_passes + lines[-_LAST_PASSES:])[-_LAST_PASSES:]

    def settle(self, *titles: str) -> None:
        """These have been dealt with. A runner may have announced a test by any tail of its full title."""
        for title in titles:
            for _ in range(_DEEPEST):
                self._announced.pop(title, None)
                if not (joint := _JOINT.search(title)):
                    break
                title = title[joint.end() :]

    def fail(self, names: list[str], file: str, why: Explanation, repeated: bool = False, line: str = "") -> None:
        """With `repeated`, the runner is going over its failures again, and those told already are left out."""
        place = why.where.place if why.where else f"{file}:{line}" if line else file
        if why.where and why.where.source and self._quoted.setdefault(place, why.detail) == why.detail:
            place += f" {why.where.source}"
        self.settle(file, *names)
        for name in names:
            key = hash((name, file, *why.detail))
            if not (repeated and key in self._told):
                self._failures.append(Failure(name, place, why.detail) if name else Failure(place, "", why.detail))
            if len(self._told) < _REMEMBERED:
                self._told.add(key)

    def printed(self, heading: str, text: list[str]) -> None:
        block = (heading, *with_short_stacks(text, self.run))
        self._prints[block] = self._prints.get(block, 0) + 1

    def summarise(self, found: dict[str, int], remarks: Iterable[str] = (), green: bool = True) -> None:
        green = green and not any(n and name.startswith(("fail", "error")) for name, n in found.items())
        self.conclude(", ".join([counts(found, 0), *remarks]), green)
        self.running, self._passes, self._last_passes = False, 0, []

    def unexplained(self) -> list[str]:
        said, self._announced = [each for same in self._announced.values() for each in same], {}
        return [line for each in said for line in each.split("\n")]

    def flush(self) -> Iterable[str]:
        return [*self._flush_prints(), *self.flush_failures(), *super().flush()]

    def _flush_prints(self) -> list[str]:
        prints, self._prints = self._prints, {}
        said: list[str] = []
        for (heading, *text), times in prints.items():
            said.append(f"{heading} ({times} times)" if times > 1 else heading)
            said += self._once(self._printed, text, heading, len(text) > 2)
        return said

    def flush_failures(self) -> list[str]:
        found, self._failures, self._quoted = self._failures, [], {}
        groups: dict[tuple[str, ...], list[Failure]] = {}
        for each in found:
            groups.setdefault(tuple(each.detail), []).append(each)
        said: list[str] = []
        hidden: list[str] = []
        for cause, group in groups.items():
            lines = failures(group)
            names, detail = lines[: len(lines) - len(cause)], lines[len(lines) - len(cause) :]
            if self._spent < _DETAIL_ROOM:
                detail = self._once(self._causes, detail, group[0].name, len(detail) > 3)
                if len(detail) > _LONGEST_DETAIL + 20:
                    detail[_LONGEST_DETAIL:-10] = self.run.cut(detail[_LONGEST_DETAIL:-10])
                shown = names + detail
            else:
                shown = names if self._spent < _DETAIL_ROOM + _NAME_ROOM else []
                hidden += lines
            said += shown
            self._spent += sum(map(len, shown))
        failed = sum(line.startswith("FAIL ") for line in hidden)
        return said + self.run.cut(hidden, f"{len(hidden)} lines on {plural(failed, 'more failure')}")

    @staticmethod
    def _once(seen: dict[int, str], text: list[str], name: str, long: bool) -> list[str]:
        key = hash(tuple(text))
        if long and key in seen:
            return [f" same as {seen[key]}"]
        if long and len(seen) < _REMEMBERED:
            seen[key] = name[:200]
        return text

    def finish(self) -> Iterable[str]:
        """Without a summary, the last passes show how far the run got."""
        earlier = self._passes - len(self._last_passes)
        said = [f"({earlier} earlier passes; no summary followed)"] if earlier else []
        return [*said, *self._last_passes, *self.unexplained(), *super().finish()]

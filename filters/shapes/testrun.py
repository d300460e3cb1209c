"""A test run. A runner's module only parses; what is printed, and how much, is decided here."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from rtk.filters.contract import Lines, Pattern, Run
from rtk.filters.shapes.failures import FailureReport, failures
from rtk.filters.shapes.fit import Allowance, spend
from rtk.filters.shapes.names import joined
from rtk.filters.shapes.results import MOST_RECORDED, Failure, Result
from rtk.filters.shapes.text import clipped, plural
from rtk.filters.shapes.verdict import Concluding, ending, with_status

__all__ = ["Failure", "Runner", "counts", "failures", "tally", "with_status"]

_COUNT = Pattern(r"(?<!\d)\d{1,12} [a-z]+(?: [a-z]+)*")
_NEVER = Pattern("(?!)")
_MOST_SKIPS_NAMED = 5


def tally(text: str) -> dict[str, int]:
    """The counts in `3 failed | 7 passed (10)` or `3 failed, 7 passed, 10 total`."""
    pairs = (each.partition(" ") for each in _COUNT.findall(text))
    return {name: int(number) for number, _, name in pairs if name != "total"}


def _bad(totals: Mapping[str, int]) -> dict[str, int]:
    return {name: n for name, n in totals.items() if n and ("error" in name or name.split()[-1].startswith("fail"))}


def counts(totals: Mapping[str, int], status: int | None = None) -> str:
    """`3 failed, 14 passed`. Counts that look green on a failing status say so."""
    bad = _bad(totals)
    text = ", ".join(f"{n} {name}" for name, n in {**bad, **totals}.items() if n) or "no tests ran"
    return text if bad else with_status(text, status)


class Runner(Concluding):
    """The base of a test runner's parser, whose `read` reports what it finds through the methods below.

    certain: the command is this runner. Otherwise lines are read only on evidence: from its `header` on, or when
    its `totals` stand further down. Either end of a run may be missing.
    """

    name = ""
    header = _NEVER
    """A line before the results that no other program prints."""
    totals = _NEVER
    """A line of the closing counts that no other program prints."""

    def __init__(self, run: Run, certain: bool = False) -> None:
        super().__init__(run)
        self.certain = certain
        self.running = False  # there is evidence of a run, and its totals have not come
        self._searched = (0, False)  # where the last search for totals stopped, and whether it found them
        self._held: list[Failure] = []
        self._ready: list[str] = []
        self._prints: dict[tuple[str, ...], int] = {}
        self._for_prints = Allowance(run, 0.4, "that tests printed")
        self._begin()

    def _begin(self) -> None:
        self._result: Result | None = None
        self._report = FailureReport(self.run)
        self._announced: dict[str, dict[str, Failure]] = {}
        self._skips: dict[tuple[str, str], list[str]] = {}
        self._printed_by: dict[int, str] = {}
        self._passes, self._last_pass = 0, ""
        self._concluded = False

    def read(self, lines: Lines) -> Iterable[str] | None:
        """As `Condenser.take`, within a run. It returns only lines that it has no method for."""
        raise NotImplementedError

    def read_after_totals(self, lines: Lines) -> Iterable[str] | None:
        """For a runner that goes on after its totals. What it reports belongs to the run that has ended."""
        return None

    def still_running(self) -> Iterable[str]:
        """The tests that began and have no result, for a run whose totals are missing."""
        return ()

    def take(self, lines: Lines) -> Iterable[str] | None:
        start = lines.at
        if self._concluded and (shown := self.read_after_totals(lines)) is not None:
            return self._in_order(shown)
        lines.at = start
        if self.running:
            return None if (shown := self.read(lines)) is None else self._in_order(shown)
        if not ((self.certain and not self._concluded) or self._has_evidence(lines)):
            return None
        if self._concluded:
            self._close()
        self.running = True
        if (shown := self.read(lines)) is None:
            self.running = False
            return None
        return self._in_order(shown)

    def _in_order(self, shown: Iterable[str]) -> list[str]:
        shown = list(shown)
        return [*self.flush(), *spend(self.run, shown)] if shown else shown

    def _has_evidence(self, lines: Lines) -> bool:
        ahead = 0
        while lines.peek(ahead) == "" and ahead < 3:
            ahead += 1
        first = lines.peek(ahead) or ""
        if self.header.match(first) or self.totals.match(first):
            return True
        buffer, (stop, found) = lines.buffer, self._searched
        if lines.dropped + lines.at < stop:
            return found
        if ahead:
            return False
        at, header, totals = lines.at, self.header.match, self.totals.match
        while lines.peek(at + 1 - lines.at) is not None:
            start = at + 1
            at = next((n for n in range(start, len(buffer)) if totals(buffer[n]) or header(buffer[n])), len(buffer) - 1)
            if totals(buffer[at]) or header(buffer[at]):
                break
        self._searched = (lines.dropped + at, bool(totals(buffer[at])))  # after a header, the run begins only there
        return self._searched[1]

    @property
    def result(self) -> Result:
        if self._result is None:
            self._result = Result(self.name)
            if len(self.run.tests) < MOST_RECORDED:
                self.run.tests.append(self._result)
        return self._result

    def passed(self, names: Sequence[str] = (), count: int = 0) -> None:
        """Tests that passed, by name, or only their `count` where the runner prints dots."""
        self._passes += count or len(names)
        self._last_pass = names[-1] if names else self._last_pass
        self.result.passes += names[: MOST_RECORDED - len(self.result.passes)]

    def skipped(self, name: str, reason: str = "", outcome: str = "SKIP") -> None:
        """A test with another outcome than a pass or a failure. Many with one reason are only counted."""
        if len(self._skips) < MOST_RECORDED:
            names = self._skips.setdefault((outcome, reason), [])
            names.append(name if len(names) < _MOST_SKIPS_NAMED else "")

    def announced(self, failure: Failure) -> None:
        """A failure whose explanation is still to come. If none does, it is shown as it is."""
        if len(self._announced) >= MOST_RECORDED:
            self._give_up_waiting()
        self._announced.setdefault(failure.name, {})[failure.place] = failure

    def explained(self, *names: str) -> None:
        """Takes back announcements. `failed` does so for its own name."""
        for name in names:
            self._announced.pop(name, None)

    def failed(self, failure: Failure) -> None:
        self.explained(failure.name)
        self._held.append(failure)
        if len(self.result.failures) < MOST_RECORDED:
            self.result.failures.append(failure)

    def printed(self, heading: str, text: Sequence[str] = ()) -> None:
        """Output that belongs to no failure. Equal blocks are counted, and all of them get only a share."""
        block = (heading, *text)
        self._prints[block] = self._prints.get(block, 0) + 1

    def ended(self, totals: Mapping[str, int], summary: str = "", green: bool = True) -> None:
        """The runner's own totals. `summary` replaces their plain form; without `green`, they are no success."""
        self.result.totals = {name: n for name, n in totals.items() if n}
        self.result.summary = summary or counts(totals)
        self.conclude(self.result.summary, green and not _bad(totals))
        self.running, self._concluded = False, True

    def _give_up_waiting(self) -> None:
        waiting, self._announced = self._announced, {}
        for same_name in waiting.values():
            for each in same_name.values():
                self.failed(each)

    def _close(self) -> None:
        self._ready = list(self.flush())
        self._begin()

    def flush(self) -> Iterable[str]:
        if self._concluded:
            self._give_up_waiting()
        lines, self._ready = self._ready, []
        lines += self._flush_prints()
        held, self._held = self._held, []
        lines += self._report.show(held, last=self._concluded) if held else ()
        if self._concluded:
            lines += self._report.rest() + self._flush_skips()
        return [*lines, *super().flush()]

    def _flush_prints(self) -> list[str]:
        prints, self._prints = self._prints, {}
        lines: list[str] = []
        for (heading, *text), times in prints.items():
            lines.append(f"{heading} ({times} times)" if times > 1 else heading)
            key = hash(tuple(text))
            lines += [f" same as {self._printed_by[key]}"] if key in self._printed_by else text
            if len(text) > 2 and len(self._printed_by) < MOST_RECORDED:
                self._printed_by.setdefault(key, clipped(heading, 200))
        return self._for_prints.fit(lines)

    def _flush_skips(self) -> list[str]:
        skips, self._skips = self._skips, {}
        lines = [
            f"{outcome} {joined(names) if names[-1] else plural(len(names), 'test')}" + (reason and f": {reason}")
            for (outcome, reason), names in skips.items()
            if names[-1] or reason  # otherwise the totals say as much
        ]
        return Allowance(self.run, 0.15, "of skipped tests").fit(lines)

    def finish(self) -> Iterable[str]:
        if not self.running:
            return [*self.flush(), *super().finish()]
        self._concluded, self.running, failing = True, False, bool(self._announced or self.result.failures)
        lines = list(self.flush())
        # The totals may have been cut off by a pipe or be of a kind that we do not know, so nothing is concluded.
        facts = [f"{plural(self._passes, 'passing test')} not shown"] if self._passes else []
        facts += [f"last: {clipped(self._last_pass, 200)}"] if self._last_pass else []
        facts += [f"no result for {waiting}"] if (waiting := joined(self.still_running())) else []
        status = self.run.status or 0
        if status < 0 or (status and (status > 128 or not failing)):
            facts.append(ending(status))
        return [*lines, f"{self.name}: {'; '.join(facts)}"] if facts else lines

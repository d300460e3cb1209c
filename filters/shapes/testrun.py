"""A test run. A runner's module only parses; what is printed, and how much, is decided here."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from rtk.filters.contract import Lines, Pattern, Run
from rtk.filters.shapes import quoted
from rtk.filters.shapes.failures import FailureReport
from rtk.filters.shapes.fit import Allowance, size, space_left, spend
from rtk.filters.shapes.names import joined
from rtk.filters.shapes.results import MOST_RECORDED, Failure, Result
from rtk.filters.shapes.text import clipped, plural
from rtk.filters.shapes.verdict import Concluding, ending, with_status

_COUNT = Pattern(r"(?<!\d)\d{1,12} [a-z]+(?: [a-z]+)*")
_NEVER = Pattern("(?!)")
_AFTER_RUNNING = ("XPASS", "RERUN")  # outcomes of a test that was not skipped
_MOST_SKIPS_NAMED = 5
_MOST_PASSES_NAMED = 10
_MOST_IN_DOUBT = 40  # lines
_MOST_PRINTED = 6000  # characters


def tally(text: str) -> dict[str, int]:
    """The counts in `3 failed | 7 passed (10)` or `3 failed, 7 passed, 10 total`."""
    pairs = (each.partition(" ") for each in _COUNT.findall(text))
    return {name: int(number) for number, _, name in pairs if name != "total"}


def _bad(totals: Mapping[str, int]) -> dict[str, int]:
    return {name: n for name, n in totals.items() if n and ("error" in name or name.split()[-1].startswith("fail"))}


def counts(totals: Mapping[str, int], status: int | None = None) -> str:
    """`3 failed, 14 passed`. Counts that look green on a failing status say so."""
    bad = _bad(totals)
    text = (
        ", ".join(
            f"{n} {'error' if (n, name) == (1, 'errors') else name}" for name, n in {**bad, **totals}.items() if n
        )
        or "no tests ran"
    )
    return text if bad else with_status(text, status)


class Runner(Concluding):
    """The base of a test runner's parser, whose `read` reports what it finds through the methods below.

    certain: the command is this runner. Otherwise lines are read only on evidence: from its `header` on, when its
    `totals` stand further down, or when a script's banner has named it. Either end of a run may be missing.
    """

    name = ""
    labelled = False
    """Its totals get its name in front, where the command does not tell whose they are."""
    header = _NEVER
    """A line before the results that no other program prints."""
    totals = _NEVER
    """A line of the closing counts that no other program prints."""
    closing = _NEVER
    """Another way for a run to end, which alone is no evidence of one."""
    one_pass = _NEVER
    """For a runner without a header. Such lines beyond the group `passed` of `totals` are an earlier program's."""
    one_failure = _NEVER
    """The same for the group `failed`. A runner may print such a line twice."""
    outline: quoted.Outline | None = None
    """Tells the runs that tests quote, for a runner that does not indent what they print."""
    names_passes = False
    """It names the tests that passed only if asked to, so they are shown if they are few."""

    def __init__(self, run: Run, certain: bool = False) -> None:
        super().__init__(run)
        self.certain = certain
        self.running = False  # there is evidence of a run, and its totals have not come
        self._lines = Lines([])
        self._searched = (0, 0)  # how far the last search for totals went, and from where on they are evidence
        self._quotes_searched = 0  # up to which line, counted like `Lines.dropped`
        self._held: dict[Failure, None] = {}
        self._ready: list[str] = []
        self._notes: list[str] = []
        self._prints: dict[tuple[str, ...], int] = {}
        self._for_prints = Allowance(run, min(0.4, _MOST_PRINTED / run.limit), "that tests printed")
        self._reset()

    def _reset(self) -> None:
        self.skips: dict[tuple[str, str], list[str]] = {}
        self.failed_names: set[str] = set()
        self._result: Result | None = None
        self._report = FailureReport(self.run)
        self._announced: dict[str, dict[str, Failure]] = {}
        self._printed_by: dict[int, str] = {}
        self._passes, self._last_pass = 0, ""
        self._over = self._passes_named = False

    def read(self, lines: Lines) -> Iterable[str] | None:
        """As `Condenser.take`, within a run. It returns only lines that it has no method for."""
        raise NotImplementedError

    def read_after_totals(self, lines: Lines) -> Iterable[str] | None:
        """For a runner that goes on after its totals. What it reports belongs to the run that has ended."""
        return None

    def quotes(self, lines: Sequence[str], inside: bool) -> list[quoted.Span]:
        """The runs that tests quote in these lines. `inside`: a run may have begun before them."""
        return self.outline.quoted(lines, inside) if self.outline else []

    def progress(self) -> Iterable[str]:
        """What else is known of a run whose totals are missing, such as the tests that have no result."""
        return ()

    def take(self, lines: Lines) -> Iterable[str] | None:
        self._lines, start = lines, lines.at
        shown = self.read_after_totals(lines) if self._over else None
        if shown is None:
            lines.at, was_running = start, self.running
            if not (was_running or (self.certain and not self._over) or self._has_evidence(lines)):
                return None
            if self._over:
                self._ready = list(self.flush())
                self._reset()
            self._mark_quotes(lines)
            self.running = True
            if (shown := self.read(lines)) is None:
                self.running = was_running
                return None
        shown = list(shown)
        return [*self.flush(), *spend(self.run, shown)] if shown else shown

    def _mark_quotes(self, lines: Lines) -> None:
        end = lines.dropped + len(lines.buffer)
        if end <= self._quotes_searched or (self.run.partial and self.run.repeated):
            return
        self._quotes_searched = end
        inside = self._result is not None or self.run.partial
        quoted.mark(lines.buffer, lines.at, self.quotes(lines.buffer[lines.at :], inside))

    def doubt(self) -> None:
        self.certain = False

    def _has_evidence(self, lines: Lines) -> bool:
        ahead = 0
        while lines.peek(ahead) == "" and ahead < 3:
            ahead += 1
        first = lines.peek(ahead) or ""
        if self.totals.match(first):
            return True
        if self.header.match(first):
            return not self._never_ends(lines)
        if lines.dropped + lines.at >= self._searched[0]:
            if ahead:
                return False
            self._searched = self._search(lines)
        return lines.dropped + lines.at >= self._searched[1] and not self._never_ends(lines)

    def _never_ends(self, lines: Lines) -> bool:
        """A few lines that nothing has cut off and no totals follow may only look like a run."""
        run = self.run
        if self.certain or run.partial or not run.ended or len(lines.buffer) - lines.at > _MOST_IN_DOUBT:
            return False
        return not any(self.totals.match(line) or self.closing.match(line) for line in lines.buffer[lines.at :])

    def _search(self, lines: Lines) -> tuple[int, int]:
        buffer, at, header, totals = lines.buffer, lines.at, self.header.match, self.totals.match
        while not (totals(buffer[at]) or header(buffer[at])) and lines.peek(at + 1 - lines.at) is not None:
            following = range(at + 1, len(buffer))
            at = next((n for n in following if totals(buffer[n]) or header(buffer[n])), following[-1])
        start = 0
        if (found := totals(buffer[at])) and "passed" in found.groupdict():
            passes = [n for n in range(lines.at, at) if self.one_pass.match(buffer[n])]
            failures = {buffer[n]: n for n in reversed(range(lines.at, at)) if self.one_failure.match(buffer[n])}
            for group, places in (("passed", passes), ("failed", sorted(failures.values()))):
                foreign = len(places) - int(found.groupdict().get(group) or 0)
                start = max(start, places[foreign - 1] + 1) if foreign > 0 else start
        elif not found and (self._over or not (self.certain or self.name in self.run.named)):
            start = at + 1
        return lines.dropped + at, lines.dropped + start

    @property
    def result(self) -> Result:
        if self._result is None:
            self._result = Result(self.name)
            if len(self.run.tests) < MOST_RECORDED:
                self.run.tests.append(self._result)
        return self._result

    def began(self) -> None:
        """The runner's first line. An earlier run whose totals never came is not merged with this one."""
        if self._result is not None:
            self._ready = self._without_totals(0)
            self._reset()
        self.running = bool(self.result)

    def passed(self, names: Sequence[str] = (), count: int = 0) -> None:
        """Tests that passed, by name, or only their `count` where the runner prints dots."""
        self._passes += count or len(names)
        self._last_pass = names[-1] if names else self._last_pass
        self.record_passes(names)

    def record_passes(self, names: Sequence[str]) -> None:
        """Without counting them, as for whole files."""
        self.result.passes += names[: MOST_RECORDED - len(self.result.passes)]

    def skipped(self, name: str, reason: str = "", outcome: str = "SKIP") -> None:
        """A test with another outcome than a pass or a failure. Many with one reason are only counted."""
        if len(self.result.skips) < MOST_RECORDED and outcome not in _AFTER_RUNNING:
            self.result.skips.append(name)
        if len(self.skips) < MOST_RECORDED:
            names = self.skips.setdefault((outcome, reason), [])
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
        self._held[failure] = None
        if len(self.result.failures) < MOST_RECORDED:
            self.result.failures.append(failure)
            self.failed_names.add(failure.name)

    def holds(self, failure: Failure) -> bool:
        """Whether it is not shown yet, so that a later line may still add to it."""
        return failure in self._held

    def printed(self, heading: str, text: Sequence[str] = ()) -> None:
        """Output that belongs to no failure. Equal blocks are counted, and all of them get only a share."""
        block = (heading, *text)
        self._prints[block] = self._prints.get(block, 0) + 1

    def noted(self, lines: Iterable[str]) -> None:
        """Warnings, tables and the like, which stand below the failures and yield to them."""
        self._notes += lines

    def ended(self, totals: Mapping[str, int], summary: str = "", green: bool = True) -> None:
        """The runner's own totals. `summary` replaces their plain form; without `green`, they are no success."""
        self.result.totals = {name: n for name, n in totals.items() if n}
        self.result.summary = summary or counts(totals)
        label = f"{self.name}: " if self.labelled and not self.certain else ""
        self.conclude(label + self.result.summary, green and not _bad(totals))
        self.running, self._over = False, True
        self._searched = (0, 0)  # what follows needs evidence of its own

    def ends_here(self, lines: Lines, own: Pattern) -> bool:
        """For a runner that has totals only for its parts: whether another program's line follows this part."""
        if self.certain and not self.run.ended:  # a wrapper runs one command
            return False
        following = next((line for ahead in range(3) if (line := lines.peek(ahead)) != ""), None)
        return following is not None and not own.match(following)

    def _give_up_waiting(self) -> None:
        waiting, self._announced = self._announced, {}
        for same_name in waiting.values():
            for each in same_name.values():
                self.failed(each)

    def flush(self) -> Iterable[str]:
        if self._over:
            self._give_up_waiting()
        held, notes, lines = list(self._held), self._notes, self._ready + self._flush_prints()
        self._held, self._notes, self._ready = {}, [], []
        if held:
            lines += self._report.show(held, self._still_to_come() + min(size(notes), self.run.limit // 5))
        if self._over:
            lines += self._report.rest()
            notes += self._flush_passes() + self._flush_skips()
        if self._result and self._result.failures:
            notes = Allowance(self.run, space_left(self.run) / self.run.limit, "below the failures").fit(notes)
        return [*lines, *notes, *super().flush()]

    def _still_to_come(self) -> int:
        """The space to keep for later failures."""
        lines, half = self._lines, self.run.limit // 2
        if self._over:
            return 0
        near_the_end = self.run.ended and len(lines.buffer) - lines.at < 200
        return min(half, size(lines.buffer[lines.at :])) if near_the_end else half

    def _flush_prints(self) -> list[str]:
        prints, self._prints = self._prints, {}
        lines: list[str] = []
        for (heading, *text), times in prints.items():
            lines.append(f"{heading} [x{times}]" if times > 1 else heading)
            key = hash(tuple(text))
            lines += [f" same as {self._printed_by[key]}"] if key in self._printed_by else text
            if len(text) > 2 and len(self._printed_by) < MOST_RECORDED:
                self._printed_by.setdefault(key, clipped(heading, 200))
        return self._for_prints.fit(lines)

    def _flush_passes(self) -> list[str]:
        names = self._result.passes if self._result and (self.names_passes or self.run.names_passes) else []
        if self._passes_named or not 0 < len(names) == self._passes <= _MOST_PASSES_NAMED:
            return []
        self._passes_named = True
        return [f"PASS {joined(names)}"]

    def _flush_skips(self) -> list[str]:
        skips, self.skips = self.skips, {}
        return [
            f"{outcome} {joined(names) if names[-1] else plural(len(names), 'test')}" + (reason and f": {reason}")
            for (outcome, reason), names in skips.items()
            if names[-1] or reason  # otherwise the totals say as much
        ]

    def _without_totals(self, status: int) -> list[str]:
        """They may have been cut off by a pipe, or be of a kind that we do not know, so nothing is concluded."""
        self._over, self.running = True, False
        lines = list(self.flush())
        facts = []
        if self._passes and not self._passes_named:
            facts.append(f"{self._passes} {'pass' if self._passes == 1 else 'passes'} in these lines")
            facts += [f"last pass: {clipped(self._last_pass, 200)}"] if self._last_pass else []
        facts += self.progress()
        if self._result and (not 0 <= status <= 128 or (status and facts and not self._result.failures)):
            facts.append(ending(status))
        if self._result and self.run.partial and not (facts or self._result.failures or self._passes):
            facts.append("no result in these lines")
        return [*lines, f"{self.name}: {'; '.join(facts)}"] if facts else lines

    def finish(self) -> Iterable[str]:
        return self._without_totals(self.run.status or 0) if self.running else [*self.flush(), *super().finish()]

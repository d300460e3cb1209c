"""The note on what a pipe hid, where the lines that it let through stay: after `grep`, or beside a long log."""

from __future__ import annotations

import os
import re
from collections import Counter
from itertools import groupby

from rtk.filters.channel import without_colour
from rtk.filters.shapes.failures import FailureReport
from rtk.filters.shapes.names import joined
from rtk.filters.shapes.text import clipped, plural
from rtk.hooks.turns.outcome import own_name
from rtk.hooks.turns.pipes.masking import bare_name
from rtk.hooks.turns.pipes.reading import Draft

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.filters.shapes.results import Diagnostic, Failure
    from rtk.hooks.call import Call
    from rtk.hooks.turns.pipes.reading import Reading

_FOR_FAILURES = 5000  # characters
_FOR_ERRORS = 2000
_FOR_NAMES = 1200
_LONGEST_MESSAGE = 300
_MOST_UNPARSED = 8
_ERROR = re.compile(
    r"(?<![\w/.-])(?:[Ee]rror(?: ?[A-Z]*\d+|\[\w+\])?:|[\w.]+(?:Error|Exception):|ERROR\b|FAIL(?:ED|URE)?\b"
    r"|panic:|fatal:|[✗✖×✘] )"
)
_FAILING_END = re.compile(r"(?i)\b(?:error|failed) \d|\b[1-9]\d* (?:failed|errors?)\b|File \".*\", line \d")


class Missing:
    """What went wrong in a run and is not in `seen`, the result of the call. `what` is empty if nothing is."""

    def __init__(self, reading: Reading, seen: str) -> None:
        self._reading = reading
        copy, seen = reading.copy, without_colour(seen)
        failures = [failure for result in reading.tests for failure in result.failures]
        errors = [each for each in reading.diagnostics if not each.minor] if reading.status != 0 else []
        if reading.status and not (failures or errors or copy.partial):
            errors = reading.diagnostics  # warnings can fail a linter
        self._unnamed = _unnamed(failures, seen)
        words, unnamed = " ".join(seen.split()), set(self._unnamed)
        self._failures = [each for each in failures if each in unnamed or not _has_reason(words, each)]
        self._errors = _hidden_diagnostics(errors, seen)
        self._unparsed: list[str] = []
        reasons = plural(len(self._failures), "failure")
        counts = [reasons if self._unnamed == self._failures else f"details of {reasons}"] * bool(self._failures)
        counts += [plural(len(self._errors), "error")] * bool(self._errors)
        self.what = " and ".join(counts)
        if reading.status and not (failures or errors):
            self._unparsed = _unparsed(copy.output, seen)
            is_evident = copy.partial or _ERROR.search(seen) or _FAILING_END.search(seen)
            if self._unparsed or (not is_evident and _lost_lines(copy.output, seen)):
                self.what = "a failure"

    def note(self, call: Call) -> str:
        reading = self._reading
        totals = "; ".join(dict.fromkeys(each.summary for each in reading.tests if each.summary and each.failures))
        heading = self._heading(self.what, clipped(totals, 200))
        if call.shared:  # another hook may redact the output, and would not see this
            return heading
        draft = Draft(reading.step.cwd or "", _FOR_FAILURES, len(reading.copy.output))
        report = FailureReport(draft.run)
        lines = [*report.show(self._failures, 0), *report.rest()] if self._failures else []
        lines += _listed(self._errors) + self._unparsed
        lines.append(f"[{'its' if reading.copy.partial else 'whole'} output: {draft.way_to_all}]")
        stored = draft.stored("\n".join([heading, *lines]), reading.copy.output, call)
        return stored or "\n".join([heading, *(line for line in lines if "rtk recall" not in line)])

    def masked_note(self, call: Call) -> str:
        """Behind a stage that may mask something: only the totals and the names of tests."""
        if self._failures and not (self._unnamed or self._errors):
            return ""
        totals = Counter[str]()
        for result in self._reading.tests:
            totals.update(result.totals or {})
        what = plural(len(self._unnamed), "failure") if self._unnamed else self.what
        heading = self._heading(what, ", ".join(f"{count} {outcome}" for outcome, count in totals.items()))
        names = list(dict.fromkeys(bare_name(each.name.removeprefix(_file_of(each))) for each in self._unnamed))
        return f"{heading}\nFAIL {clipped(joined(names), _FOR_NAMES)}" if names and not call.shared else heading

    def _heading(self, what: str, totals: str) -> str:
        reading = self._reading
        if reading.copy.partial and not totals:
            return f"the pipe hid {what}; {reading.label} was cut off, so there may be more"
        ending = "ended" if reading.status is None else f"ended with status {reading.status}"
        return f"the pipe hid {what}; {reading.label} {ending}" + (f": {totals}" if totals else "")


def _file_of(failure: Failure) -> str:
    return failure.place.partition(":")[0] + "::"


def _unnamed(failures: list[Failure], seen: str) -> list[Failure]:
    """A test's own name is enough where no other failure has it."""
    own = [own_name(each.name) for each in failures]
    repeated = {name for name, times in Counter(own).items() if times > 1}
    pairs = zip(failures, own, strict=True)
    return [each for each, name in pairs if not _has_name(seen, each.name if name in repeated else name)]


def _has_name(text: str, name: str) -> bool:
    return name in text and re.search(rf"(?<!\w){re.escape(name)}(?![\w\[])", text) is not None


def _has_reason(words: str, failure: Failure) -> bool:
    """Its message and its values, whole."""
    return all(" ".join(line.split()) in words for line in (failure.message, *failure.detail))


def _hidden_diagnostics(errors: list[Diagnostic], seen: str) -> list[tuple[str, str]]:
    """The place and message of each. One is shown if a line has its number, and its file or the end of its message."""
    by_number: dict[str, list[str]] = {}
    for line in seen.split("\n"):
        for number in set(re.findall(r"\d+", line)):
            by_number.setdefault(number, []).append(line)
    hidden = []
    for each in errors:
        number = re.split(r"\D", each.line)[0]
        signs = (os.path.basename(each.path) or each.message, *each.message.split()[-1:], each.message[-25:])
        if not any(sign in line for line in (by_number.get(number, ()) if number else [seen]) for sign in signs):
            place = f"{each.path}:{each.line}".strip(":")
            hidden.append((place, clipped(" ".join(each.message.split()), _LONGEST_MESSAGE)))
    return list(dict.fromkeys(hidden))


def _listed(errors: list[tuple[str, str]]) -> list[str]:
    """Those with one message share a line. Once the space is used up, only places follow."""
    by_message: dict[str, list[str]] = {}
    for place, message in errors:
        by_message.setdefault(message, []).append(place)
    lines: list[str] = []
    rest: list[str] = []
    room = _FOR_ERRORS
    for message, places in by_message.items():
        if room > 0:
            lines.append(f"{clipped(_places(places), _FOR_NAMES)} {message}".strip())
            room -= len(lines[-1])
        else:
            rest += places
    return [*lines, f"{len(rest)} more at {clipped(_places(rest), _FOR_NAMES)}"] if rest else lines


def _places(places: list[str]) -> str:
    """`a.c:1, 7, b.c:2`"""
    by_file = groupby(places, lambda place: place.partition(":")[0])
    return ", ".join(
        file + ", ".join(each[len(file) + bool(at) :] for at, each in enumerate(same)) for file, same in by_file
    )


def _lost_lines(output: str, seen: str) -> list[str]:
    lines = dict.fromkeys(line.strip() for line in without_colour(output).split("\n"))
    shown = {line.strip() for line in seen.split("\n")}
    return [line for line in lines if line and line not in shown]


def _unparsed(output: str, seen: str) -> list[str]:
    """For a tool that no filter knows: the lines that look like errors."""
    errors = [line for line in _lost_lines(output, seen) if _ERROR.search(line[:500]) and "BrokenPipe" not in line]
    lines = [clipped(line, 200) for line in errors[:200] if line not in seen]
    return lines[:_MOST_UNPARSED] + [f"and {len(errors) - _MOST_UNPARSED} more"] * (len(lines) > _MOST_UNPARSED)

"""The note on the failures that a pipe hid."""

from __future__ import annotations

import os
import re
from collections import Counter
from itertools import accumulate, groupby, takewhile

from rtk.core.shell.flow import follow
from rtk.core.shell.launchers import launched
from rtk.core.shell.programs import without_global_options
from rtk.core.shell.syntax import parse
from rtk.core.shell.words import join
from rtk.filters.channel import without_colour
from rtk.filters.contract import Run
from rtk.filters.shapes.names import joined
from rtk.filters.shapes.text import clipped, plural
from rtk.filters.whole.sources import Settings, sources
from rtk.filters.whole.view import view
from rtk.hooks.turns.pipes.masking import bare_name
from rtk.hooks.turns.reruns import own_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.filters.shapes.results import Diagnostic, Failure
    from rtk.hooks.call import Call
    from rtk.hooks.turns.pipes.copies import Copy

_IN_FULL = 2000  # characters of failures with their messages
_NAMES_ONLY = 1200
_LONGEST_MESSAGE = 160
_SHORT_MESSAGE = 20
_MOST_UNPARSED = 8
_BROKEN_PIPE = (120, 141)  # Python's status when it cannot flush, and SIGPIPE
_ERROR = re.compile(
    r"(?<![\w/.-])(?:[Ee]rror(?: ?[A-Z]*\d+|\[\w+\])?:|[\w.]+(?:Error|Exception):|ERROR\b|FAIL(?:ED|URE)?\b"
    r"|panic:|fatal:|[✗✖×✘] )"
)
_FAILING_END = re.compile(r"(?i)\b(?:error|failed) \d|\b[1-9]\d* (?:failed|errors?)\b|File \".*\", line \d")


class Reading:
    """A copy, parsed as it would be without the pipe."""

    def __init__(self, copy: Copy, call: Call) -> None:
        self.copy = copy
        run, script = Run(copy.step.cwd or "", lambda lines: None), parse(join(copy.step.argv))
        run.limit = len(copy.output) + 1
        found = sources(script, follow(script, copy.step.cwd, call.env), Settings(call.cwd, call.env, call.config))
        for source in found:
            source.partial = copy.partial
        view(found, copy.output, None if copy.partial else copy.status, run)
        self.tests, self.diagnostics = run.tests, run.diagnostics


class _Hidden:
    def __init__(self, name: str, place: str, message: str, prefix: str = "") -> None:
        self.name, self.place, self.prefix = name, place, prefix
        self.message = clipped(" ".join(message.split()), _LONGEST_MESSAGE)


def note(reading: Reading, seen: str) -> list[str]:
    """Nothing if `seen`, the result of the call, shows all that went wrong."""
    copy, seen = reading.copy, without_colour(seen)
    status = None if copy.partial and copy.status in _BROKEN_PIPE else copy.status
    failures = [failure for result in reading.tests for failure in result.failures]
    errors = [each for each in reading.diagnostics if not each.minor] if status != 0 else []
    if status and not (failures or errors or copy.partial):
        errors = reading.diagnostics  # warnings can fail a linter
    tests, places = _hidden_failures(failures, seen), _hidden_diagnostics(errors, seen)
    count = " and ".join(plural(len(each), noun) for each, noun in ((tests, "failure"), (places, "error")) if each)
    lines = _listed(tests + places)
    if not (failures or errors) and status:
        lines = _unparsed(copy.output, seen)
        is_evident = copy.partial or _ERROR.search(seen) or _FAILING_END.search(seen)
        if not lines and (is_evident or not _lost_lines(copy.output, seen)):
            return []
        count = "a failure"
    elif not lines:
        return []
    totals = "; ".join(dict.fromkeys(result.summary for result in reading.tests if result.summary and result.failures))
    heading = f"the pipe hid {count}; {_label(copy)} "
    if copy.partial and not totals:
        return [heading + "was cut off, so there may be more", *lines]
    ending = "ended" if status is None else f"ended with status {status}"
    return [heading + ending + (f": {clipped(totals, 200)}" if totals else ""), *lines]


def masked_note(reading: Reading, seen: str) -> list[str]:
    """Behind a stage that may mask something: only the totals and the names of tests."""
    lines = note(reading, seen)
    if not lines:
        return []
    failures = [failure for result in reading.tests for failure in result.failures]
    hidden = _hidden_failures(failures, without_colour(seen))
    names = list(dict.fromkeys(bare_name(each.name) for each in hidden))
    heading = lines[0].partition(": ")[0]
    totals = Counter[str]()
    for result in reading.tests:
        totals.update(result.totals or {})
    if totals:
        heading += ": " + ", ".join(f"{count} {outcome}" for outcome, count in totals.items())
    return [heading, f"FAIL {clipped(joined(names), _NAMES_ONLY)}"] if names else [heading]


def _label(copy: Copy) -> str:
    tool, args = launched(copy.step.argv)
    words = without_global_options([tool, *args])
    named = words[: 3 if words[1:2] == ["run"] else 2]
    return " ".join(takewhile(lambda word: word == tool or re.fullmatch(r"[a-z][a-z:-]{0,30}", word), named))


def _hidden_failures(failures: list[Failure], seen: str) -> list[_Hidden]:
    """A test's own name is enough where no other failure has it."""
    own = [own_name(each.name) for each in failures]
    repeated = {name for name, times in Counter(own).items() if times > 1}
    hidden = []
    for failure, name in zip(failures, own, strict=True):
        if not _holds(seen, failure.name if name in repeated else name):
            short = failure.name.removeprefix(failure.place.partition(":")[0] + "::")
            hidden.append(_Hidden(clipped(short, 200), failure.place, _message(failure), "FAIL "))
    return hidden


def _message(failure: Failure) -> str:
    """A headline such as "Expected values to be equal:" says little without the values."""
    is_headline = failure.message.endswith((":", "expected)")) or len(failure.message) < _SHORT_MESSAGE
    values = (
        [line for line in failure.detail if line.strip() != failure.message] if failure.message else [failure.source]
    )
    return (
        " ".join([failure.message, *takewhile(lambda line: "backtrace" not in line, values[:8])])
        if is_headline
        else failure.message
    )


def _holds(text: str, name: str) -> bool:
    return name in text and re.search(rf"(?<!\w){re.escape(name)}(?![\w\[])", text) is not None


def _hidden_diagnostics(errors: list[Diagnostic], seen: str) -> list[_Hidden]:
    """One is shown if a line has its number, and its file or the end of its message."""
    by_number: dict[str, list[str]] = {}
    for line in seen.split("\n"):
        for number in set(re.findall(r"\d+", line)):
            by_number.setdefault(number, []).append(line)
    hidden = {}
    for each in errors:
        number = re.split(r"\D", each.line)[0]
        signs = (os.path.basename(each.path) or each.message, *each.message.split()[-1:], each.message[-25:])
        if not any(sign in line for line in (by_number.get(number, ()) if number else [seen]) for sign in signs):
            place = f"{each.path}:{each.line}".strip(":")
            hidden[place, each.message] = _Hidden(place, "", each.message)
    return list(hidden.values())


def _listed(hidden: list[_Hidden]) -> list[str]:
    """Those with one message and place share a line."""
    groups: dict[tuple[str, str, str], list[str]] = {}
    for each in hidden:
        groups.setdefault((each.prefix, each.place, each.message), []).append(each.name)
    lines: list[str] = []
    rest: list[str] = []
    room = _IN_FULL
    for (prefix, place, message), names in groups.items():
        line = " ".join(filter(None, (prefix + joined(names) if prefix else _places(names), place, message)))
        if len(line) > room:
            line = " ".join(filter(None, (prefix + names[0], place, message)))
            rest += names[len(line) <= room :]
        if len(line) <= room:
            lines.append(line)
            room -= len(line)
    named = sum(size <= _NAMES_ONLY for size in accumulate(len(name) + 2 for name in rest))
    more = f" and {len(rest) - named} more" if named < len(rest) else ""
    return [*lines, f"also {joined(rest[:named])}{more}"] if rest else lines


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

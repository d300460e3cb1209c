"""Failed tests, grouped by cause and fitted to what the client shows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby

from rtk.filters.contract import Pattern, Run, pointer
from rtk.filters.shapes.fit import fair_shares, shortened, size, space_left, spend, within
from rtk.filters.shapes.names import joined
from rtk.filters.shapes.results import MOST_RECORDED, Failure
from rtk.filters.shapes.text import clipped, plural, trimmed
from rtk.filters.shapes.trouble import ranked

_NUMBER = Pattern(r"0x[0-9a-f]+|\d+")
_QUOTED = Pattern(r"""(?<!\w)(?:'[^']*'|"[^"]*"|`[^`]*`)""")
_MOST_TROUBLE = 10
_FOR_DETAIL = 0.75  # of the space that is left; the rest is for the names of the other failures
_LEAST_DETAIL = 600  # characters, below which a cause is not worth more than its message
_LONGEST_MESSAGE = 160
_MOST_MESSAGES = 20  # under which the other failures are listed
_COMMON_ROOT = 3  # failures, from which on only the first shows its way to the error
_SHORTEST_REFERENCE = 4  # lines of a cause that an earlier failure's name may stand for

Group = list[Failure]


def captured(label: str, output: Sequence[str], run: Run, head: int = 15, tail: int = 25) -> list[str]:
    """What a test printed, for `Failure.output`. Repeats are counted, and a long middle is cut but for its errors."""
    lines: list[str] = []
    for line, repeats in groupby(trimmed(list(output))):
        times = len(list(repeats))
        lines += [line] * times if times < 3 else [f"{line} [x{times}]"]
    if len(lines) < 2:
        return [f"{label}: {line}" for line in lines]
    short = shortened(lines, run, head, tail)
    if len(short) < len(lines):
        middle = lines[head:-tail]
        errors = sorted(ranked(middle)[:_MOST_TROUBLE])
        short[head + 1 : head + 1] = [f"among them: {clipped(middle[at], 300)}" for at in errors]
    return [f"{label}:", *short]


def _by_cause(found: list[Failure], by_root: bool) -> list[Group]:
    roots = Counter(each.root for each in found if each.root and by_root)
    causes: dict[tuple[str, ...], Group] = {}
    for each in found:
        cause = each.root if roots[each.root] >= _COMMON_ROOT else (*each.detail, *each.frames, *each.output)
        causes.setdefault(cause, []).append(each)
    if unexplained := causes.pop((), None):  # last, or they would seem to share the cause that follows
        causes[()] = unexplained
    return list(causes.values())


def _heading(group: Group, above: Failure | None = None) -> list[str]:
    """`FAIL name place`, and the statement there unless it is that of the failure `above`."""
    places: dict[tuple[str, str], list[str]] = {}
    for each in group:
        known = above and (above.place, above.source) == (each.place, each.source)
        places.setdefault((each.place, "" if known else each.source), []).append(_short_name(each))
    sources = {source for _, source in places}
    lines = [
        " ".join(filter(None, ("FAIL", joined(names), place, source if len(sources) > 1 else "")))
        for (place, source), names in places.items()
    ]
    return lines + [f" {source}" for source in sources if source and len(sources) == 1]


def _short_name(failure: Failure) -> str:
    return failure.name.removeprefix(failure.place.partition(":")[0] + "::")


def _in_full(groups: list[Group], cause: Callable[[Failure], list[str]]) -> list[str]:
    lines: list[str] = []
    above = None
    for group in groups:
        lines += _heading(group, above) + cause(group[0])
        if any(_cause(each) != _cause(group[0]) for each in group[1:]):
            lines.append(" (the same error in each; frames, values and output are the first one's)")
        above = group[-1]
    return lines


def _cause(failure: Failure) -> list[str]:
    return [f" {line}" for line in (*failure.detail, *failure.frames, *failure.output)]


def _outline(*lines: str) -> int:
    return hash(_NUMBER.sub("0", "\n".join(lines)))


def _outlines(failure: Failure) -> tuple[int, ...]:
    """From coarse to fine: the error's first words, its message without what it quotes, its message, its cause."""
    unquoted = _QUOTED.sub("", failure.message[:1000])
    return (
        _outline(*unquoted.split()[:2]),
        _outline(unquoted),
        _outline(failure.message),
        _outline(*failure.detail, *failure.frames),
    )


class FailureReport:
    """Prints the failures of one run, which may arrive in several batches.

    Where they do not all fit, each distinct cause comes once in full, and `rest` names the others.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._names: dict[int, str] = {}  # the first failure that was shown with each cause
        self._outlines: set[int] = set()  # the messages and causes that were shown, without their numbers
        self._left_out: list[Failure] = []
        self._count_left_out = 0
        self._key = ""

    def show(self, found: list[Failure], reserved: int) -> list[str]:
        """Failures with one cause are shown once, under all their names. `reserved` is space for what follows."""
        exact, groups = _by_cause(found, by_root=False), _by_cause(found, by_root=True)
        whole = _in_full(groups, self._cause_once)
        space, others = space_left(self._run), list[Failure]()
        short = whole
        if size(whole) > space - reserved and not self._run.fits:
            short, others = self._distinct(groups, int((space - reserved // 2) * _FOR_DETAIL))
        if short != whole or len(groups) < len(exact):
            key = self._run.keep(_in_full(exact, _cause))
            whole = short if key else _in_full(exact, _cause)
            if key:
                self._key = key
                self._count_left_out += len(others)
                self._left_out += others[: MOST_RECORDED - len(self._left_out)]
                groups = [] if others else groups
        for group in groups:
            self._remember(group[0])
        return spend(self._run, whole)

    def _cause_once(self, failure: Failure) -> list[str]:
        lines = _cause(failure)
        earlier = self._names.get(hash(tuple(lines))) if len(lines) >= _SHORTEST_REFERENCE else None
        return [f" same as {earlier}"] if earlier else lines

    def _remember(self, failure: Failure) -> None:
        if len(self._outlines) < MOST_RECORDED:
            self._names.setdefault(hash(tuple(_cause(failure))), clipped(failure.name, 200))
            self._outlines.update(_outlines(failure))

    def _distinct(self, groups: list[Group], space: int) -> tuple[list[str], list[Failure]]:
        """The less a cause resembles an earlier one, the sooner it gets space."""
        seen = set(self._outlines)
        ranks: list[tuple[int, int]] = []
        for at, (first, *_) in enumerate(groups):
            outlines = _outlines(first)
            if not seen.issuperset(outlines) and (first.detail or first.frames or first.output):
                ranks.append((sum(each in seen for each in outlines), at))
            seen.update(outlines)
        blocks: dict[int, list[str]] = {}
        needed = 0
        for _, at in sorted(ranks):
            block = _heading(groups[at][:1]) + _cause(groups[at][0])
            needed += min(size(block), _LEAST_DETAIL)
            if needed > space:
                break
            blocks[at] = block
        shown: list[str] = []
        chosen = sorted(blocks)
        for at, share in zip(chosen, fair_shares([size(blocks[at]) for at in chosen], space), strict=True):
            shown += within(blocks[at], share, groups[at][0].message)
            self._remember(groups[at][0])
        return shown, [each for at, group in enumerate(groups) for each in group[at in blocks :]]

    def rest(self) -> list[str]:
        """The failures that were left out, by message, with as many names as there is space for."""
        if not self._key:
            return []
        kinds: dict[int, Group] = {}
        outlined = [(_outlines(each), each) for each in self._left_out]
        level = next((n for n in (2, 1) if len({outlines[n] for outlines, _ in outlined}) <= _MOST_MESSAGES), 0)
        for outlines, each in outlined:
            kinds.setdefault(outlines[level], []).append(each)
        space = space_left(self._run)
        rows: list[tuple[str, str]] = []
        for _, group in sorted(kinds.items(), key=lambda kind: kind[0] in self._outlines):
            like = "like" if len({each.message for each in group}) > 1 else "with"
            message = f" {like} {clipped(group[0].message, _LONGEST_MESSAGE)}" if group[0].message else ""
            title = f"FAIL {len(group)} more{message}"
            names = _by_file(group)
            space -= len(title) + 4
            if space < 60 * (len(rows) + 1):
                break
            rows.append((title, names))
        lines: list[str] = []
        for (title, names), share in zip(rows, fair_shares([len(names) for _, names in rows], space), strict=True):
            lines += [title, f" {names if len(names) <= share else _first_names(names, share)}"]
        what = (
            f"{plural(self._count_left_out, 'more failure')} in full"
            if self._count_left_out
            else "each failure in full"
        )
        lines.append(pointer(what, self._key))
        self._left_out, self._count_left_out, self._key = [], 0, ""
        return spend(self._run, lines)


def _by_file(group: Group) -> str:
    if len(group) == 1:
        return f"{_short_name(group[0])} {group[0].place}".strip()
    files: dict[str, list[str]] = {}
    for each in group:
        files.setdefault(each.place.partition(":")[0], []).append(_short_name(each))
    return "; ".join(f"{file}: {joined(names)}" if file else joined(names) for file, names in files.items())


def _first_names(names: str, width: int) -> str:
    start = names[:width]
    return f"{start.rpartition(', ')[0] or start}, …"

"""Splits what several tools printed with nothing between them, by the lines that each one's filter knows."""

from __future__ import annotations

from itertools import pairwise

from rtk.filters.channel import without_colour
from rtk.filters.contract import Lines, Pattern, Run
from rtk.filters.whole.programs import Kind
from rtk.filters.whole.source import Part, Source, between


class _Claimant:
    """A source's condensers, on trial: what they take shows where its output is."""

    def __init__(self, source: Source, beside_unknown: bool) -> None:
        chosen = source.filter if source.kind is Kind.TOOL else None
        run = Run(source.cwd)
        run.partial, run.ended = source.partial, True
        condensers = list(chosen.condensers(run)) if chosen else []
        for each in condensers if beside_unknown else ():  # which may print lines that look like a runner's
            each.doubt()
        self._openers = [(Pattern(each.opens), each) for each in condensers if each.opens]
        self._greedy = [each for each in condensers if not each.opens]
        self.takes_any_line = bool(self._greedy) and not self._openers

    def takes(self, lines: Lines) -> bool:
        start = lines.at
        line = lines.buffer[start]
        for opens, condenser in self._openers:
            if opens.match(line) and (result := condenser.take(lines)) is not None:
                list(result)
                if lines.at > start:
                    return True
            lines.at = start
        lines.at += any(each.owns(line) for each in self._greedy)
        return lines.at > start


def by_claims(sources: list[Source], raw: list[str]) -> list[Part]:
    """`raw` has the lines with their ends."""
    for source, following in pairwise(sources):
        source.again |= source.label == following.label
    beside_unknown = any(source.is_unknown for source in sources)
    claimants = [_Claimant(source, beside_unknown) for source in sources]
    lines = Lines([without_colour(line.removesuffix("\n")) for line in raw])
    parts: list[Part] = []
    current = 0
    known: list[str] = []  # up to the last line that the current source has claimed
    unknown: list[str] = []

    def close(following: int) -> None:
        owner = _owner_of_unknown(sources, current, following, claimants[current].takes_any_line)
        for source, text in ((sources[current], "".join(known)), (owner, "".join(unknown))):
            _extend(parts, source, text)
        known.clear()
        unknown.clear()

    while (at := lines.at) < len(raw):
        candidates = _candidates(sources, current) if lines.buffer[at].strip() else [current]
        index = next((index for index in candidates if claimants[index].takes(lines)), None)
        if index is None:
            unknown.append(raw[at])
            lines.at += 1
            continue
        if index != current or (unknown and claimants[current].takes_any_line):
            close(index)
            current = index
        known += unknown + raw[at : lines.at]
        unknown.clear()
    close(len(sources))
    return parts


def _candidates(sources: list[Source], current: int) -> list[int]:
    earlier = [index for index in range(current) if sources[index].looped and sources[current].looped]
    return [*range(current, len(sources)), *earlier]


def _owner_of_unknown(sources: list[Source], current: int, following: int, takes_any_line: bool) -> Source:
    """Lines that nobody claimed go to a source that copes with anything, if one could have printed them."""
    skipped = between(sources, current, following) if following != current else []
    for source in (sources[current], *skipped, *sources[following : following + 1]):
        if source.by_shape:
            return source
    if skipped or takes_any_line:
        return Source(Kind.FACTS, label=(skipped or [sources[current]])[0].label)
    return sources[current]


def _extend(parts: list[Part], source: Source, text: str) -> None:
    if parts and parts[-1][0] is source:
        parts[-1] = (source, parts[-1][1] + text)
    elif text:
        parts.append((source, text))

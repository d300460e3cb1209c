"""Which source printed which part of a call's output. Where that is in doubt, the part stays as it is."""

from __future__ import annotations

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.whole.programs import Kind
from rtk.filters.whole.sources import BY_SHAPE, Source

Part = tuple[Source, str]

_MOST_SHARED = 1 << 20  # characters that are told apart line by line
_BY_CARE = (Kind.RAW, Kind.TEXT, Kind.EXACT, Kind.SELECTED, Kind.TOOL)
_FROM_THE_SHELL = Pattern(r"(?:\S*/)?(?:(?:ba|z|da)?sh|\(eval\)):|\S+: line \d+: |\++ \w|Shell cwd was reset to ")


def split(sources: list[Source], output: str) -> list[Part]:
    """The parts, joined, are the output."""
    parts: list[Part] = []
    at, previous = 0, -1
    for start, end, index in [*_anchors(sources, output), (len(output), len(output), len(sources))]:
        parts += _share(_between(sources, previous, index), output[at:start])
        parts.append((Source(Kind.FACTS), output[start:end]))
        at, previous = end, index
    return [part for part in parts if part[1]]


def _anchors(sources: list[Source], output: str) -> list[tuple[int, int, int]]:
    """The start and end of each marker that can be trusted, and the index of the source that printed it."""
    if len(sources) < 2 or not any(source.kind is Kind.ECHO for source in sources):
        return []
    from rtk.filters.whole.markers import marker, places  # most calls print none

    printers: dict[str, list[int]] = {}
    for index, source in enumerate(sources):
        printers.setdefault(marker(source), []).append(index)
    printers.pop("", None)
    has_text = any(source.opaque for source in sources)
    found = []
    for line, indices in printers.items():
        spans = places(line, output)
        looped = any(sources[index].looped for index in indices)
        # A file may hold the same line, so beside one only the count shows that each is a marker.
        if not has_text if looped else len(spans) == len(indices) or (len(spans) < len(indices) and not has_text):
            found += [(start, end, indices) for start, end in spans]
    anchors: list[tuple[int, int, int]] = []
    for start, end, indices in sorted(found):
        last_end, last = anchors[-1][1:] if anchors else (0, -1)
        again = (index for index in indices if sources[index].looped and sources[last].looped)
        index = next((index for index in indices if index > last), next(again, -1))
        if index >= 0 and start >= last_end:
            anchors.append((start, end, index))
        elif has_text:
            return []
    return anchors


def _between(sources: list[Source], first: int, last: int) -> list[Source]:
    if first < last:
        return sources[first + 1 : last]
    end = next((at for at in range(first, len(sources)) if not sources[at].looped), len(sources))
    start = next((at + 1 for at in range(last, -1, -1) if not sources[at].looped), 0)
    return sources[first + 1 : end] + sources[start:last]


def _share(sources: list[Source], text: str) -> list[Part]:
    """The text between two markers."""
    if not text:
        return []
    quiet = tuple(f"{source.label}: " for source in sources if source.kind is Kind.SILENT)
    sources = [source for source in sources if source.kind is not Kind.SILENT]
    if not any(source.kind is Kind.TOOL for source in sources):
        return [(_merged(sources), text)]
    while _is_blank(sources[0]) or _is_blank(sources[-1]):
        sources, quiet = sources[1:] if _is_blank(sources[0]) else sources[:-1], (*quiet, "\n")
    start, end = _inside_complaints(text, quiet)
    plain = Source(Kind.FACTS)
    return [(plain, text[:start]), *_share_among(sources, text[start:end]), (plain, text[end:])]


def _is_blank(source: Source) -> bool:
    return source.label == "echo" and source.step is not None and source.step.argv[1:] in ([], [""])


def _inside_complaints(text: str, quiet: tuple[str, ...]) -> tuple[int, int]:
    """The span that is left without the first and last lines from the shell, or from commands such as `cd`."""
    start, end = 0, len(text)
    while start < end and (text.startswith(quiet, start) or _FROM_THE_SHELL.match(text[start : start + 80])):
        start = text.find("\n", start) + 1 or end
    while start < end:
        last = text.rfind("\n", start, end - 1) + 1 or start
        if not (text.startswith(quiet, last) or _FROM_THE_SHELL.match(text[last : last + 80])):
            break
        end = last
    return start, end


def _share_among(sources: list[Source], text: str) -> list[Part]:
    if len(sources) == 1:
        return [(sources[0], text)]
    opaque = [at for at, source in enumerate(sources) if source.opaque]
    if len(text) > _MOST_SHARED or not text:
        return [(_merged(sources), text)]
    lines = [f"{line}\n" for line in text.split("\n")]
    lines[-1:] = filter(None, [lines[-1][:-1]])
    if not opaque:
        return _by_claims(sources, lines)
    # Only a count of lines shows where text that may look like anything cannot be.
    before, after = sources[: opaque[0]], sources[opaque[-1] + 1 :]
    if before and (most := _most_lines(sources[opaque[0] :])) is not None and most < len(lines):
        return [*_share_among(_cut_off(before), "".join(lines[:-most])), (_merged(sources), "".join(lines[-most:]))]
    if after and (most := _most_lines(sources[: opaque[-1] + 1])) is not None and most < len(lines):
        return [(_merged(sources), "".join(lines[:most])), *_share_among(_cut_off(after), "".join(lines[most:]))]
    return [(_merged(sources), text)]


def _cut_off(sources: list[Source]) -> list[Source]:
    """These may have lost lines to the text beside them."""
    for source in sources:
        source.partial, source.whole_below = True, 0
    return sources


def _most_lines(sources: list[Source]) -> int | None:
    counts = [2 if source.kind is Kind.ECHO else source.most_lines for source in sources]
    if any(source.looped for source in sources) or None in counts:
        return None
    return sum(filter(None, counts)) or None


def _merged(sources: list[Source]) -> Source:
    """One source for the output of all these, which is as careful as the most careful of them."""
    if len(sources) == 1:
        return sources[0]
    kinds = {source.kind for source in sources}
    kind = next((kind for kind in _BY_CARE if kind in kinds), Kind.FACTS)
    if kind is Kind.TOOL and any(source.filter and source.filter.data for source in sources):
        kind = Kind.FACTS
    if kind is Kind.SELECTED and not all(source.kind in (kind, Kind.ECHO) for source in sources):
        kind = Kind.EXACT
    like = next((source for source in sources if source.kind is kind), Source(kind))
    merged = Source(kind, like.step, BY_SHAPE, like.label)
    merged.partial = any(source.partial for source in sources)
    merged.numbered = kind is not Kind.TOOL and {source.numbered for source in sources if source.opaque} == {True}
    merged.is_last = merged.succeeded_with_call = False
    merged.members = sources
    return merged


class _Claimant:
    """A source's condensers, on trial: what they take shows where its output is."""

    def __init__(self, source: Source) -> None:
        chosen = source.filter if source.kind is Kind.TOOL else None
        run = Run(source.cwd)
        run.partial, run.ended = source.partial, True
        condensers = list(chosen.condensers(run)) if chosen else []
        self._openers = [(Pattern(each.opens), each) for each in condensers if each.opens]
        self._greedy: list[Condenser] = [each for each in condensers if not each.opens]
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


def _by_claims(sources: list[Source], raw: list[str]) -> list[Part]:
    """Each source has the lines up to the last that it knows. Those after go to whatever came before the next."""
    from rtk.filters.channel import without_colour

    claimants = [_Claimant(source) for source in sources]
    lines = Lines([without_colour(line.removesuffix("\n")) for line in raw])
    parts: list[Part] = []
    current = start = known = 0

    def close(end: int, following: int) -> None:
        source = sources[current]
        between = _between(sources, current, following) if following != current else []
        if not (between or claimants[current].takes_any_line):
            parts.append((source, "".join(raw[start:end])))
            return
        if source.filter and source.filter.by_shape:
            parts.append((source, "".join(raw[start:end])))
            return
        parts.append((source, "".join(raw[start:known])))
        parts.append((_for_unknown_lines(between), "".join(raw[known:end])))

    while (at := lines.at) < len(raw):
        if claimants[current].takes(lines):
            if claimants[current].takes_any_line and known < at:
                close(at, current)
                start = at
            known = lines.at
            continue
        others = [*range(current + 1, len(sources))]
        others += [index for index in range(current) if sources[index].looped and sources[current].looped]
        index = next((index for index in others if lines.buffer[at].strip() and claimants[index].takes(lines)), None)
        if index is None:
            lines.at += 1
        else:
            close(at, index)
            current, start, known = index, at, lines.at
    close(len(raw), len(sources))
    return parts


def _for_unknown_lines(candidates: list[Source]) -> Source:
    by_shape = [
        source for source in candidates if source.kind is Kind.TOOL and source.filter and source.filter.by_shape
    ]
    return by_shape[0] if by_shape else Source(Kind.FACTS)

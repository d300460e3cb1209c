"""Which source printed which part of a call's output. Where that is in doubt, the part stays as it is."""

from __future__ import annotations

from itertools import pairwise
from os.path import getsize, isfile, join

from rtk.core.files import FileProblem, read_bytes
from rtk.filters.channel import decode
from rtk.filters.contract import Pattern
from rtk.filters.whole.programs import Kind
from rtk.filters.whole.source import Part, Source, between, merged

_MOST_SHARED = 1 << 20  # characters that are told apart line by line
_MOST_RUNS = 50
_MOST_FILES = 10
_MOST_COMPLAINTS = 2000  # characters at each end
_TIME = Pattern(r"(?<!\d)\d++(?:[.:][\d.:]++|m?s\b)")
_FROM_THE_SHELL = Pattern(r"(?:\S*/)?(?:(?:ba|z|da)?sh|\(eval\)):|\S+: line \d+: |rtk: |Shell cwd was reset to ")


def split(sources: list[Source], output: str) -> list[Part]:
    """The parts, joined, are the output."""
    parts: list[Part] = []
    at, previous = 0, -1
    for start, end, index in [*_anchors(sources, output), (len(output), len(output), len(sources))]:
        parts += _share(between(sources, previous, index), output[at:start])
        parts.append((Source(Kind.FACTS), output[start:end]))
        at, previous = end, index
    return [(source, run) for source, text in parts if text for run in _runs(source, text)]


def _anchors(sources: list[Source], output: str) -> list[tuple[int, int, int]]:
    if len(sources) < 2 or not any(source.kind is Kind.ECHO for source in sources):
        return []
    from rtk.filters.whole.markers import anchors  # most calls print no marker

    return anchors(sources, output)


def _runs(source: Source, text: str) -> list[str]:
    """A tool that ran several times began anew wherever its first line comes again."""
    if not (source.kind is Kind.TOOL and source.repeated) or len(text) > _MOST_SHARED:
        return [text]
    lines = _lines(text)
    untimed = _TIME.sub("", text).split("\n")
    first = next((at for at, line in enumerate(untimed) if line.strip()), 0)
    starts = [at for at, line in enumerate(untimed[: len(lines)]) if line == untimed[first] and at > first]
    if len(starts) > _MOST_RUNS or source.is_unknown:  # by shape, each runner knows where its runs begin
        return [text]
    return ["".join(lines[start:end]) for start, end in pairwise([0, *starts, len(lines)])]


def _lines(text: str) -> list[str]:
    """With their ends. `splitlines` would also split at form feeds and the like."""
    *whole, rest = text.split("\n")
    return [f"{line}\n" for line in whole] + [rest] * bool(rest)


def _share(sources: list[Source], text: str) -> list[Part]:
    """The text between two markers."""
    if not text:
        return []
    quiet = tuple(f"{source.label}: " for source in sources if source.kind is Kind.SILENT)
    quiet += ("+ ",) * any(map(_turns_tracing_on, sources))
    sources = [source for source in sources if source.kind is not Kind.SILENT]
    if not any(source.kind is Kind.TOOL for source in sources):
        return [(merged(sources), text)]
    while _is_blank(sources[0]) or _is_blank(sources[-1]):
        sources, quiet = sources[1:] if _is_blank(sources[0]) else sources[:-1], (*quiet, "\n")
    start, end = _inside_complaints(text, quiet)
    plain = Source(Kind.FACTS)
    return [(plain, text[:start]), *_share_among(sources, text[start:end]), (plain, text[end:])]


def _turns_tracing_on(source: Source) -> bool:
    return source.label == "set" and source.step is not None and "x" in "".join(source.step.argv[1:2])


def _is_blank(source: Source) -> bool:
    return source.label == "echo" and source.step is not None and source.step.argv[1:] in ([], [""])


def _inside_complaints(text: str, quiet: tuple[str, ...]) -> tuple[int, int]:
    """The span that is left without the first and last lines from the shell, or from commands such as `cd`."""
    start, end = 0, len(text)
    while start < min(end, _MOST_COMPLAINTS) and (
        text.startswith(quiet, start) or _FROM_THE_SHELL.match(text[start : start + 200])
    ):
        start = text.find("\n", start) + 1 or end
    while max(start, len(text) - _MOST_COMPLAINTS) < end:
        last = text.rfind("\n", start, end - 1) + 1 or start
        if not (text.startswith(quiet, last) or _FROM_THE_SHELL.match(text[last : last + 200])):
            break
        end = last
    return start, end


def _share_among(sources: list[Source], text: str) -> list[Part]:
    if len(sources) == 1:
        return [(sources[0], text)]
    opaque = [at for at, source in enumerate(sources) if source.opaque]
    if len(text) > _MOST_SHARED or not text:
        return [(merged(sources), text)]
    lines = _lines(text)
    if not opaque:
        from rtk.filters.whole.claims import by_claims  # most calls have one tool

        return by_claims(sources, lines)
    for at in opaque:
        if (content := _content(sources[at])) and f"\n{text}\n".count(f"\n{content}") == 1:
            start = f"\n{text}\n".index(f"\n{content}")
            above, own, below = text[:start], text[start : start + len(content)], text[start + len(content) :]
            return [*_share(sources[:at], above), (sources[at], own), *_share(sources[at + 1 :], below)]
    # Otherwise only a count of lines shows where text that may look like anything cannot be.
    before, after = sources[: opaque[0]], sources[opaque[-1] + 1 :]
    if before and (most := _most_lines(sources[opaque[0] :])) is not None and most < len(lines):
        return [*_share_among(_cut_off(before), "".join(lines[:-most])), (merged(sources), "".join(lines[-most:]))]
    if after and (most := _most_lines(sources[: opaque[-1] + 1])) is not None and most < len(lines):
        return [(merged(sources), "".join(lines[:most])), *_share_among(_cut_off(after), "".join(lines[most:]))]
    return [(merged(sources), text)]


def _content(source: Source) -> str:
    """What a plain `cat` would print now. It is only looked for in the output, and never shown."""
    if source.label != "cat" or not (source.cwd and source.step) or source.piped or source.looped:
        return ""
    if source.step.argv[1:] != source.files or len(source.files) > _MOST_FILES:
        return ""
    paths = [join(source.cwd, name) for name in source.files]
    try:
        plain = all(isfile(path) and getsize(path) for path in paths)  # reading a pipe or a device would use it up
        content = b"".join(read_bytes(path, _MOST_SHARED) for path in paths) if plain else b""
    except (OSError, FileProblem):
        return ""
    return decode(content) if content.endswith(b"\n") else ""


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

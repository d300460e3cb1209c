"""The lines that `echo` and `printf` put between other commands' output, which tell where each begins."""

from __future__ import annotations

import re
from itertools import islice

from rtk.filters.contract import Pattern
from rtk.filters.whole.programs import Kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.filters.whole.source import Source

_EXPANSION = Pattern(r"\$\(.*\)|`.*`|\$\{[^}]*\}|\$\w+|\$[?#@*$!]")
_CONVERSION = Pattern(r"%[-\d.]*[sdbq]")
_ANY = "\0"
_FEWEST_LETTERS = 3  # beside a variable; fewer would match the tools' own lines
_MOST_PLACES = 2000
_LONGEST = 2000
_MOST_SEARCHED = 100 << 20  # characters, for all markers together


def marker(source: Source, fewest_letters: int = _FEWEST_LETTERS) -> str:
    """The first line with text that the source prints, or "". A NUL stands for what only the shell knows."""
    if source.kind is not Kind.ECHO or source.step is None or sum(map(len, source.step.argv)) > _LONGEST:
        return ""
    words = [
        _EXPANSION.sub(_ANY, word.text).replace('"', "") if word.value is None else word.value
        for word in source.step.words[1:]
    ]
    if source.step.name == "printf":
        text = _CONVERSION.sub(_ANY, words[0]) if words else ""
        for word in words[1:]:
            text = text.replace(_ANY, word.replace(_ANY, "\1"), 1)
        text = text.replace("\1", _ANY)
    else:
        text = " ".join(words[1:] if words[:1] == ["-e"] else words)
    line = next(filter(str.strip, text.replace("\\n", "\n").split("\n")), "")
    return "" if _ANY in line and len("".join(line.replace(_ANY, "").split())) < fewest_letters else line


def places(line: str, text: str) -> list[tuple[int, int]]:
    """Where `text` has this marker as a whole line, each with its line end."""
    padded = f"\n{text}\n"
    if _ANY in line:
        first, *_, last = map(re.escape, line.split(_ANY))
        middle = "".join(f"(?=.*{re.escape(part)})" for part in line.split(_ANY)[1:-1])
        found = re.finditer(rf"\n{first}{middle}.*{last}(?=\n)", padded)
        return [(each.start(), each.end()) for each in islice(found, _MOST_PLACES)]
    spans: list[tuple[int, int]] = []
    at = 0
    while len(spans) < _MOST_PLACES and (start := padded.find(f"\n{line}\n", at)) >= 0:
        at = start + len(line) + 1
        spans.append((start, at))
    return spans


def anchors(sources: list[Source], output: str) -> list[tuple[int, int, int]]:
    """The start and end of each marker that can be trusted, and the index of the source that printed it."""
    printers: dict[str, list[int]] = {}
    for index, source in enumerate(sources):
        if line := marker(source):
            printers.setdefault(line, []).append(index)
    if len(printers) * len(output) > _MOST_SEARCHED:
        return []
    has_text = any(source.opaque for source in sources)
    found = []
    for line, indices in printers.items():
        spans = places(line, output)
        looped = any(sources[index].looped for index in indices)
        # A file may hold the same line, so beside one only the count shows that each is a marker.
        counted = not looped and len(spans) == len(indices)
        if counted or (not has_text and (looped or len(spans) < len(indices))):
            found += [(start, end, indices) for start, end in spans]
    trusted: list[tuple[int, int, int]] = []
    for start, end, indices in sorted(found):
        last_end, last = trusted[-1][1:] if trusted else (0, -1)
        again = (index for index in indices if sources[index].looped and sources[last].looped)
        index = next((index for index in indices if index > last), next(again, -1))
        if index >= 0 and start >= last_end:
            trusted.append((start, end, index))
        elif has_text:
            return []
    return trusted

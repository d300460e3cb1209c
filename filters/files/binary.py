"""Binary data among a file's text. It tells a model nothing, and costs more tokens than any text."""

from __future__ import annotations

from collections.abc import Sequence

from rtk.filters.channel import encode
from rtk.filters.contract import Pattern, Run, pointer

# A byte that is not UTF-8 comes as a surrogate, or as a client has decoded it: replaced, or as an escape.
_NOT_TEXT = Pattern(r"[\x00-\x06\x0e-\x1a\x1c-\x1f\udc80-\udcff\ufffd]|\\x[89a-f][0-9a-f]")
_SAMPLE = 8_000
_SMALLEST = 1_000
_CHANCE_TEXT = 8  # binary data holds a clean line of this length now and then


def is_binary(lines: list[str]) -> bool:
    """NULs alone do not decide it: /proc/self/environ is text to its reader."""
    sample = "\n".join(line[:_SAMPLE] for line in lines[:400])[:_SAMPLE]
    return len(sample) >= _SMALLEST and "\0" in sample and len(_NOT_TEXT.sub("", sample)) < len(sample) * 4 // 5


def size_in_bytes(lines: Sequence[str]) -> int:
    return sum(len(encode(line)) + 1 for line in lines)


def described(count: int, start: str) -> str:
    shown = repr(encode(start[:16])[:16])[1:]
    return f"{round(count / 1024)} KB of binary data, starting {shown}"


def without_binary_stretches(lines: list[str], run: Run) -> list[str]:
    if not any("\0" in line for line in lines):
        return lines
    stretches: list[list[str]] = []
    was_odd = None
    for line in lines:
        odd = bool(_NOT_TEXT.search(line) or (was_odd and len(line) < _CHANCE_TEXT))
        if odd is not was_odd:
            stretches.append([])
        stretches[-1].append(line)
        was_odd = odd
    result: list[str] = []
    for stretch in stretches:
        tail: list[str] = []
        while stretch and not _NOT_TEXT.search(stretch[-1]):
            tail.append(stretch.pop())
        result += _cut(stretch, run) if is_binary(stretch) else stretch
        result += reversed(tail)
    return result


def _cut(stretch: list[str], run: Run) -> list[str]:
    """Binary data seldom ends in a line break, so its last line holds the start of the next file."""
    if not (key := run.keep(stretch)):
        return stretch
    text = _NOT_TEXT.sub("\0", stretch[-1][-_SAMPLE:]).rpartition("\0")[2]
    return [pointer(described(size_in_bytes(stretch), stretch[0]), key), *filter(None, [text])]
